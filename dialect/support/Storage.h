// How values lie in memory, and the wider types in which they are computed.
//
// A buffer holds f32, f16, bf16, i8, ui8, i16, i32 or i64. Arithmetic sees only f32, i32 and i64,
// so that all the vectors of a kernel have the same number of lanes. Loads widen and stores narrow.
#pragma once

#include "dialect/support/Support.h"

#include "mlir/IR/BuiltinAttributes.h"

#include <cstring>

namespace ingot {

bool isStorageType(Type type);

/// The type of a loaded element: f32, i32 or i64.
Type computeType(Type storage);

inline int64_t byteWidth(Type storage) { return storage.getIntOrFloatBitWidth() / 8; }

inline Extent byteSize(Value tensor) {
  return product(shapeOf(tensor)) * byteWidth(elementOf(tensor));
}

struct IntRange {
  int64_t min, max;
  bool contains(IntRange other) const { return min <= other.min && other.max <= max; }
  /// The greatest distance of a value from `zero`.
  int64_t farthest(int64_t zero) const { return std::max(max - zero, zero - min); }
};

/// The values that an integer storage type holds.
IntRange rangeOf(Type storage);

/// A scalar of `storage`'s compute type.
TypedAttr scalarAttr(Type storage, double value);

/// The value of an integer that is a constant.
std::optional<int64_t> constantOf(Value integer);

/// Copies `bytes` into an attribute: a resource blob, unless the tensor is short enough to read.
ElementsAttr makeElements(RankedTensorType type, ArrayRef<char> bytes);

/// The dense row-major bytes of an attribute. A splat is expanded.
class ElementBytes {
public:
  explicit ElementBytes(ElementsAttr elements);
  explicit ElementBytes(std::vector<char> bytes) : owned(std::move(bytes)) {}

  ArrayRef<char> bytes() const { return owned.empty() ? borrowed : ArrayRef<char>(owned); }

  template <typename T>
  T at(int64_t index) const {
    T value;
    std::memcpy(&value, bytes().data() + index * sizeof(T), sizeof(T));
    return value;
  }

private:
  ArrayRef<char> borrowed;
  std::vector<char> owned;
};

/// Checks that ElementBytes can read `elements`.
LogicalResult verifyElements(Operation *op, ElementsAttr elements);

} // namespace ingot
