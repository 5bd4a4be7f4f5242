// What convolutions share with pools and matrix products.
#pragma once

#include "compiler/import/tflite/Node.h"

namespace ingot::tflite {

/// Before and after each axis but the image's first and last. SAME keeps one place for each stride,
/// and pads more at the end.
Shape explicitPadding(Node &node, schema::Padding mode, ShapeRef image, ArrayRef<int64_t> window,
                      ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations);

/// Any shape will do, and an empty bias is none.
Value biasOf(Node &node, size_t i = 2);

/// Applies an activation that clamps to floats.
Value clampedBy(Node &node, Activation activation, Value x);

} // namespace ingot::tflite
