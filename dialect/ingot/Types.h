// The element types of the ingot dialect.
#pragma once

#include "dialect/support/Storage.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace ingot {

/// Whether any tensor may hold `type`: a storage type, i1, or a type with one scale.
bool isElementType(Type type);
bool isPerChannelType(Type type);

/// The type that holds an element in memory. See Storage.h.
Type storageType(Type element);
inline Type storageOf(Value tensor) { return storageType(elementOf(tensor)); }

inline bool isFloat(Value tensor) { return isa<FloatType>(elementOf(tensor)); }
inline bool isBool(Value tensor) { return elementOf(tensor).isInteger(1); }
inline bool isPlainInteger(Value tensor) {
  return isa<IntegerType>(elementOf(tensor)) && !isBool(tensor);
}
inline bool isQuantized(Value tensor) { return isa<quant::QuantizedType>(elementOf(tensor)); }
inline bool isQuantized(Value tensor, unsigned bits) {
  return isQuantized(tensor) && storageOf(tensor).isInteger(bits);
}

/// A scale that f32 holds, and that is finite and above zero.
bool isValidScale(double scale);

Type quantizedType(Type storage, double scale, int64_t zeroPoint);
Type quantizedType(Type storage, ArrayRef<double> scales, ArrayRef<int64_t> zeroPoints, int axis);

/// `real = scale * (stored - zero)`. A type that is not quantised has scale 1 and zero 0.
struct Quantization {
  /// Rounded to f32, as models store them. One for each channel, or one for all.
  SmallVector<double, 1> scales = {1};
  SmallVector<int32_t, 1> zeros = {0};
  /// The axis of the channels, if there are several.
  std::optional<int64_t> axis;

  explicit Quantization(Type element);
  explicit Quantization(Value tensor) : Quantization(elementOf(tensor)) {}

  double scale() const { return scales.front(); }
  int32_t zero() const { return zeros.front(); }
};

inline double scaleOf(Value tensor) { return Quantization(tensor).scale(); }
inline int32_t zeroOf(Value tensor) { return Quantization(tensor).zero(); }

/// The type of probabilities that use all of `storage`'s range.
Type probabilityType(Type storage);

/// The 8-bit types of the logarithms of probabilities, and of the elements of unit vectors.
Type logProbabilityType(Type storage);
Type unitVectorType(Type storage);

/// Checks the limits on rank and size, below which no arithmetic on shapes overflows. An open
/// extent is assumed not to be negative.
LogicalResult verifyLimits(ShapeRef shape, function_ref<InFlightDiagnostic()> emitError);

} // namespace ingot
