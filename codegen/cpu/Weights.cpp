#include "codegen/cpu/Weights.h"

#include "dialect/prim/Access.h"
#include "dialect/prim/Rewrite.h"

namespace ingot::cpu {

static int64_t byteAs(Type element, char byte) {
  return element.isUnsignedInteger() ? int64_t{static_cast<uint8_t>(byte)}
                                     : int64_t{static_cast<int8_t>(byte)};
}

IntRange valuesIn(Value tensor) {
  Type element = elementOf(tensor);
  prim::ConstantOp constant = constantUnder(tensor);
  if (!constant || !element.isInteger(8) || prim::resolve(tensor).layout.fill)
    return rangeOf(element);
  IntRange range{INT64_MAX, INT64_MIN};
  ElementBytes data(constant.getValue());
  for (char byte : data.bytes()) {
    int64_t value = byteAs(element, byte);
    range = {std::min(range.min, value), std::max(range.max, value)};
  }
  return range;
}

/// The offset of each point of some axes, in row-major order. Unless `repeats`, only along the axes
/// that have a stride.
static std::vector<int64_t> offsetsAlong(const prim::Layout &layout, int64_t begin, int64_t end,
                                         int64_t first, bool repeats) {
  std::vector<int64_t> offsets{first};
  for (int64_t axis : llvm::reverse(llvm::seq(begin, end)))
    if (repeats || layout.stride(axis) != 0)
      for (size_t known = offsets.size(), at = 0; at < known * (layout.shape[axis] - 1); ++at)
        offsets.push_back(offsets[at] + layout.stride(axis));
  return offsets;
}

std::optional<WeightMatrices> WeightMatrices::read(Value weights, int64_t columnAxis,
                                                   int32_t zero) {
  auto [root, layout] = prim::resolve(weights);
  auto constant = root.getDefiningOp<prim::ConstantOp>();
  Type element = elementOf(weights);
  if (!constant || !element.isInteger(8) || layout.fill || layout.reachesOpenly() ||
      shapeOf(weights).drop_front(columnAxis).isOpen() ||
      !rangeOf(element).contains({zero, zero}) ||
      product(shapeOf(weights).drop_front(columnAxis)) > product(shapeOf(root)))
    return std::nullopt;
  WeightMatrices matrices(constant);
  matrices.isSigned = !element.isUnsignedInteger();
  matrices.zero = zero;
  matrices.columnCount = layout.shape[columnAxis];
  matrices.columnStride = layout.stride(columnAxis);
  matrices.batchOffsets = offsetsAlong(layout, 0, columnAxis, layout.offset.constant, false);
  matrices.termOffsets = offsetsAlong(layout, columnAxis + 1, layout.rank(), 0, true);
  return matrices;
}

int64_t greatestWeightSum(Value weights, int64_t outputAxis, int32_t zero) {
  std::optional<WeightMatrices> matrices = WeightMatrices::read(weights, outputAxis, zero);
  if (!matrices || matrices->batches() != 1)
    return product(shapeOf(weights).drop_front(outputAxis + 1)) * valuesIn(weights).farthest(zero);
  int64_t greatest = 0;
  for (int64_t output : llvm::seq(matrices->columns())) {
    int64_t sum = 0;
    for (int64_t term : llvm::seq(matrices->depth()))
      sum += std::abs(matrices->at(0, output, term));
    greatest = std::max(greatest, sum);
  }
  return greatest;
}

} // namespace ingot::cpu
