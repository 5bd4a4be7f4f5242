// A GEMM on the matrix units. Slices of both factors go round a ring of stages in local memory, and
// are fetched several slices ahead. The sums leave through local memory too, which adds up a split
// depth, lets the epilogue be a loop, and gives neighbouring items neighbouring results.
#include "codegen/gpu/Epilogue.h"
#include "codegen/gpu/Fragments.h"
#include "codegen/gpu/PackedDot.h"
#include "dialect/kernel/GpuOps.h"

namespace ingot::gpu {
namespace {

class MmaGenerator {
public:
  MmaGenerator(KernelBuilder &builder, const GpuProfile &profile, Problem &problem,
               const MmaSchedule &schedule)
      : builder(builder), gpu(profile), problem(problem), schedule(schedule),
        down(schedule.warpRows / fragmentSide), across(schedule.warpColumns / fragmentSide),
        sliceDepth(schedule.sliceBytes / (problem.accumulatorType().isF32() ? 2 : 1)) {
    gpu.groupSize = schedule.groupSize();
    int64_t batchRank = problem.moveBatchAxesFirst();
    batchShape = ShapeRef(problem.shape).take_front(batchRank);
    rowShape = ShapeRef(problem.shape).drop_front(batchRank).drop_back();
  }

  Generated generate() {
    Shape grid = joined(batchShape, {ceilDiv(product(rowShape), schedule.rows),
                                     ceilDiv(problem.shape.back(), schedule.columns)});
    batch = builder.unflatten(addTask(builder, product(grid)), grid);
    first[1] = batch.pop_back_val() * schedule.columns;
    first[0] = batch.pop_back_val() * schedule.rows;
    scratch = addScratch(builder);
    Point item = builder.unflatten(itemInGroup(builder, gpu),
                                   {schedule.splits, schedule.rows / schedule.warpRows,
                                    schedule.columns / schedule.warpColumns, warpSize});
    split = item[0];
    corner = {item[1] * schedule.warpRows, item[2] * schedule.warpColumns};
    lane = item[3];

    sides.emplace_back(builder, gpu, scratch,
                       SharedSlice::Source{problem.factors[0], false, product(rowShape),
                                           problem.depth,
                                           [this](const Index &row) { return pointAt(row, 0); },
                                           problem.zeroPoint(0)},
                       schedule.rows, sliceDepth);
    sides.emplace_back(
        builder, gpu, scratch,
        SharedSlice::Source{problem.factors[1], true, problem.shape.back(), problem.depth,
                            [this](const Index &column) { return pointAt(0, column); },
                            problem.zeroPoint(1)},
        schedule.columns, sliceDepth);
    finish(sumSlices());
    return {"mma", product(grid), schedule.localBytes(gpu), gpu.groupSize};
  }

private:
  Point pointAt(const Index &row, const Index &column) {
    return joined(joined(batch, builder.unflatten(row, rowShape)), column);
  }

  Index baseOf(const Index &slice, size_t side) {
    return builder.divide(slice, schedule.stages).second * (sides[0].bytes() + sides[1].bytes()) +
           (side ? sides[0].bytes() : 0);
  }

  void fetch(const Index &slice) {
    for (auto [i, side] : llvm::enumerate(sides))
      side.fetch(baseOf(slice, i), first[i], slice * sliceDepth);
  }

  /// As in `PackedDot`, a zero point that is not 0 is one more fragment.
  int64_t fragmentsOf(size_t side) const {
    return (side ? across : down) + (problem.zeroPoint(side) != 0 ? 1 : 0);
  }

  std::array<Exprs, 2> readFragments(const Index &slice, int64_t turn) {
    std::array<Exprs, 2> all;
    for (auto [i, fragments] : llvm::enumerate(all)) {
      for (int64_t at : llvm::seq(i ? across : down))
        fragments.push_back(sides[i].fragment(baseOf(slice, i), corner[i] + at * fragmentSide,
                                              split + turn * schedule.splits));
      if (int64_t zero = problem.zeroPoint(i))
        fragments.push_back(builder.wrap(
            kernel::FillFragmentOp::create(builder, fragments.front().type(), inEachByte(zero))));
    }
    return all;
  }

