#include "codegen/cpu/kernels/Generators.h"

#include <set>

namespace ingot::cpu {

int64_t forEachTask(KernelBuilder &builder, ArrayRef<int64_t> tasks,
                    function_ref<void(Point)> body) {
  int64_t count = product(tasks);
  if (count == 1) {
    body(Point(tasks.size()));
    return 1;
  }
  Index begin(builder.addParameter(builder.getIndexType(), "begin"), {0, count});
  Index end(builder.addParameter(builder.getIndexType(), "end"), {0, count});
  builder.loop(begin, end, 1, [&](const Index &task) { body(builder.unflatten(task, tasks)); });
  return count;
}

void preferLongLastAxis(Problem &problem, int64_t least, const Target &target) {
  int64_t last = problem.rank() - 1;
  if (last == 0 || problem.isOrdered || problem.shape[last] >= least ||
      problem.shape[last - 1] < target.lanes)
    return;
  Shape order = llvm::to_vector<6>(llvm::seq(problem.rank()));
  std::swap(order[last], order[last - 1]);
  problem.reorderAxes(order);
}

/// Adds the ends of the stretch of `axis` in which `guard` holds whatever the other indices are.
static void addCuts(const prim::Layout &layout, prim::Guard guard, int64_t axis,
                    std::set<int64_t> &cuts) {
  int64_t stride = std::exchange(guard.position.strides[axis], 0);
  if (stride == 0)
    return;
  IntRange inner = guard.position.range(layout.shape);
  if (stride < 0)
    inner = {guard.extent - 1 - inner.max, guard.extent - 1 - inner.min};
  int64_t first = ceilDiv(-inner.min, std::abs(stride));
  int64_t limit = ceilDiv(guard.extent - inner.max, std::abs(stride));
  if (first < limit)
    for (int64_t cut : {first, limit})
      cuts.insert(std::clamp<int64_t>(cut, 0, layout.shape[axis]));
}

void tilesBetweenGuards(KernelBuilder &builder, const Problem &problem, int64_t axis, int64_t size,
                        KernelBuilder::TileBody body) {
  std::set<int64_t> cuts{0, problem.shape[axis]};
  for (const Tensor &tensor : llvm::concat<const Tensor>(problem.factors, problem.extras))
    for (const prim::Guard &guard : tensor.layout.guards)
      addCuts(tensor.layout, guard, axis, cuts);
  for (auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    builder.tiles(begin, end, size, body);
}

Generated generateScatter(KernelBuilder &builder, Problem &problem, const Target &target) {
  constexpr int64_t taskColumns = 1024;
  int64_t columns = problem.shape.back();
  return {"scatter", forEachTask(builder, ceilDiv(columns, taskColumns), [&](const Point &task) {
            builder.tile(task[0], columns, taskColumns, [&](const Index &first, int64_t count) {
              problem.scatterColumns(builder, first, count, count == 1 ? 1 : target.lanes);
            });
          })};
}

Generated generateScalar(KernelBuilder &builder, Problem &problem) {
  problem.dropUnitAxes();
  ArrayRef<int64_t> shape = problem.shape;
  return {"scalar", forEachTask(builder, shape.front(), [&](const Point &task) {
            builder.loopNest(shape.drop_front(), {}, [&](const Point &inner, Exprs none) {
              problem.computeElement(builder, joined(task, inner));
              return none;
            });
          })};
}

} // namespace ingot::cpu
