#include "codegen/cpu/kernels/Generators.h"
#include "dialect/kernel/CpuOps.h"

namespace ingot::cpu {
namespace {

/// Lanes run along the results' last axis, the channels. A tile is a few neighbouring pixels, whose
/// windows share loads once the window is unrolled.
class WindowGenerator {
public:
  WindowGenerator(KernelBuilder &builder, Problem &problem, const Target &target)
      : builder(builder), problem(problem), channelAxis(problem.rank() - 1),
        pixelAxis(channelAxis - 1), lanes(problem.shape.back() == 1 ? 1 : target.lanes) {
    // Accumulators in flight, enough to hide the latency of each.
    int64_t tileVectors = target.favorsSize ? 4 : 8;
    int64_t pixels = std::max<int64_t>(problem.shape[pixelAxis].typical(), 1);
    int64_t vectors = ceilDiv(problem.shape.back().typical(), lanes);
    tilePixels = std::min(
        pixels, tileVectors / (target.favorsSize || (vectors % 2 == 1 && vectors < 6) ? 1 : 2));
    tileChannels = lanes * llvm::bit_floor<uint64_t>(tileVectors / tilePixels);

    takesHalves = target.dotOf(2)->form == DotInstruction::Form::ByLane && hasNarrowChannels();

    // A guard that is the same along a row of the window is tested once for the row.
    llvm::erase_if(problem.factors[0].layout.guards, [&](const prim::Guard &guard) {
      ShapeRef strides = guard.position.strides;
      if (strides[channelAxis] || strides[pixelAxis] || strides.back())
        return false;
      rowGuards.push_back(guard);
      return true;
    });
  }

  Extent generate() {
    return forEachTask(builder, ShapeRef(problem.shape).drop_back(2), [&](const Point &task) {
      auto computePixels = [&](const Index &pixel, int64_t pixels) {
        builder.tiles(
            0, problem.shape.back(), tileChannels,
            [&](const Index &channel, int64_t count) {
              computeTile({joined(task, {pixel, channel}), pixels, count});
            },
            lanes);
      };
      if (!problem.shape[pixelAxis].isOpen() && problem.shape[pixelAxis] <= 2 * tilePixels) {
        for (int64_t x = 0; x < problem.shape[pixelAxis]; x += tilePixels)
          computePixels(x, lesser(tilePixels, problem.shape[pixelAxis] - x));
      } else {
        tilesBetweenGuards(builder, problem, pixelAxis, tilePixels, computePixels, 1);
      }
    });
  }

private:
  struct Tile {
    Point corner;
    int64_t pixels, channels;
  };

  /// Whether both factors are integers of at most 16 bits, dense along the channels.
  bool hasNarrowChannels() const {
    auto contract = dyn_cast<prim::ContractOp>(problem.op);
    return contract && !contract.getLhsZero() && !contract.getRhsZero() &&
           problem.accumulatorType().isInteger(32) &&
           llvm::all_of(problem.factors, [&](const Tensor &factor) {
             return byteWidth(elementOf(factor.buffer)) <= 2 &&
                    factor.layout.stride(channelAxis) == 1 &&
                    !factor.layout.isGuardedAlong(channelAxis);
           });
  }

  /// Two vectors' channels from `point`, as 16-bit integers in one.
  Expr loadHalves(const Tensor &factor, const Point &point, bool isPadding) {
    Type type = kernel::withLanes(builder.getI32Type(), lanes);
    auto load = [&] {
      Value offset = builder.valueOf(valueAt(factor.layout.offset, point));
      if (byteWidth(elementOf(factor.buffer)) == 1)
        return Exprs{
            builder.wrap(kernel::LoadPairsOp::create(builder, type, factor.buffer, offset))};
      return Exprs{builder.wrap(kernel::LoadWordsOp::create(builder, type, factor.buffer, offset))};
    };
    auto fill = [&] {
      auto half = static_cast<uint16_t>(cast<IntegerAttr>(factor.layout.fill).getInt());
      return Exprs{builder.constant(
          builder.getI32IntegerAttr(static_cast<int32_t>(half * 0x10001U)), lanes)};
    };
    return builder.choose(builder.holds(factor.layout.guards, point, {isPadding, {}}), load, fill)
        .front();
  }