  Exprs sumSlices() {
    Extent slices = ceilDiv(product(problem.depth), sliceDepth);
    int64_t ahead = schedule.stages - 1;
    int64_t turns = schedule.sliceBytes / fragmentBytes / schedule.splits;
    std::string types = problem.accumulatorType().isF32()
                            ? sides[0].type().str()
                            : (sides[0].type() + "_" + sides[1].type()).str();
    builder.loop(0, ahead, 1, [&](const Index &slice) {
      builder.when(builder.inRange(slice, slices), [&] { fetch(slice); });
      kernel::CommitCopiesOp::create(builder);
    });
    Exprs sums(fragmentsOf(0) * fragmentsOf(1), problem.identity(builder, fragmentSums));
    sums = builder.loop(0, slices, 1, sums, [&](const Index &slice, Exprs inner) {
      awaitSlices(builder, ahead - 1);
      std::array<Exprs, 2> next = readFragments(slice, 0);
      // The stage that the slice before has left is free. A branch would keep the fetch from
      // overlapping with the products, which costs more than a few slices of padding.
      builder.when(surely(slices > 4 * ahead) ? Condition()
                                              : builder.inRange(slice + ahead, slices),
                   [&] { fetch(slice + ahead); });
      kernel::CommitCopiesOp::create(builder);
      for (int64_t turn = 1; turn <= turns; ++turn) {
        auto [lhs, rhs] = turn < turns ? std::exchange(next, readFragments(slice, turn)) : next;
        multiplyFragments(builder, scratch, types, lhs, rhs, inner);
      }
      return inner;
    });
    kernel::AwaitCopiesOp::create(builder, 0);
    return sums;
  }

  Expr sumAt(ArrayRef<Expr> sums, int64_t row, int64_t column, int64_t i) {
    auto inRow = [&](int64_t which) {
      ArrayRef<Expr> own = sums.drop_front(which * fragmentsOf(1));
      Expr sum = builder.lane(own[column], i);
      return problem.zeroPoint(1) != 0 ? sum - builder.lane(own[across], i) : sum;
    };
    return problem.zeroPoint(0) != 0 ? inRow(row) - inRow(down) : inRow(row);
  }

  void publish(ArrayRef<Expr> sums, const Tensor &results, const Index &pass) {
    for (int64_t row : llvm::seq(down)) {
      auto [own, top] = builder.divide(corner[0] + row * fragmentSide, results.layout.shape[1]);
      builder.when(builder.inRange(own - pass, 1), [&, top = top] {
        for (int64_t column : llvm::seq(across))
          for (int64_t i = 0; i < fragmentSums; i += 2) {
            auto [r, c] = placeOfSum(builder, lane, i);
            builder.store(results, {split, top + r, corner[1] + column * fragmentSide + c},
                          {sumAt(sums, row, column, i), sumAt(sums, row, column, i + 1)},
                          {2, 2, 1});
          }
      });
    }
  }

  void finish(ArrayRef<Expr> sums) {
    constexpr int64_t mostRuns = 4;
    int64_t passRows = schedule.passRows(gpu);
    int64_t length = isMultiple(problem.shape.back(), gpu.vectorWidth) ? gpu.vectorWidth : 1;
    int64_t perRow = schedule.columns / length, all = passRows * perRow;
    int64_t runs = std::clamp<int64_t>(all / gpu.groupSize, 1, mostRuns);
    Tensor results =
        inScratch(builder, gpu, scratch, 0, {schedule.splits, passRows, schedule.resultPitch()},
                  problem.accumulatorType());
    builder.loop(0, schedule.rows / passRows, 1, [&](const Index &pass) {
      kernel::BarrierOp::create(builder);
      publish(sums, results, pass);
      kernel::BarrierOp::create(builder);
      builder.loop(0, all, runs * gpu.groupSize, [&](const Index &start) {
        auto numberOf = [&](const Index &run) {
          return start + run * gpu.groupSize + itemInGroup(builder, gpu);
        };
        auto locate = [&](const Index &, const Index &run) {
          auto [row, at] = builder.divide(numberOf(run), perRow);
          Index own = first[0] + pass * passRows + row, column = first[1] + at * length;
          Condition exists = builder.inRange(numberOf(run), all);
          exists = builder.inRange(column, problem.shape.back(), exists);
          return Place{pointAt(own, column), builder.inRange(own, product(rowShape), exists)};
        };
        Epilogue epilogue(builder, gpu, problem, {runs, length, 1, 0, 0}, locate);
        Exprs totals;
        for (int64_t run : llvm::seq(runs)) {
          auto [row, at] = builder.divide(builder.divide(numberOf(run), all).second, perRow);
          Exprs total = loadRun(builder, results, {0, row, at * length}, 2, length);
          for (int64_t other : llvm::seq<int64_t>(1, schedule.splits))
            for (auto [sum, part] : llvm::zip_equal(
                     total, loadRun(builder, results, {other, row, at * length}, 2, length)))
              sum = sum + part;
          totals.append(total);
        }
        epilogue.finish(totals, scratch);
      });
    });
  }

  KernelBuilder &builder;
  /// With the schedule's size of work-group.
  GpuProfile gpu;
  Problem &problem;
  MmaSchedule schedule;
  /// A warp's fragments, and a slice's elements.
  int64_t down, across, sliceDepth;
  ShapeRef batchShape, rowShape;
  Value scratch;
  SmallVector<SharedSlice, 0> sides;
  Point batch;
  /// The row and the column at which the work-group's tile starts, and the warp's within it.
  std::array<Index, 2> first, corner;
  Index split, lane;
};

} // namespace

Generated generate(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                   const MmaSchedule &schedule) {
  return MmaGenerator(builder, gpu, problem, schedule).generate();
}

} // namespace ingot::gpu
