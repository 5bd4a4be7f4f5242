// Weights of a few bits each, with a scale for each block of them.
#pragma once

#include "compiler/import/onnx/Array.h"

namespace ingot::onnx {

/// `input` times the matrix `[depth, outputs]` that was dequantised from these blocks.
Value multiplyBlocks(const Array &input, const QuantizedBlocks &weights);

} // namespace ingot::onnx
