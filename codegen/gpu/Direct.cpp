#include "codegen/gpu/Epilogue.h"
#include "codegen/gpu/PackedDot.h"

namespace ingot::gpu {
namespace {

class DirectGenerator {
public:
  DirectGenerator(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                  DirectSchedule schedule)
      : builder(builder), gpu(gpu), problem(problem), schedule(schedule), last(problem.rank() - 1),
        tilesPerGroup(gpu.groupSize / schedule.splits), grid(problem.shape) {
    if (schedule.usesDot)
      dot.emplace(builder, problem, schedule.rows, schedule.columns);
  }

  Generated generate() {
    grid[last] /= schedule.columns;
    if (schedule.rows > 1)
      grid[last - 1] = ceilDiv(grid[last - 1], schedule.rows);
    Extent tiles = product(grid), tasks = ceilDiv(tiles, tilesPerGroup);
    Index firstTile = addTask(builder, tasks) * tilesPerGroup, slot;
    Value scratch = schedule.splits > 1 ? addScratch(builder) : nullptr;
    if (schedule.splitsAreAdjacent)
      std::tie(slot, split) = builder.divide(itemInGroup(builder, gpu), schedule.splits);
    else
      std::tie(split, slot) = builder.divide(itemInGroup(builder, gpu), tilesPerGroup);
    // Spare items repeat the last tile where all must reach a barrier, or must keep weights.
    bool needsAllItems = schedule.splits > 1 || schedule.isUnrolled;
    corner =
        cornerOf(needsAllItems ? builder.lesser(firstTile + slot, tiles - 1) : firstTile + slot);

    auto locate = [&](const Index &owner, const Index &row) -> Place {
      Point point = cornerOf(firstTile + owner);
      Condition exists = needsAllItems ? builder.inRange(firstTile + owner, tiles) : Condition();
      if (schedule.rows == 1)
        return {point, exists};
      point[last - 1] = point[last - 1] + row;
      return {point, builder.inRange(point[last - 1], problem.shape[last - 1], exists)};
    };
    int64_t localBytes = 0;
    builder.when(needsAllItems ? Condition() : builder.inRange(firstTile + slot, tiles), [&] {
      Epilogue epilogue(builder, gpu, problem,
                        {schedule.rows, schedule.columns, schedule.splits, slot, split}, locate);
      Exprs sums = problem.factors.empty() ? Exprs() : sumShare();
      epilogue.finish(dot ? dot->withoutZeroPoints(sums) : sums, scratch);
      localBytes = epilogue.localBytes();
    });
    return {kind(), tasks, localBytes};
  }

private:
  StringRef kind() const {
    if (problem.factors.empty())
      return "map";
    if (schedule.isUnrolled)
      return unrolledKind;
    return schedule.splits > 1 ? "split" : "direct";
  }

  Point cornerOf(const Index &tile) {
    Point point = builder.unflatten(tile, grid);
    point[last] = point[last] * schedule.columns;
    if (schedule.rows > 1)
      point[last - 1] = point[last - 1] * schedule.rows;
    return point;
  }

  /// The start of a row of the tile. Rows past the end repeat the last.
  Point rowStart(int64_t row) {
    Point point = corner;
    if (row > 0)
      point[last - 1] = builder.lesser(point[last - 1] + row, problem.shape[last - 1] - 1);
    return point;
  }

  /// A factor's elements for one row of the tile, indexed by column and then by place in the run.
  SmallVector<Exprs> loadBlock(const Tensor &factor, const Point &row, const Point &k) {
    SmallVector<Exprs> block(schedule.columns);
    if (schedule.columns > 1 && factor.layout.stride(last) == 1) {
      for (int64_t i = 0; i < schedule.run; ++i) {
        Exprs run = loadRun(builder, factor, joined(row, advanced(k, i)), last, schedule.columns);
        for (auto [column, element] : llvm::zip_equal(block, run))
          column.push_back(element);
      }
      return block;
    }
    for (auto [i, column] : llvm::enumerate(block))
      column = loadRun(builder, factor, joined(advanced(row, static_cast<int64_t>(i)), k),
                       factor.layout.rank() - 1, schedule.run);
    return block;
  }

