#include "codegen/cpu/kernels/Generators.h"

#include <set>

namespace ingot::cpu {

Extent forEachTask(KernelBuilder &builder, ShapeRef tasks, function_ref<void(Point)> body) {
  Extent count = product(tasks);
  if (count == 1) {
    body(Point(tasks.size()));
    return 1;
  }
  Index begin(builder.addParameter(builder.getIndexType(), "begin"), {0, count});
  Index end(builder.addParameter(builder.getIndexType(), "end"), {0, count});
  builder.loop(begin, end, 1, [&](const Index &task) { body(builder.unflatten(task, tasks)); });
  return count;
}

void prefetchRun(KernelBuilder &builder, Value buffer, const Index &offset, int64_t count) {
  constexpr int64_t lineBytes = 64;
  for (int64_t done = 0; done < count; done += lineBytes / byteWidth(elementOf(buffer)))
    kernel::PrefetchOp::create(builder, buffer, builder.valueOf(offset + done));
}

void prefetchAhead(KernelBuilder &builder, Value buffer, const Index &offset, int64_t count) {
  constexpr int64_t bytesAhead = 4096;
  prefetchRun(builder, buffer, offset + bytesAhead / byteWidth(elementOf(buffer)), count);
}

void preferLongLastAxis(Problem &problem, int64_t least, const Target &target) {
  int64_t last = problem.rank() - 1;
  if (last == 0 || problem.isOrdered || problem.shape[last].typical() >= least ||
      problem.shape[last - 1].typical() < target.lanes)
    return;
  Shape order = llvm::to_vector<6>(llvm::seq(problem.rank()));
  std::swap(order[last], order[last - 1]);
  problem.reorderAxes(order);
}

/// The stretch of `axis` in which `guard` holds whatever the other indices are, as its first place
/// and the one after its last. Nothing if the guard does not depend on that axis, or has an open
/// stride.
static std::optional<std::array<Extent, 2>> stretchInside(const prim::Layout &layout,
                                                          prim::Guard guard, int64_t axis) {
  Extent stride = std::exchange(guard.position.strides[axis], 0);
  if (stride == 0 || stride.isOpen())
    return std::nullopt;
  ExtentRange inner = guard.position.range(layout.shape);
  if (stride < 0)
    inner = {guard.extent - 1 - inner.max, guard.extent - 1 - inner.min};
  int64_t pace = std::abs(stride.stored());
  return {{ceilDiv(-inner.min, pace), ceilDiv(guard.extent - inner.max, pace)}};
}

/// Only the stretch in which all guards hold gets whole tiles, since it is not known how long the
/// others are.
static void tilesAroundStretch(KernelBuilder &builder, ArrayRef<std::array<Extent, 2>> stretches,
                               Extent extent, int64_t size, KernelBuilder::TileBody body,
                               int64_t tailSize) {
  Extent first = 0, limit = extent;
  for (auto [begin, end] : stretches) {
    if (begin.typical() < end.typical()) {
      first = greater(first, begin);
      limit = lesser(limit, end);
    }
  }
  Extent whole = floorDiv(greater(limit - first, 0), size) * size;
  builder.limitedTiles(0, lesser(first, extent), tailSize, body);
  builder.loop(first, limit - (size - 1), size, [&](const Index &start) { body(start, size); });
  builder.limitedTiles(first + whole, extent, tailSize, body);
}

void tilesBetweenGuards(KernelBuilder &builder, const Problem &problem, int64_t axis, int64_t size,
                        KernelBuilder::TileBody body, int64_t tailSize) {
  Extent extent = problem.shape[axis];
  SmallVector<std::array<Extent, 2>> stretches;
  for (const Tensor &tensor : llvm::concat<const Tensor>(problem.factors, problem.extras))
    for (const prim::Guard &guard : tensor.layout.guards)
      if (auto stretch = stretchInside(tensor.layout, guard, axis))
        stretches.push_back(*stretch);
  if (extent.isOpen() && stretches.empty())
    return builder.tiles(0, extent, size, body, tailSize);
  if (extent.isOpen())
    return tilesAroundStretch(builder, stretches, extent, size, body, tailSize);
  std::set<int64_t> cuts{0, extent};
  for (auto [first, limit] : stretches)
    if (!first.isOpen() && !limit.isOpen() && first < limit)
      cuts.insert({clamped(first, 0, extent), clamped(limit, 0, extent)});
  for (auto [begin, end] : llvm::zip(cuts, llvm::drop_begin(cuts)))
    builder.tiles(begin, end, size, body);
}

Generated generateIota(KernelBuilder &builder, const Problem &problem) {
  builder.loop(0, problem.shape.front(), 1, [&](const Index &i) { problem.count(builder, {i}); });
  return {"iota"};
}

Generated generateScatter(KernelBuilder &builder, Problem &problem, const Target &target) {
  constexpr int64_t taskColumns = 1024;
  Extent columns = problem.shape.back();
  return {"scatter", forEachTask(builder, ceilDiv(columns, taskColumns), [&](const Point &task) {
            builder.tile(
                task[0], columns, taskColumns,
                [&](const Index &first, int64_t count) {
                  problem.scatterColumns(builder, first, count, count == 1 ? 1 : target.lanes);
                },
                target.lanes);
          })};
}

Generated generateScalar(KernelBuilder &builder, Problem &problem) {
  problem.dropUnitAxes();
  ShapeRef shape = problem.shape;
  return {"scalar", forEachTask(builder, shape.front(), [&](const Point &task) {
            builder.loopNest(shape.drop_front(), {}, [&](const Point &inner, Exprs none) {
              problem.computeElement(builder, joined(task, inner));
              return none;
            });
          })};
}

} // namespace ingot::cpu
