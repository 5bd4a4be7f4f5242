// Lists of extents, and the tensor types that hold them.
//
// A type has a `?` for each open extent, and spells its whole shape out as its encoding:
// `tensor<?x?x3xf32, "batch, 2 * n, 3">`. So read a shape with `shapeOf`, not `getShape`.
#pragma once

#include "dialect/support/Extent.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace ingot {

/// Like an extent, it converts from numbers, and to them at the price of refusing open ones.
// NOLINTBEGIN(google-explicit-constructor,bugprone-derived-method-shadowing-base-method)
class ShapeRef : public ArrayRef<Extent> {
public:
  ShapeRef() = default;
  ShapeRef(ArrayRef<Extent> extents) : ArrayRef(extents) {}
  ShapeRef(const SmallVectorImpl<Extent> &extents) : ArrayRef(extents) {}
  ShapeRef(std::initializer_list<Extent> extents) : ArrayRef(extents) {}
  ShapeRef(const Extent &extent) : ArrayRef(extent) {}
  /// Of a temporary, which lasts as long as the call that this is an argument of.
  template <std::integral T>
  ShapeRef(T number, Extent &&room = {}) : ArrayRef(room = number) {}
  template <std::ranges::contiguous_range Numbers>
    requires std::same_as<std::ranges::range_value_t<Numbers>, int64_t>
  ShapeRef(const Numbers &numbers)
      : ArrayRef(reinterpret_cast<const Extent *>(numbers.data()), numbers.size()) {}
  operator ArrayRef<int64_t>() const;

  bool isOpen() const { return llvm::any_of(*this, std::mem_fn(&Extent::isOpen)); }
  /// See `Extent::stored`.
  ArrayRef<int64_t> stored() const { return {reinterpret_cast<const int64_t *>(data()), size()}; }

  ShapeRef take_front(size_t count = 1) const { return ArrayRef::take_front(count); }
  ShapeRef take_back(size_t count = 1) const { return ArrayRef::take_back(count); }
  ShapeRef drop_front(size_t count = 1) const { return ArrayRef::drop_front(count); }
  ShapeRef drop_back(size_t count = 1) const { return ArrayRef::drop_back(count); }
  ShapeRef slice(size_t first, size_t count) const { return ArrayRef::slice(first, count); }
};

class Shape : public SmallVector<Extent, 6> {
public:
  Shape() = default;
  explicit Shape(size_t count, Extent extent = 0) : SmallVector(count, extent) {}
  Shape(std::initializer_list<Extent> extents) : SmallVector(extents) {}
  template <typename Iterator>
    requires(!std::convertible_to<Iterator, Extent>)
  Shape(const Iterator &begin, const Iterator &end) : SmallVector(begin, end) {}
  template <std::ranges::contiguous_range Numbers>
  Shape(const Numbers &numbers) : SmallVector(numbers.begin(), numbers.end()) {}
  operator ArrayRef<int64_t>() const { return ShapeRef(*this); }

  bool isOpen() const { return ShapeRef(*this).isOpen(); }
};
// NOLINTEND(google-explicit-constructor,bugprone-derived-method-shadowing-base-method)

template <typename A, typename B>
  requires((std::same_as<A, Shape> || std::same_as<A, ShapeRef>) &&
           std::ranges::contiguous_range<B>)
bool operator==(const A &a, const B &b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

inline Extent product(ShapeRef extents) {
  Extent total = 1;
  for (Extent extent : extents)
    total *= extent;
  return total;
}

/// For cost models.
inline SmallVector<int64_t> typicalOf(ShapeRef shape) {
  return llvm::map_to_vector(shape, std::mem_fn(&Extent::typical));
}

inline Shape joined(ShapeRef front, ShapeRef back) {
  Shape shape(front);
  llvm::append_range(shape, back);
  return shape;
}

/// Whether the shapes have one rank, and `agree` along each axis.
bool agree(ShapeRef a, ShapeRef b, Location where);
/// The shape that both broadcast to, if there is one. An open extent is never stretched: it must
/// agree with the other, unless that is 1.
std::optional<Shape> broadcastShape(ShapeRef a, ShapeRef b, Location where);
/// For diagnostics: "[batch, 2, 3]".
std::string describe(ShapeRef shape);

RankedTensorType tensorType(ShapeRef shape, Type element);
/// Whether a type is one that `tensorType` gives.
bool isShaped(Type type);
ShapeRef shapeOf(RankedTensorType type);

/// For ops' assembly formats: `[2, "n + 1"]`, and one such entry.
ParseResult parseExtents(OpAsmParser &parser, DenseI64ArrayAttr &extents);
void printExtents(OpAsmPrinter &printer, Operation *, DenseI64ArrayAttr extents);
ParseResult parseOneExtent(OpAsmParser &parser, IntegerAttr &extent);
void printOneExtent(OpAsmPrinter &printer, Operation *, IntegerAttr extent);

} // namespace ingot
