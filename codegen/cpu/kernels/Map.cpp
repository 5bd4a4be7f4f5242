#include "codegen/cpu/kernels/Generators.h"

namespace ingot::cpu {
namespace {

/// The least elements in a task: enough work to hide the cost of finding its place.
int64_t elementsPerTask(const Problem &problem) {
  constexpr int64_t taskWork = 1 << 15;
  return std::clamp<int64_t>(llvm::bit_floor<uint64_t>(taskWork / problem.bodySize()), 64, 4096);
}

/// Enough for narrow results to share their shuffles, or for a light body to hide the loop.
int64_t vectorsPerIteration(const Problem &problem) {
  constexpr int64_t lightBody = 12, heavyBody = 48;
  int64_t ops = problem.bodySize();
  if (ops <= lightBody)
    return 4;
  return ops <= heavyBody ? 2 : 1;
}

/// Whether a run is bytes that go unchanged from one place to another, but for any padding.
bool movesBytes(const Problem &problem) {
  if (problem.picked || problem.extras.size() != 1 || problem.outputs.size() != 1)
    return false;
  const Tensor &from = problem.extras[0], &to = problem.outputs[0];
  return problem.bodySize() == 1 && elementOf(from.buffer) == elementOf(to.buffer) &&
         from.layout.offset.strides.back() == 1 && to.layout.offset.strides.back() == 1;
}

/// Short rows go in inner loops, which need no division to find their place. A task takes a stretch
/// of one axis, and all of those after it.
Extent forEachRow(KernelBuilder &builder, ShapeRef shape, int64_t taskElements,
                  function_ref<void(const Point &)> body) {
  if (shape.size() == 1)
    return forEachTask(builder, {}, body);
  size_t cut = shape.size() - 2;
  while (cut > 0 && product(shape.drop_front(cut)).typical() < 2 * taskElements)
    --cut;
  Extent extent = shape[cut];
  int64_t inner = std::max<int64_t>(product(shape.drop_front(cut + 1)).typical(), 1);
  int64_t stretch = ceilDiv(taskElements, inner);
  if (!extent.isOpen())
    stretch = ceilDiv(extent, greater(extent / stretch, 1));
  Shape tasks = joined(shape.take_front(cut), ceilDiv(extent, stretch));
  return forEachTask(builder, tasks, [&](Point task) {
    auto computeRows = [&](const Index &place) {
      builder.loopNest(shape.drop_front(cut + 1).drop_back(), {},
                       [&](const Point &inner, Exprs none) {
                         body(joined(joined(task, place), inner));
                         return none;
                       });
    };
    Index first = task.pop_back_val() * stretch;
    if (stretch == 1)
      return computeRows(first);
    builder.loop(first, builder.lesser(first + stretch, extent), 1, computeRows);
  });
}

} // namespace

Generated generateMap(KernelBuilder &builder, Problem &problem, const Target &target) {
  problem.mergeAxes(problem.rank());
  if (prepareTransposition(problem, target))
    return generateTransposition(builder, problem, target);
  if (!problem.picked)
    preferLongLastAxis(problem, 3, target);
  int64_t last = problem.rank() - 1;
  Extent length = problem.shape[last];
  bool isScalar = length == 1 || (problem.picked && problem.picked->index.layout.variesAlong(last));
  int64_t width = isScalar ? 1 : target.lanes;
  int64_t size = isScalar || target.favorsSize ? width : width * vectorsPerIteration(problem);
  // Padding would widen each element to a lane, and with few lanes that is slow.
  bool copies = !length.isOpen() && movesBytes(problem) &&
                (problem.extras[0].layout.guards.empty()
                     ? !problem.op
                     : target.lanes <= 4 && byteWidth(elementOf(problem.outputs[0].buffer)) < 4);
  auto computeRun = [&](const Point &point, int64_t count) {
    auto compute = [&] {
      builder.tiles(0, count, size, [&](const Index &start, int64_t lanes) {
        problem.finish(builder, advanced(point, start), {last, lanes, width});
      });
    };
    if (!copies)
      return compute();
    const Tensor &from = problem.extras[0], &to = problem.outputs[0];
    auto copy = [&] {
      Value source = builder.valueOf(valueAt(from.layout.offset, point));
      kernel::CopyOp::create(builder, from.buffer, source, to.buffer,
                             builder.valueOf(valueAt(to.layout.offset, point)), count);
    };
    ArrayRef<prim::Guard> guards = from.layout.guards;
    builder.when(builder.holds(guards, advanced(point, count - 1), builder.holds(guards, point)),
                 copy, compute);
  };
  auto computeRow = [&](const Point &row) {
    tilesBetweenGuards(
        builder, problem, last, copies ? length.stored() : size,
        [&](const Index &start, int64_t count) { computeRun(joined(row, start), count); }, width);
  };

  int64_t taskElements = elementsPerTask(problem);
  StringRef kind = problem.op ? "map" : "copy";
  if (last == 0 && maybe(length > 2 * taskElements))
    return {kind, forEachTask(builder, ceilDiv(length, taskElements), [&](const Point &task) {
              builder.tile(
                  task[0], length, taskElements,
                  [&](const Index &start, int64_t count) { computeRun({start}, count); }, width);
            })};
  return {kind, forEachRow(builder, problem.shape, taskElements, computeRow)};
}

} // namespace ingot::cpu
