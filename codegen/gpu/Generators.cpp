#include "codegen/gpu/Generators.h"
#include "codegen/plan/Plan.h"

namespace ingot::gpu {

static MemRefType localBuffer(Type element) {
  return MemRefType::get({ShapedType::kDynamic}, element, AffineMap(),
                         Builder(element.getContext()).getI64IntegerAttr(localSpace));
}

Index addTask(KernelBuilder &builder, Extent count) {
  return {builder.addParameter(builder.getIndexType(), "task"), {0, count - 1}};
}

Value addScratch(KernelBuilder &builder) {
  return builder.addParameter(localBuffer(builder.getI8Type()), "scratch");
}

Tensor inScratch(KernelBuilder &builder, const GpuProfile &gpu, Value scratch,
                 const Index &firstByte, ShapeRef shape, Type element) {
  return {
      kernel::ViewOp::create(builder, localBuffer(element), scratch, builder.valueOf(firstByte)),
      prim::Layout::dense(shape), gpu.vectorWidth};
}

Index itemInGroup(KernelBuilder &builder, const GpuProfile &gpu) {
  return {kernel::ItemOp::create(builder), {0, gpu.groupSize - 1}};
}

Exprs loadRun(KernelBuilder &builder, const Tensor &tensor, const Point &point, int64_t axis,
              int64_t count, Condition needed) {
  const prim::Layout &layout = tensor.layout;
  auto holdsForAllOrNone = [&](const prim::Guard &guard) {
    Extent stride = guard.position.strides[axis];
    return stride == 0 || (stride == 1 && guard.extent % count == 0 &&
                           valueAt(guard.position, point).isMultipleOf(count));
  };
  Exprs run;
  if (count > 1 && !tensor.blocks && layout.stride(axis) == 1 &&
      llvm::all_of(layout.guards, holdsForAllOrNone) && tensor.alignment % count == 0 &&
      valueAt(layout.offset, point).isMultipleOf(count)) {
    Tensor unguarded = tensor;
    unguarded.layout.guards.clear();
    Expr vector = builder.load(unguarded, point, {axis, count, count},
                               builder.holds(layout.guards, point, needed));
    for (int64_t i = 0; i < count; ++i)
      run.push_back(builder.lane(vector, i));
    return run;
  }
  for (Point at = point; std::ssize(run) < count; at[axis] = at[axis] + 1)
    run.push_back(builder.load(tensor, at, {}, needed));
  return run;
}

/// Gives each point of `shape` a work-item. Returns how many work-groups that takes.
static Extent forEachItem(KernelBuilder &builder, const GpuProfile &gpu, ShapeRef shape,
                          function_ref<void(const Point &)> body) {
  Extent tasks = ceilDiv(product(shape), gpu.groupSize);
  Index item = addTask(builder, tasks) * gpu.groupSize;
  item = item + itemInGroup(builder, gpu);
  builder.when(builder.inRange(item, product(shape)),
               [&] { body(builder.unflatten(item, shape)); });
  return tasks;
}

/// Counting takes quadratic work, but an item for each key hides that while they fit the device. A
/// heap leaves each row to one item, which waits for every load.
static Generated generateSort(KernelBuilder &builder, const GpuProfile &gpu,
                              const Problem &problem) {
  constexpr int64_t mostRanked = 1 << 20, longestRanked = 1 << 15;
  ShapeRef keys = problem.extras.front().layout.shape;
  if (plan::expected(product(keys)) <= mostRanked && plan::expected(keys.back()) <= longestRanked)
    return {"rank", forEachItem(builder, gpu, keys,
                                [&](const Point &key) { problem.rankKey(builder, key); })};
  return {"sort", forEachItem(builder, gpu, keys.drop_back(),
                              [&](const Point &row) { problem.sortRow(builder, row); })};
}

Generated generate(KernelBuilder &builder, Problem &problem, const Scope &scope, Tuning &tuning) {
  // An item takes a column, and its updates in order.
  if (problem.scatter)
    return {"scatter",
            forEachItem(builder, scope.gpu, problem.shape.back(), [&](const Point &column) {
              problem.scatterColumns(builder, column.front());
            })};
  if (problem.counts)
    return {"iota", forEachItem(builder, scope.gpu, problem.shape,
                                [&](const Point &point) { problem.count(builder, point); })};
  if (!scope.isOneGroup && suitsMatrixUnits(problem.attention, scope.gpu))
    return generateMmaAttention(builder, scope.gpu, problem);
  if (problem.attention)
    return generateAttention(builder, scope.gpu, problem);
  if (problem.sorts)
    return generateSort(builder, scope.gpu, problem);
  if (problem.factors.empty()) {
    problem.mergeAxes(problem.rank());
  } else {
    problem.dropUnitAxes();
    problem.mergeDepth();
    problem.mergeAxes(problem.rank() - 1);
    if (isMatrixProduct(problem))
      problem.moveBatchAxesFirst();
  }
  return std::visit(
      [&](const auto &schedule) { return generate(builder, scope.gpu, problem, schedule); },
      chooseSchedule(problem, scope, tuning));
}

} // namespace ingot::gpu