  Exprs addRunOfWords(ArrayRef<Point> rows, const Point &k, Exprs sums) {
    SmallVector<Exprs> xs, ws = loadBlock(problem.factors[1], corner, k);
    for (const Point &row : rows)
      xs.push_back(loadBlock(problem.factors[0], row, k).front());
    for (int64_t i = 0; i < schedule.run; ++i) {
      auto flipped = [&](ArrayRef<Exprs> runs, size_t factor) {
        int32_t flip = dot->form(factor).flip;
        return Exprs(llvm::map_range(runs, [&](const Exprs &run) { return run[i] ^ flip; }));
      };
      Exprs x = flipped(xs, 0);
      dot->accumulate(sums, x, flipped(ws, 1));
    }
    return sums;
  }

  Exprs addRun(ArrayRef<Point> rows, const Point &k, Exprs sums) {
    for (auto [r, row] : llvm::enumerate(rows)) {
      SmallVector<SmallVector<Exprs>, 2> blocks;
      for (const Tensor &factor : problem.factors)
        blocks.push_back(loadBlock(factor, row, k));
      for (int64_t column = 0; column < schedule.columns; ++column) {
        Expr &sum = sums[r * schedule.columns + column];
        for (int64_t i = 0; i < schedule.run; ++i)
          sum = problem.accumulate(
              sum, llvm::map_to_vector(blocks, [&](auto &block) { return block[column][i]; }));
      }
    }
    return sums;
  }

  /// This item's part of each accumulator, without the init.
  Exprs sumShare() {
    int64_t mostUnrolledTerms = gpu.registers / 2;
    SmallVector<Point> rows;
    for (int64_t row = 0; row < schedule.rows; ++row)
      rows.push_back(rowStart(row));
    Shape runs = problem.depth;
    runs.back() /= schedule.run;
    auto addRunAt = [&](Point k, Exprs sums) {
      k.back() = k.back() * schedule.run;
      return dot ? addRunOfWords(rows, k, std::move(sums)) : addRun(rows, k, std::move(sums));
    };
    Exprs sums(dot ? dot->accumulators() : schedule.rows * schedule.columns,
               problem.identity(builder));
    Extent count = product(runs), whole = count / schedule.splits;
    if (!schedule.isUnrolled && schedule.splits == 1 && runs.size() > 1 &&
        maybe(count * schedule.run * std::ssize(sums) > mostUnrolledTerms))
      return builder.loopNest(runs, sums, addRunAt);

    // Loads from several runs should be in flight at once.
    auto addRuns = [&](const Index &first, int64_t n, Exprs totals) {
      for (int64_t i = 0; i < n; ++i)
        totals = addRunAt(builder.unflatten((first + i) * schedule.splits + split, runs), totals);
      return totals;
    };
    int64_t unrolled =
        schedule.isUnrolled
            ? static_cast<int64_t>(whole) + 1
            : std::clamp<int64_t>(mostUnrolledTerms / (schedule.run * std::ssize(sums)), 1, 9);
    Extent remainder = whole % unrolled;
    sums =
        builder.loop(0, whole - remainder, unrolled, sums, [&](const Index &first, Exprs totals) {
          return addRuns(first, unrolled, std::move(totals));
        });
    if (remainder.isOpen())
      sums = builder.loop(whole - remainder, whole, 1, sums, [&](const Index &first, Exprs totals) {
        return addRuns(first, 1, std::move(totals));
      });
    else
      sums = addRuns(whole - remainder, remainder, sums);
    return builder.choose(
        builder.inRange(split, count % schedule.splits), [&] { return addRuns(whole, 1, sums); },
        [&] { return sums; });
  }

  KernelBuilder &builder;
  const GpuProfile &gpu;
  const Problem &problem;
  DirectSchedule schedule;
  int64_t last, tilesPerGroup;
  Shape grid;
  std::optional<PackedDot> dot;
  /// Which share of the depth this item sums, and where its tile starts.
  Index split;
  Point corner;
};

} // namespace

Generated generate(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                   const DirectSchedule &schedule) {
  return DirectGenerator(builder, gpu, problem, schedule).generate();
}

} // namespace ingot::gpu
