#include "compiler/import/common/StridedSlice.h"

namespace ingot {
namespace {

/// Collects a slice, axis by axis, and the shape that it is then given.
struct Slicer {
  /// As Python's `[first:end:step]`.
  void range(std::optional<Extent> first, std::optional<Extent> end, int64_t step) {
    Extent extent = extents.consume_front();
    Extent low = step > 0 ? 0 : -1, high = extent + low;
    auto limit = [&](Extent i) { return clampedIndex(i, extent, low, high); };
    Extent from = first ? limit(*first) : step > 0 ? low : high;
    Extent to = end ? limit(*end + (offset ? from : Extent(0))) : step > 0 ? high : low;
    begin.push_back(greater(from, 0));
    sizes.push_back(greater(ceilDiv(to - from, step), 0));
    steps.push_back(step);
    shape.push_back(sizes.back());
  }
  /// As Python's `[index]`.
  void pick(Extent index) {
    begin.push_back(index + indicator(index < 0) * extents.consume_front());
    sizes.push_back(1);
    steps.push_back(1);
  }
  void keepAllBut(int64_t count) {
    while (std::ssize(extents) > count)
      range({}, {}, 1);
  }

  ShapeRef extents;
  bool offset;
  Shape begin = {}, sizes = {}, steps = {}, shape = {};
};

} // namespace

Extent clampedIndex(Extent index, Extent extent, Extent low, Extent high) {
  // No extent is as large as these.
  if (surely(index >= INT32_MAX) || surely(index <= -INT32_MAX))
    return surely(index > 0) ? high : lesser(low, high);
  return clamped(index + indicator(index < 0) * extent, low, high);
}

Value stridedSlice(OperatorBuilder &builder, Value input, const SliceIndices &indices) {
  const auto &[begin, end, strides, masks, offset] = indices;
  if (!builder.require(end.size() == begin.size() && strides.size() == begin.size() &&
                           begin.size() < 32 && !llvm::is_contained(strides, 0),
                       "a begin, an end and a stride other than 0 for each axis that it names"))
    return {};
  uint32_t used = (1U << begin.size()) - 1, ellipsis = masks.ellipsis & used;
  uint32_t fresh = masks.newAxis & used & ~ellipsis, indexed = used & ~(ellipsis | fresh);
  if (!builder.require(std::popcount(ellipsis) <= 1 && std::popcount(indexed) <= rankOf(input),
                       "at most one ellipsis, and no more indices than axes"))
    return {};
  Slicer slicer{shapeOf(input), offset};
  for (size_t i : llvm::seq(begin.size())) {
    auto has = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    auto unless = [&](uint32_t mask, Extent n) {
      return has(mask) ? std::nullopt : std::optional(n);
    };
    if (has(ellipsis))
      slicer.keepAllBut(std::popcount(indexed >> i));
    else if (has(fresh))
      slicer.shape.push_back(1);
    else if (has(masks.shrinkAxis))
      slicer.pick(unless(masks.begin, begin[i]).value_or(0));
    else
      slicer.range(unless(masks.begin, begin[i]), unless(masks.end, end[i]), strides[i]);
  }
  slicer.keepAllBut(0);
  Value slice = builder.move<SliceOp>(input, slicer.begin, slicer.sizes, slicer.steps);
  return builder.reshape(slice, slicer.shape);
}

} // namespace ingot
