// TensorFlow's strided slice, which other formats have adopted.
#pragma once

#include "compiler/import/common/OperatorBuilder.h"

namespace ingot {

struct SliceIndices {
  Shape begin, end, strides;
  /// Bit i applies to entry i of the lists.
  struct {
    int32_t begin, end, ellipsis, newAxis, shrinkAxis;
  } masks;
  /// Whether each end counts from its begin.
  bool offset = false;
};

/// An index along an axis, which may count from its end, brought between two bounds.
Extent clampedIndex(Extent index, Extent extent, Extent low, Extent high);

Value stridedSlice(OperatorBuilder &builder, Value input, const SliceIndices &indices);

} // namespace ingot
