// The attributes that convolutions and pools share.
#pragma once

#include "compiler/import/onnx/Node.h"

namespace ingot::onnx {

/// Each list has an entry for each axis after the batch and the channels.
struct Window {
  enum Padding { Explicit, SameUpper, SameLower, Valid };

  /// Reads the node's attributes for an input of `[batch, channels, extents...]`. The lists are
  /// empty after an error.
  Window(Node &node, Value input, ShapeRef size);
  /// For a convolution.
  static Window ofWeights(Node &node, Value input, Value weights);

  int64_t rank() const { return std::ssize(size); }
  int64_t span(int64_t axis) const { return (size[axis] - 1) * dilations[axis] + 1; }
  /// Shares `total` between the two ends, as `padding` says.
  void split(int64_t axis, Extent total);
  /// Works out the padding with which SAME gives a place for each stride.
  void padToSame();
  /// The dialect has no windows along one axis: this adds one of extent 1 before it.
  void liftToPlane();
  /// The borders in pairs, as the dialect lists them.
  Shape borders() const;

  Padding padding;
  Shape extents, size, strides, dilations, before, after;
};

/// Between `[a, length, b]` and `[a, 1, length, b]`. Other ranks stay.
Value liftToPlane(Node &node, Value tensor);
Value lowerToRank(Node &node, Value tensor, int64_t rank);

} // namespace ingot::onnx
