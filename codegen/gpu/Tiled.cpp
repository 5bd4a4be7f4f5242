// A tiled GEMM, which is also an implicit im2col where a factor is a sliding window. For each slice
// of the depth, the work-group stages its tile's part of both factors in local memory. It
// prefetches the next slice before it multiplies this one, so that the arithmetic hides the wait.
#include "codegen/gpu/Epilogue.h"
#include "codegen/gpu/Staging.h"

namespace ingot::gpu {
namespace {

class TiledGenerator {
public:
  TiledGenerator(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                 const TiledSchedule &schedule)
      : builder(builder), gpu(gpu), problem(problem), schedule(schedule),
        splits(schedule.splits(gpu)), slots(gpu.groupSize / splits) {
    int64_t batchRank = problem.moveBatchAxesFirst();
    batchShape = ShapeRef(problem.shape).take_front(batchRank);
    rowShape = ShapeRef(problem.shape).drop_front(batchRank).drop_back();
    columnRun = problem.shape.back() % gpu.vectorWidth == 0 ? gpu.vectorWidth : 1;
    if (suitsDot(problem, gpu))
      dot.emplace(builder, problem, schedule.itemRows, schedule.itemColumns);
  }

  Generated generate() {
    Shape grid = joined(batchShape, {ceilDiv(product(rowShape), schedule.rows),
                                     ceilDiv(problem.shape.back(), schedule.columns)});
    batch = builder.unflatten(addTask(builder, product(grid)), grid);
    firstColumn = batch.pop_back_val() * schedule.columns;
    firstRow = batch.pop_back_val() * schedule.rows;
    Value scratch = addScratch(builder);
    addSides(scratch);
    std::tie(split, slot) = builder.divide(itemInGroup(builder, gpu), slots);

    auto locateRun = [&](const Index &owner, const Index &run) { return locate(owner, run); };
    Epilogue epilogue(
        builder, gpu, problem,
        {schedule.itemRows * schedule.itemColumns / columnRun, columnRun, splits, slot, split},
        locateRun);
    Exprs sums = sumSlices();
    if (schedule.buffers > 1 && splits > 1)
      kernel::BarrierOp::create(builder);
    epilogue.finish(sums, scratch);
    return {dot ? "dots" : "tiled", product(grid),
            std::max(schedule.localBytes(), epilogue.localBytes())};
  }

private:
  Point pointAt(const Index &row, const Index &column) {
    return joined(joined(batch, builder.unflatten(row, rowShape)), column);
  }

  void addSides(Value scratch) {

    const Tensor &lhs = problem.factors[0], &rhs = problem.factors[1];
    StagedOperand::Source rows{.factor = lhs,
                               .depth = problem.depth,
                               .total = product(rowShape),
                               .extent = schedule.rows,
                               .itemExtent = schedule.itemRows,
                               .pointAt = [this](const Index &row) { return pointAt(row, 0); },
                               .isDenseAlongSide = false,
                               .zero = problem.zeroPoint(0),
                               .words = dot ? std::optional(dot->form(0)) : std::nullopt};
    StagedOperand::Source columns{
        .factor = rhs,
        .depth = problem.depth,
        .total = problem.shape.back(),
        .extent = schedule.columns,
        .itemExtent = schedule.itemColumns,
        .pointAt = [this](const Index &column) { return pointAt(0, column); },
        .isDenseAlongSide = rhs.layout.stride(problem.rank() - 1) == 1,
        .zero = problem.zeroPoint(1),
        .words = dot ? std::optional(dot->form(1)) : std::nullopt};
    sides.emplace_back(builder, gpu, schedule, rows, firstRow, scratch, 0);
    sides.emplace_back(builder, gpu, schedule, columns, firstColumn, scratch,
                       sides[0].localBytes());
  }

  Exprs sumSlices() {
    Extent slices = ceilDiv(product(problem.depth), schedule.sliceDepth);
    int64_t count = dot ? dot->accumulators() : schedule.itemRows * schedule.itemColumns;
    // What an item carries is its sums, then its part of the slice to come.
    auto fetch = [&](const Index &slice, Exprs &values) {
      for (StagedOperand &side : sides)
        values.append(side.fetch(builder.lesser(slice, slices - 1)));
    };
    auto addSlices = [&](const Index &first, Exprs values) {
      for (int64_t buffer = 0; buffer < schedule.buffers; ++buffer) {
        ArrayRef<Expr> fetched = ArrayRef(values).drop_front(count);
        for (StagedOperand &side : sides)
          side.stage(first + buffer, buffer, fetched);
        values.truncate(count);
        // Before the barrier, so that no driver moves the reads down to their uses.
        fetch(first + buffer + 1, values);
        kernel::BarrierOp::create(builder);
        multiply(buffer, MutableArrayRef(values).take_front(count));
      }
      if (schedule.buffers == 1)
        kernel::BarrierOp::create(builder);
      return values;
    };
    Exprs carried(count, problem.identity(builder));
    fetch(0, carried);
    carried = builder.loop(0, slices, schedule.buffers, carried, addSlices);
    carried.truncate(count);
    return dot ? dot->withoutZeroPoints(carried) : carried;
  }

  /// The first row and column of a slot. Each two neighbours share their columns, and each two next
  /// but one their rows, which lets local memory serve them together.
  std::array<Index, 2> cornerOf(const Index &owner) {
    int64_t across = schedule.columns / schedule.itemColumns, near = std::min<int64_t>(across, 8);
    Point at = builder.unflatten(owner, {across / near, slots / across / 2, near, 2});
    return {(at[1] * 2 + at[3]) * gpu.vectorWidth, (at[0] * near + at[2]) * gpu.vectorWidth};
  }

  /// The micro-kernel.
  void multiply(int64_t buffer, MutableArrayRef<Expr> sums) {
    std::array<Index, 2> corner = cornerOf(slot);
    int64_t share = schedule.sliceDepth / splits;
    for (int64_t k = 0; k < share; ++k) {
      Exprs xs = sides[0].read(buffer, split * share, k, corner[0]);
      Exprs ws = sides[1].read(buffer, split * share, k, corner[1]);
      if (dot)
        dot->accumulate(sums, xs, ws);
      else
        for (auto [i, sum] : llvm::enumerate(sums))
          sum = mulAdd(xs[i / ws.size()], ws[i % ws.size()], sum);
    }
  }

  Place locate(const Index &owner, const Index &run) {
    auto [row, column] = cornerOf(owner);
    Point at = builder.unflatten(run, {schedule.itemRows / gpu.vectorWidth, gpu.vectorWidth,
                                       schedule.itemColumns / gpu.vectorWidth,
                                       gpu.vectorWidth / columnRun});
    row = firstRow + row + at[0] * sides[0].span() + at[1];
    column = firstColumn + column + at[2] * sides[1].span() + at[3];
    return {pointAt(row, column),
            builder.inRange(row, product(rowShape), builder.inRange(column, problem.shape.back()))};
  }

  KernelBuilder &builder;
  const GpuProfile &gpu;
  Problem &problem;
  TiledSchedule schedule;
  int64_t splits, slots, columnRun;
  ShapeRef batchShape, rowShape;
  std::optional<PackedDot> dot;
  SmallVector<StagedOperand, 0> sides;
  Point batch;
  Index firstRow, firstColumn;
  /// Which of the work-group's register tiles this item works on, and which share of each slice.
  Index slot, split;
};

} // namespace

Generated generate(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                   const TiledSchedule &schedule) {
  return TiledGenerator(builder, gpu, problem, schedule).generate();
}

} // namespace ingot::gpu
