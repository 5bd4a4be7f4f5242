#include "Elements.h"

#include "Error.h"
#include "Text.h"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace ingot::run {
namespace {

template <typename T>
Number readAs(const char *element) {
  T value;
  memcpy(&value, element, sizeof value);
  return Number(value);
}

template <typename T>
void writeAs(char *element, Number value) {
  const auto stored = T(value);
  memcpy(element, &stored, sizeof stored);
}

template <typename T>
constexpr ElementType nativeType(ingot_type type, std::string_view code) {
  using Limits = std::numeric_limits<T>;
  return {type,
          code,
          readAs<T>,
          writeAs<T>,
          !Limits::is_integer,
          Number(Limits::lowest()),
          Number(Limits::max())};
}

/// A float of 16 bits, laid out as IEEE 754's are.
template <int FractionBits>
struct ShortFloat {
  static constexpr int one = 1 << FractionBits, infinity = 0x8000 - one;
  /// The least subnormal is 2 to this power.
  static constexpr int leastPower = 2 - (0x4000 >> FractionBits) - FractionBits;

  static Number read(const char *element) {
    const int bits = int(readAs<uint16_t>(element)), magnitude = bits & 0x7fff;
    const int shift = std::max(magnitude / one - 1, 0);
    const Number value = magnitude >= infinity
                             ? (magnitude > infinity ? NAN : INFINITY)
                             : std::ldexp(Number(magnitude - shift * one), leastPower + shift);
    return bits >> 15 ? -value : value;
  }

  static void write(char *element, Number value) {
    int bits = std::isnan(value) ? infinity + one / 2 : value == 0 ? 0 : infinity;
    if (std::isnormal(value)) {
      // A fraction that rounds up carries into the exponent.
      const int shift = std::max(std::ilogb(value) - FractionBits - leastPower, 0);
      const Number units = std::nearbyint(std::ldexp(std::fabs(value), -leastPower - shift));
      bits = std::min(int(units) + shift * one, infinity);
    }
    writeAs<uint16_t>(element, bits | (std::signbit(value) ? 0x8000 : 0));
  }
};

constexpr ElementType elementTable[] = {
    nativeType<float>(INGOT_FLOAT32, "f4"),
    {INGOT_FLOAT16, "f2", ShortFloat<10>::read, ShortFloat<10>::write, true},
    nativeType<int8_t>(INGOT_INT8, "i1"),
    nativeType<uint8_t>(INGOT_UINT8, "u1"),
    nativeType<int16_t>(INGOT_INT16, "i2"),
    nativeType<int32_t>(INGOT_INT32, "i4"),
    nativeType<int64_t>(INGOT_INT64, "i8"),
    {INGOT_BOOL, "b1", readAs<uint8_t>, writeAs<uint8_t>, false, 0, 1},
    nativeType<uint16_t>(INGOT_UINT16, "u2"),
    nativeType<uint32_t>(INGOT_UINT32, "u4"),
    nativeType<uint64_t>(INGOT_UINT64, "u8"),
    nativeType<double>(INGOT_FLOAT64, "f8"),
    // NumPy saves ml_dtypes.bfloat16 as two plain bytes.
    {INGOT_BFLOAT16, "V2", ShortFloat<7>::read, ShortFloat<7>::write, true}};

/// `count` elements, of the values that `valueAt` gives.
std::string makeElements(ingot_type type, size_t count, auto valueAt) {
  const size_t size = ingot_type_size(type);
  std::string bytes(count * size, '\0');
  for (size_t i = 0; i < count; ++i)
    elementTable[type].write(&bytes[i * size], valueAt(i));
  return bytes;
}

NamedArray mapElements(const NamedArray &array, ingot_type type, auto function) {
  return {array.name, type, array.shape,
          makeElements(type, array.size(), [&](size_t i) { return function(array.at(i)); })};
}

[[noreturn]] void refuseValue(const NamedArray &array, Number value, ingot_type type) {
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::max_digits10);
  text << "input '" << array.name << "' has type " << ingot_type_name(type)
       << ", which does not hold the " << ingot_type_name(array.type) << " value ";
  std::isnan(value) ? text << "NaN" : text << value;
  throw InputError(text.str());
}

} // namespace

std::span<const ElementType> elementTypes() { return elementTable; }

std::string formatShape(const Shape &shape) {
  std::string text = "(";
  for (size_t i = 0; i < shape.size(); ++i)
    text.append(i ? ", " : "").append(std::to_string(shape[i]));
  return text + (shape.size() == 1 ? ",)" : ")");
}

std::string formatShape(const ingot_tensor_info &tensor) {
  if (!tensor.formulas)
    return formatShape(shapeOf(tensor));
  std::string text = "(";
  for (size_t i = 0; i < tensor.rank; ++i)
    text.append(i ? ", " : "").append(printable(tensor.formulas[i]));
  return text + (tensor.rank == 1 ? ",)" : ")");
}

NamedArray convert(const NamedArray &array, ingot_type type) {
  const ElementType &to = elementTable[type];
  NamedArray result = mapElements(array, type, [&](Number value) {
    if (!to.isFloat && !(value >= to.least && value <= to.greatest && value == std::trunc(value)))
      refuseValue(array, value, type);
    if (!to.isFloat && std::fabs(value) + 1 == std::fabs(value))
      throw InputError("input '" + array.name + "' has a value too large to convert on this " +
                       "machine: save it as " + ingot_type_name(type));
    return value;
  });
  for (size_t i = 0, count = to.isFloat ? result.size() : 0; i < count; ++i)
    if (std::isinf(result.at(i)) && !std::isinf(array.at(i)))
      refuseValue(array, array.at(i), type);
  return result;
}

NamedArray quantize(const NamedArray &array, const ingot_tensor_info &tensor) {
  const ElementType &to = elementTable[tensor.type];
  return mapElements(array, tensor.type, [&](Number value) {
    const Number quanta = std::round(float(value) / tensor.scale);
    if (std::isnan(quanta))
      refuseValue(array, value, tensor.type);
    return std::clamp(quanta + tensor.zero_point, to.least, to.greatest);
  });
}

NamedArray dequantize(const NamedArray &array, const ingot_tensor_info &tensor) {
  return mapElements(array, INGOT_FLOAT32, [&](Number value) {
    return double(value - tensor.zero_point) * double(tensor.scale);
  });
}

std::string randomBytes(ingot_type type, size_t count, std::mt19937 &random) {
  const ElementType &element = elementTable[type];
  const size_t size = ingot_type_size(type);
  return makeElements(type, count, [&](size_t) -> Number {
    if (element.isFloat)
      return std::uniform_real_distribution<float>(-1, 1)(random);
    return size > 2
               ? 0
               : std::uniform_int_distribution(int(element.least), int(element.greatest))(random);
  });
}

} // namespace ingot::run
