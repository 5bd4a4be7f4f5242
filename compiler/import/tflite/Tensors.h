// The types and contents of a TFLite file's tensors.
#pragma once

#include "compiler/import/tflite/File.h"

namespace ingot::tflite {

/// Such as "string tensors".
std::string tensorsOf(schema::TensorType type);
/// What keeps the compiler from holding this tensor, such as "string tensors"; or nothing.
std::string unsupportedFeature(const File &file, const schema::Tensor &tensor);
/// Likewise for an input or an output of the model.
std::string unsupportedPort(const File &file, const schema::Tensor &tensor);

/// The type in which a tensor is held. Integers of 2 or 4 bits are widened to bytes, and bfloat16
/// to float32.
schema::TensorType widenedType(schema::TensorType type);
/// The values of such a narrow integer type.
std::optional<IntRange> packedRange(schema::TensorType type);

/// uint16, uint32, uint64 and float64, whose bits are held in signed integers of their width.
bool isHeldAsBits(const schema::Tensor &tensor);
/// The type that such a tensor has as a port.
Type typeOfBits(const schema::Tensor &tensor, MLIRContext *context);

inline bool isComplex(const schema::Tensor &tensor) {
  return tensor.type() == schema::TensorType::COMPLEX64;
}
/// Null for a tensor that is not quantised in blocks. One that is has a plain element type.
inline const schema::Blockwise *blocksOf(const schema::Tensor &tensor) {
  return orDefaults(tensor.quantization()).scheme_as_Blockwise();
}

/// The row-major bytes of a sparse tensor whose elements have `width` bytes, unless it is damaged.
std::optional<std::vector<char>> densify(const schema::Sparsity &sparsity, ShapeRef shape,
                                         int64_t width, ArrayRef<char> data);

/// Each is null after a diagnostic at `loc`.
Type elementType(const schema::Tensor &tensor, Location loc);
RankedTensorType tensorType(const schema::Tensor &tensor, ShapeRef shape, Location loc);
/// Of a complex constant, it takes the real or the `imaginary` parts.
Value makeConstant(const schema::Tensor &tensor, ArrayRef<char> data, ImplicitLocOpBuilder &builder,
                   bool imaginary = false);

} // namespace ingot::tflite