  /// Visits each accumulator, with the pixels of one vector together.
  void forEachVector(const Tile &tile,
                     function_ref<void(size_t, const Point &, Lanes)> action) const {
    int64_t vectors = ceilDiv(tile.channels, lanes);
    for (int64_t v = 0; v < vectors; ++v) {
      for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
        Point point = advanced(tile.corner, v * lanes);
        point[pixelAxis] = point[pixelAxis] + pixel;
        action(pixel * vectors + v, point,
               {channelAxis, std::min(lanes, tile.channels - v * lanes), lanes});
      }
    }
  }

  /// Adds one row of the window. In the padding, the first factor is its fill.
  Exprs addRow(const Tile &tile, const Point &row, Exprs sums, bool isPadding) {
    constexpr int64_t longestUnrolled = 11;
    auto addTaps = [&](const Index &first, int64_t count, Exprs totals) {
      forEachVector(tile, [&](size_t i, const Point &point, Lanes vector) {
        for (int64_t tap = 0; tap < count; ++tap) {
          if (int64_t half = i % (totals.size() / tile.pixels) % 2;
              takesHalves && tile.channels % (2 * lanes) == 0) {
            Point at = joined(joined(advanced(point, -half * lanes), row), first + tap);
            Expr x = loadHalves(problem.factors[0], at, isPadding);
            Value weights = loadHalves(problem.factors[1], at, false).value();
            totals[i] = x.apply<kernel::HalfDotOp>(weights, totals[i].value(), half);
            continue;
          }
          Exprs terms =
              problem.loadFactors(builder, joined(joined(point, row), first + tap), vector);
          if (isPadding)
            terms[0] = builder.constant(problem.factors[0].layout.fill, lanes);
          totals[i] = problem.accumulate(totals[i], terms);
        }
      });
      return totals;
    };
    if (!problem.depth.back().isOpen() && problem.depth.back() <= longestUnrolled)
      return addTaps(0, problem.depth.back(), std::move(sums));
    return builder.loop(
        0, problem.depth.back(), 1, std::move(sums),
        [&](const Index &tap, Exprs totals) { return addTaps(tap, 1, std::move(totals)); });
  }

  void computeTile(const Tile &tile) {
    Exprs sums(tile.pixels * ceilDiv(tile.channels, lanes));
    forEachVector(tile, [&](size_t i, const Point &point, Lanes vector) {
      sums[i] = problem.start(builder, point, vector);
    });
    bool skipsPadding = problem.factors[0].layout.fill == problem.neutralElement();
    auto addGuardedRow = [&](const Point &row, Exprs totals) {
      return builder.choose(
          builder.holds(rowGuards, joined(joined(tile.corner, row), Index(0))),
          [&] { return addRow(tile, row, totals, false); },
          [&] { return skipsPadding ? totals : addRow(tile, row, totals, true); });
    };
    constexpr int64_t largestUnrolled = 9;
    ShapeRef rows = ShapeRef(problem.depth).drop_back();
    if (!problem.depth.isOpen() && product(problem.depth) <= largestUnrolled) {
      for (int64_t row = 0; row < product(rows); ++row)
        sums = addGuardedRow(builder.unflatten(row, rows), sums);
    } else {
      sums = builder.loopNest(rows, sums, addGuardedRow);
    }

    size_t vectors = sums.size() / tile.pixels;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
      Point point = tile.corner;
      point[pixelAxis] = point[pixelAxis] + pixel;
      problem.finish(builder, point, {channelAxis, tile.channels, lanes},
                     ArrayRef(sums).slice(pixel * vectors, vectors));
    }
  }

  KernelBuilder &builder;
  Problem &problem;
  int64_t channelAxis, pixelAxis, lanes, tilePixels, tileChannels;
  /// Whether it multiplies 16-bit integers, which saves widening each to a lane.
  bool takesHalves = false;
  SmallVector<prim::Guard, 0> rowGuards;
};

} // namespace

Generated generateReduction(KernelBuilder &builder, Problem &problem, const Target &target) {
  problem.dropUnitAxes();
  problem.mergeDepth();
  problem.mergeAxes(problem.rank() - 1);
  if (suitsRows(problem, target))
    return generateRows(builder, problem, target);
  return {"window", WindowGenerator(builder, problem, target).generate()};
}

} // namespace ingot::cpu
