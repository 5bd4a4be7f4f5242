// Arrays, and the numbers in them.
#pragma once

#include "ingot/runtime.h"

#include <random>
#include <span>
#include <string>
#include <vector>

namespace ingot::run {

using Shape = std::vector<int64_t>;

/// Holds every value of every element type exactly, but on 32-bit Arm no integer beyond 2^53.
using Number = long double;

struct ElementType {
  ingot_type type;
  /// NumPy's name for it in a file.
  std::string_view code;
  Number (*read)(const char *element);
  /// Rounds to a float type. For any other, the value must be one of the type's own.
  void (*write)(char *element, Number value);
  bool isFloat;
  /// Of an integer type.
  Number least = 0, greatest = 0;
};

/// In the order of `ingot_type`.
std::span<const ElementType> elementTypes();

/// Row-major and little-endian, whatever the file had.
struct NamedArray {
  std::string name;
  ingot_type type;
  Shape shape;
  std::string bytes;

  const ElementType &element() const { return elementTypes()[type]; }
  size_t size() const { return bytes.size() / ingot_type_size(type); }
  Number at(size_t index) const { return element().read(&bytes[index * ingot_type_size(type)]); }
};

inline Shape shapeOf(const ingot_tensor_info &tensor) {
  return {tensor.shape, tensor.shape + tensor.rank};
}

/// As Python prints a tuple.
std::string formatShape(const Shape &shape);
/// With the formulas of open extents.
std::string formatShape(const ingot_tensor_info &tensor);

/// Rounds to a float type, short of overflow. Any other type must hold each value.
NamedArray convert(const NamedArray &array, ingot_type type);

/// To the tensor's type: rounds halves away from zero, as TFLite does, and saturates.
NamedArray quantize(const NamedArray &array, const ingot_tensor_info &tensor);

/// From the tensor's type to float32.
NamedArray dequantize(const NamedArray &array, const ingot_tensor_info &tensor);

/// Floats lie within ±1. Wide integers are zero, because they are often indices.
std::string randomBytes(ingot_type type, size_t count, std::mt19937 &random);

} // namespace ingot::run
