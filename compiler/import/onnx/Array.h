// Tensors with NumPy's operators, in which composite operators are written.
#pragma once

#include "compiler/import/onnx/Node.h"

namespace ingot::onnx {

/// Each operation builds ops of the ingot dialect. Axes may count from the end. After the node's
/// first error every result is a null array, which has rank 0 and is safe to go on with.
///
/// An array with a `wide` format holds the bits of doubles or of uint64. All operations on it but
/// `logistic`, `tanh` and `matmul` compute with the numbers that those stand for.
class Array {
public:
  Array(Node &node, Value value, const Format *wide = nullptr)
      : owner(&node), value(value), format(wide && wide->isWide() ? wide : nullptr) {}

  // NOLINTNEXTLINE(google-explicit-constructor): an array goes wherever a value does.
  operator Value() const { return value; }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator Binding() const { return {value, format}; }
  explicit operator bool() const { return static_cast<bool>(value); }
  Node &node() const { return *owner; }

  Shape shape() const { return value ? Shape(shapeOf(value)) : Shape(); }
  int64_t rank() const { return value ? rankOf(value) : 0; }
  Extent size() const { return product(shape()); }
  /// Resolves an axis.
  int64_t axis(int64_t index) const { return owner->axis(index, rank()); }
  /// Gives 1 after an error.
  Extent extent(int64_t index) const;
  Type element() const { return value ? elementOf(value) : owner->builder.getF32Type(); }
  const Format *wide() const { return format; }
  bool isDouble() const { return format && format->isDouble(); }
  bool isFloat() const { return isa<FloatType>(element()) || isDouble(); }
  bool isBool() const { return element().isInteger(1); }

  /// A number of this element type.
  Array constant(double number) const;
  Array constant(Extent extent) const;
  Array cast(Type type) const;
  Array castLike(const Array &other) const;
  /// The integers that carry a wide format.
  Array bits() const { return {*owner, value}; }
  /// In the type that arithmetic uses, so that the terms of a formula are not rounded.
  Array widened() const;
  /// As `widened`, for a formula that only floats have.
  Array real() const;

  Array reshape(ShapeRef to) const { return with(owner->reshape(value, to)); }
  /// Replaces `count` axes from `first` by others that hold as many elements.
  Array regroup(int64_t first, int64_t count, ShapeRef extents) const;
  Array unsqueeze(int64_t index) const { return regroup(owner->axis(index, rank() + 1), 0, 1); }
  Array transpose(ArrayRef<int64_t> order) const { return with(owner->transpose(value, order)); }
  Array moveAxis(int64_t from, int64_t to) const { return with(owner->moveAxis(value, from, to)); }
  Array broadcast(ShapeRef to) const { return with(owner->broadcast(value, to)); }
  /// Repeats each entry of an axis.
  Array repeat(int64_t along, Extent times) const;
  Array slice(int64_t along, Extent begin, Extent count, int64_t step = 1) const;
  /// One entry of an axis, without that axis.
  Array at(int64_t along, Extent index) const;
  Array reverse(int64_t along) const { return with(owner->reverse(value, along)); }
  Array pad(int64_t along, Extent before, Extent after, double fill = 0) const;
  Array frames(int64_t along, int64_t length, int64_t step) const;
  /// Replaces an axis by the axes of `indices`, which are not negative.
  Array take(int64_t along, const Array &indices) const;
  /// Each element of `indices` replaces its own position along one axis.
  Array takeAlong(int64_t along, const Array &indices) const;
  /// As `take`, for known indices. A few evenly spaced runs become views.
  Array pick(int64_t along, ArrayRef<int64_t> indices) const;

  Array apply(UnaryKind kind, float alpha = 1) const;
  Array logistic() const { return with(owner->move<LogisticOp>(value)); }
  Array tanh() const { return with(owner->move<TanhOp>(value)); }
  /// NaN stays NaN.
  Array clamp(double least, double greatest) const;

