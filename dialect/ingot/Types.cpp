#include "dialect/ingot/Types.h"

#include "llvm/Support/FormatVariadic.h"

#include <cfloat>

namespace ingot {

static bool isValid(quant::QuantizedType type) {
  Type storage = storageType(type);
  if (!isStorageType(storage) || storage.isInteger(64) || !type.getExpressedType().isF32())
    return false;
  IntRange range = rangeOf(storage);
  auto fits = [&](int64_t zero) { return range.contains({zero, zero}); };
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(type))
    return isValidScale(uniform.getScale()) && fits(uniform.getZeroPoint()) &&
           type.getStorageTypeMin() == range.min && type.getStorageTypeMax() == range.max;
  auto channels = cast<quant::UniformQuantizedPerAxisType>(type);
  return llvm::all_of(channels.getScales(), isValidScale) &&
         llvm::all_of(channels.getZeroPoints(), fits);
}

bool isElementType(Type type) {
  auto uniform = dyn_cast<quant::UniformQuantizedType>(type);
  return uniform ? isValid(uniform) : isStorageType(type) || type.isSignlessInteger(1);
}

bool isPerChannelType(Type type) {
  auto channels = dyn_cast<quant::UniformQuantizedPerAxisType>(type);
  return channels && isValid(channels);
}

Type storageType(Type element) {
  if (element.isInteger(1))
    return IntegerType::get(element.getContext(), 8, IntegerType::Unsigned);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  if (!quantized)
    return element;
  return IntegerType::get(element.getContext(), quantized.getStorageTypeIntegralWidth(),
                          quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

bool isValidScale(double scale) { return scale >= FLT_TRUE_MIN && scale <= FLT_MAX; }

template <typename Quantized, typename... Parameters>
static Type makeQuantized(Type storage, Parameters... parameters) {
  Builder builder(storage.getContext());
  unsigned flags = storage.isUnsignedInteger() ? 0 : unsigned{quant::QuantizationFlags::Signed};
  IntRange range = rangeOf(storage);
  return Quantized::get(flags, builder.getIntegerType(storage.getIntOrFloatBitWidth()),
                        builder.getF32Type(), parameters..., range.min, range.max);
}

Type quantizedType(Type storage, double scale, int64_t zeroPoint) {
  return makeQuantized<quant::UniformQuantizedType>(storage, scale, zeroPoint);
}

Type quantizedType(Type storage, ArrayRef<double> scales, ArrayRef<int64_t> zeroPoints, int axis) {
  return makeQuantized<quant::UniformQuantizedPerAxisType>(storage, scales, zeroPoints, axis);
}

Quantization::Quantization(Type element) {
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element)) {
    scales = {uniform.getScale()};
    zeros = {static_cast<int32_t>(uniform.getZeroPoint())};
  } else if (auto channels = dyn_cast<quant::UniformQuantizedPerAxisType>(element)) {
    scales.assign(channels.getScales());
    zeros.assign(channels.getZeroPoints());
    axis = channels.getQuantizedDimension();
  }
  for (double &scale : scales)
    scale = static_cast<float>(scale);
}

Type probabilityType(Type storage) {
  IntRange range = rangeOf(storage);
  return quantizedType(storage, 1.0 / static_cast<double>(range.max - range.min + 1), range.min);
}

Type logProbabilityType(Type storage) {
  return quantizedType(storage, 1.0 / 16, rangeOf(storage).max);
}

Type unitVectorType(Type storage) {
  return quantizedType(storage, 1.0 / 128, rangeOf(storage).min + 128);
}

LogicalResult verifyLimits(ShapeRef shape, function_ref<InFlightDiagnostic()> emitError) {
  constexpr size_t mostAxes = 8;
  if (shape.size() > mostAxes)
    return emitError() << "has " << shape.size() << " axes, and the limit is " << mostAxes;
  int64_t count = 1;
  for (Extent whole : shape) {
    int64_t extent = whole.isOpen() ? 1 : whole.stored();
    if (whole.isOpen() && maybe(whole < 0)) {
      InFlightDiagnostic unused = emitError();
      Location where = unused.getUnderlyingDiagnostic()->getLocation();
      unused.abandon();
      extent = assume(whole >= 0, where, "an extent of " + whole.text() + " not to be negative")
                   ? 1
                   : -1;
    }
    if (extent < 0)
      return emitError() << "has a negative extent in its shape " << describe(shape);
    if (extent > INT32_MAX || (count *= std::max<int64_t>(extent, 1)) > INT32_MAX)
      return emitError() << "has shape " << describe(shape) << ", and the limit is " << INT32_MAX
                         << " elements";
  }
  return success();
}

} // namespace ingot
