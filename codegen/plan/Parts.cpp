#include "codegen/plan/Parts.h"

namespace ingot::plan {
namespace {

/// The first part of `launch`, as the body of a loop inside `depth` others.
std::optional<Launch> firstPart(const Launch &launch, Cut cut, size_t depth) {
  if (launch.isOpen() || !launch.isAligned())
    return std::nullopt;
  int64_t extent = launch.outputs.front().layout.shape[cut.axis];
  auto isPadded = [&](const Reference &input) { return input.layout.isGuardedAlong(cut.axis); };
  bool cutsPanels = isa_and_present<prim::PackedContractOp>(launch.op) &&
                    cut.axis == launch.outputs.front().layout.rank() - 1;
  if (cutsPanels || extent % (cut.outer * cut.parts) != 0 || llvm::any_of(launch.inputs, isPadded))
    return std::nullopt;
  Launch part = launch;
  for (Reference &tensor : llvm::concat<Reference>(part.inputs, part.outputs)) {
    Shape shape = tensor.layout.shape;
    shape[cut.axis] /= cut.outer * cut.parts;
    shape.insert(shape.begin() + cut.axis, {cut.outer, cut.parts});
    prim::Layout apart = tensor.layout.reshaped(shape).value();
    tensor.loopStrides.resize(depth);
    tensor.loopStrides.push_back(apart.stride(cut.axis + 1));
    tensor.layout = apart.sliced(cut.axis + 1, 0, 1);
  }
  return part;
}

/// The offsets that a layout reaches, less multiples of `period`.
ExtentRange offsetsModulo(const prim::Layout &layout, int64_t period) {
  prim::Linear offset = layout.offset;
  for (Extent &stride : offset.strides)
    stride = stride % period == 0 ? Extent(0) : stride;
  ExtentRange range = offset.range(layout.shape);
  Extent first = floorMod(range.min, period);
  return {first, first + range.max - range.min};
}

/// Whether no iteration of the innermost loop reaches through `a` an element that another reaches
/// through `b`. That holds if both move by the same stride, and stay within one stride modulo the
/// whole way.
bool moveTogether(const Reference &a, const Reference &b, int64_t iterations) {
  if (a.buffer != b.buffer)
    return true;
  int64_t stride = a.loopStrides.back();
  if (stride <= 0 || a.loopStrides != b.loopStrides)
    return false;
  ExtentRange x = offsetsModulo(a.layout, stride * iterations),
              y = offsetsModulo(b.layout, stride * iterations);
  return std::max(x.max, y.max) - std::min(x.min, y.min) < stride;
}

/// Whether `reader` touches what `writer` writes only within an iteration.
bool follows(const Launch &reader, const Launch &writer, int64_t iterations) {
  return llvm::all_of(writer.outputs, [&](const Reference &written) {
    return llvm::all_of(
        llvm::concat<const Reference>(reader.inputs, reader.outputs),
        [&](const Reference &touched) { return moveTogether(written, touched, iterations); });
  });
}

} // namespace

std::optional<Parts> Parts::of(const Launch &last, ArrayRef<Cut> cuts, size_t depth) {
  Parts run;
  run.depth = depth;
  for (Cut cut : cuts) {
    std::optional<Launch> part =
        firstPart(run.levels.empty() ? last : run.front(), cut, depth + run.levels.size());
    if (!part)
      return std::nullopt;
    run.levels.push_back({cut.parts, {std::move(*part)}});
  }
  return run;
}

int64_t Parts::count() const {
  return product(llvm::map_to_vector(levels, std::mem_fn(&Level::parts)));
}

bool Parts::prependFrom(const Launch &launch, size_t level) {
  // The gates of a recurrent cell lie side by side, and a part needs its range of each.
  constexpr int64_t mostOuter = 4;
  if (level == levels.size())
    return true;
  Level &here = levels[level];
  for (int64_t outer = 1; outer <= mostOuter; ++outer) {
    for (int64_t axis = 0; axis < launch.outputs.front().layout.rank(); ++axis) {
      std::optional<Launch> part = firstPart(launch, {axis, here.parts, outer}, depth + level);
      auto agrees = [&](const Launch &later) {
        return follows(later, *part, here.parts) && follows(*part, later, here.parts);
      };
      if (part && llvm::all_of(here.reversed, agrees) && prependFrom(*part, level + 1)) {
        here.reversed.push_back(std::move(*part));
        return true;
      }
    }
  }
  return false;
}

Command Parts::loops() const {
  std::vector<Command> body(levels.back().reversed.rbegin(), levels.back().reversed.rend());
  for (const Level &level : llvm::reverse(levels))
    body = {Repeat{level.parts, std::move(body), std::nullopt, /*isParallel=*/true}};
  return std::move(body.front());
}

} // namespace ingot::plan