  /// The axes that are reduced stay, with an extent of 1.
  Array reduce(Reduction kind, ArrayRef<int64_t> axes) const;
  Array sum(ArrayRef<int64_t> axes) const { return reduce(Reduction::Sum, axes); }
  Array mean(ArrayRef<int64_t> axes) const;
  /// Along the last axis.
  Array softmax() const;
  Array logSoftmax() const;

  /// This array, but the run fails unless all of `condition` holds.
  Array checked(const Array &condition) const;

  /// Another array of the same node, and of the same wide format if it is of i64.
  Array with(Value other) const {
    return {*owner, other, other && elementOf(other).isInteger(64) ? format : nullptr};
  }

private:
  Node *owner;
  Value value;
  const Format *format;
};

using Arrays = SmallVector<Array>;

/// An Array, or a number that takes the element type of the Array beside it.
class Term {
public:
  Term(const Array &array) : array(array) {}
  Term(double number) : number(number) {}
  Term(Extent extent) : extent(extent) {}
  Array like(const Term &other) const {
    return array ? *array : extent ? other.array->constant(*extent) : other.array->constant(number);
  }

private:
  std::optional<Array> array;
  std::optional<Extent> extent;
  double number = 0;
};

// The operands have one element type, and broadcast. Integers wrap.
Array operator+(const Term &a, const Term &b);
Array operator-(const Term &a, const Term &b);
Array operator*(const Term &a, const Term &b);
Array operator/(const Term &a, const Term &b);
Array combine(BinaryKind kind, const Term &a, const Term &b);
/// NaN wins.
Array maximum(const Term &a, const Term &b);
Array minimum(const Term &a, const Term &b);
Array compare(Comparison kind, const Term &a, const Term &b);
inline Array equal(const Term &a, const Term &b) { return compare(Comparison::Equal, a, b); }
inline Array operator<(const Term &a, const Term &b) { return compare(Comparison::Less, a, b); }
inline Array operator<=(const Term &a, const Term &b) {
  return compare(Comparison::LessEqual, a, b);
}
inline Array operator&(const Array &a, const Array &b) {
  return combine(a.isBool() ? BinaryKind::And : BinaryKind::BitAnd, a, b);
}
inline Array operator|(const Array &a, const Array &b) {
  return combine(a.isBool() ? BinaryKind::Or : BinaryKind::BitOr, a, b);
}
inline Array operator~(const Array &x) { return x.apply(UnaryKind::Not); }
Array where(const Array &condition, const Term &chosen, const Term &other);

/// `parts` is not empty.
Array concat(ArrayRef<Array> parts, int64_t along);
/// Joins along a new axis.
Array stack(ArrayRef<Array> parts, int64_t along);
Arrays split(const Array &x, int64_t axis, ShapeRef sizes);
/// `count` sizes that add up to `extent`, of which only the last may differ from `size`.
Shape evenSizes(Extent extent, Extent size, int64_t count);
Arrays arraysOf(Node &node, ArrayRef<Value> values);
/// Multiplies the matrices in the last two axes.
Array matmul(const Array &a, const Array &b);

/// The `count` greatest or least entries along an axis, and their i64 indices.
std::pair<Array, Array> top(const Array &x, int64_t axis, Extent count, bool least);

inline Array operand(Node &node, size_t i = 0) { return {node, node.input(i), node.wideFormat(i)}; }
/// An i64 of rank 0.
inline Array integer(Node &node, Extent number) {
  return {node, node.reshape(node.constant(number, node.builder.getI64Type()), {})};
}
/// The i32 numbers from 0 to before `count`.
Array counting(Node &node, Extent count);
Array floats(Node &node, ShapeRef shape, ArrayRef<float> values);

/// Resolves axes, none of which may be named twice.
Shape resolveAxes(Node &node, ArrayRef<int64_t> axes, int64_t rank);
/// Fails unless each number is from `least` to INT32_MAX, so that sums and products of two fit.
bool requireSizes(Node &node, ShapeRef numbers, StringRef role, int64_t least = 0);
/// Fails unless a table of `count` entries is small enough to work out at compile time.
bool requireTable(Node &node, double count);

} // namespace ingot::onnx
