#include "codegen/cpu/kernels/Generators.h"
#include "codegen/cpu/kernels/Shuffles.h"

namespace ingot::cpu {

/// Whether `tensor` is strided along the last axis, and dense along `axis`.
static bool liesAcross(const Problem &problem, const Tensor &tensor, int64_t axis) {
  const prim::Layout &layout = tensor.layout;
  // Only floats have a masked load for padding.
  return layout.stride(axis) == 1 &&
         !llvm::is_contained({-1, 0, 1}, layout.stride(problem.rank() - 1)) &&
         (layout.guards.empty() || elementOf(tensor.buffer).isF32()) &&
         !elementOf(tensor.buffer).isInteger(64);
}

bool prepareTransposition(Problem &problem, const Target &target) {
  // Blocks repeat the body for each row, and with few rows most of their shuffles are wasted.
  constexpr int64_t heaviestBody = 24, leastRows = 4;
  int64_t last = problem.rank() - 1;
  if (target.lanes == 1 || problem.picked || problem.isOrdered ||
      problem.bodySize() > heaviestBody || problem.shape[last].typical() * 2 < target.lanes)
    return false;
  for (int64_t axis = 0; axis < last; ++axis) {
    if (problem.shape[axis].typical() < leastRows ||
        llvm::none_of(problem.extras,
                      [&](const Tensor &extra) { return liesAcross(problem, extra, axis); }))
      continue;
    Shape order = llvm::to_vector<6>(llvm::seq(problem.rank()));
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end() - 1);
    problem.reorderAxes(order);
    return true;
  }
  return false;
}

static void computeBlock(KernelBuilder &builder, const Problem &problem, const Point &corner,
                         Lanes rows, Lanes columns) {
  SmallVector<Exprs> turned;
  for (const Tensor &extra : problem.extras) {
    Exprs &vectors = turned.emplace_back();
    if (!liesAcross(problem, extra, rows.axis))
      continue;
    for (int64_t column = 0; column < columns.count; ++column)
      vectors.push_back(builder.load(extra, advanced(corner, column), rows));
    vectors = transpose(vectors);
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    Point point = corner;
    point[rows.axis] = point[rows.axis] + row;
    Exprs arguments;
    for (auto [extra, vectors] : llvm::zip_equal(problem.extras, turned))
      arguments.push_back(vectors.empty() ? builder.load(extra, point, columns) : vectors[row]);
    for (auto [output, value] :
         llvm::zip_equal(problem.outputs, problem.evaluate(builder, arguments, columns.width)))
      builder.store(output, point, value, columns);
  }
}

Generated generateTransposition(KernelBuilder &builder, Problem &problem, const Target &target) {
  int64_t lanes = target.lanes, last = problem.rank() - 1;
  Extent height = problem.shape[last - 1];
  Shape tasks = joined(ShapeRef(problem.shape).drop_back(2), ceilDiv(height, lanes));
  return {"transpose", forEachTask(builder, tasks, [&](Point task) {
            Index band = task.pop_back_val();
            builder.tile(band, height, lanes, [&](const Index &row, int64_t rows) {
              builder.tiles(0, problem.shape[last], lanes,
                            [&](const Index &column, int64_t columns) {
                              computeBlock(builder, problem, joined(task, {row, column}),
                                           {last - 1, rows, lanes}, {last, columns, lanes});
                            });
            });
          })};
}

} // namespace ingot::cpu
