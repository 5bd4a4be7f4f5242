// Builds the verified ops that stand for one operator of a file.
#pragma once

#include "dialect/ingot/IngotOps.h"

namespace ingot {

using Values = SmallVector<Value>;

/// After the first error it builds nothing, gives null values and reports no more, so an importer
/// only needs to test `failed` before it looks inside a value. To build with an input that the file
/// leaves out is an error.
class OperatorBuilder {
public:
  explicit OperatorBuilder(ImplicitLocOpBuilder &builder) : builder(builder) {}

  bool failed() const { return hasFailed; }
  void fail(const Twine &message);
  /// For an error that has been reported.
  void setFailed() { hasFailed = true; }
  /// Fails unless `holds`. Returns whether all is well.
  bool require(bool holds, const Twine &need);
  /// Fails unless a table of `count` entries may be worked out at compile time. `total` counts
  /// the entries of the whole model.
  bool requireTable(double count, int64_t &total);

  /// Resolves an axis that may count from the end. Gives 0 after an error.
  int64_t axis(int64_t index, int64_t rank);
  /// The elements of an integer tensor that does not depend on the model's inputs. The tensor is
  /// replaced by a constant, so that the caller can spare others the evaluation.
  SmallVector<int64_t> evaluate(Value &tensor, StringRef role);

  /// Element `index` of a tensor of integers, unless it takes another stage of the run to find it.
  std::optional<Extent> knownExtent(Value tensor, int64_t index = 0);
  /// That, or else a new dimension, which a run finds from data: from `least` to at most `limit`.
  Extent extentOf(Value tensor, int64_t index = 0, Extent limit = INT32_MAX, int64_t least = 0);
  /// All the elements of a short tensor, likewise.
  Shape extentsOf(Value tensor, StringRef role, int64_t least = 0);
  /// The shape that a vector asks for, for `size` elements. Where data decides an entry, a run
  /// resolves a -1, and a 0 as the entry of `copied` if that is given.
  Shape resolveShape(Value asked, Extent size, std::optional<Shape> copied = {});
  /// As `require`. With open extents, each run checks it.
  bool require(Claim claim, const Twine &need) {
    return require(assume(claim, builder.getLoc(), need), need);
  }
  bool agree(Extent a, Extent b) { return ingot::agree(a, b, builder.getLoc()); }
  bool agree(ShapeRef a, ShapeRef b) { return ingot::agree(a, b, builder.getLoc()); }

  /// Builds a verified op whose results have these element types and the shapes that it infers.
  template <typename Op, typename... Args>
  Values createMany(ArrayRef<Type> elements, Args &&...args) {
    if (hasFailed)
      return Values(elements.size());
    Op op = Op::create(builder, unshaped(elements), std::forward<Args>(args)...);
    if (llvm::any_of(op->getOperands(), [&](Value operand) { return lacks(operand); })) {
      op->erase();
      return Values(elements.size());
    }
    return finish(op, op.verifyInvariantsImpl());
  }
  template <typename Op, typename... Args>
  Value create(Type element, Args &&...args) {
    return createMany<Op>(element, std::forward<Args>(args)...).front();
  }
  /// For an op that keeps the element type of its first operand.
  template <typename Op, typename... Args>
  Value move(Value input, Args &&...args) {
    return lacks(input) ? Value()
                        : create<Op>(elementOf(input), input, std::forward<Args>(args)...);
  }

  /// A vector, whose elements may be open.
  Value constant(ShapeRef integers, Type element);
  /// A constant with the elements of `storage` that `values` holds.
  template <typename T>
  Value constant(ShapeRef shape, Type storage, ArrayRef<T> values) {
    ArrayRef bytes(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T));
    return create<ConstantOp>(storage, makeElements(tensorType(shape, storage), bytes));
  }
  /// A tensor whose stored values are 0, whatever its zero point.
  Value zeros(ShapeRef shape, Type element);
  /// Reverses the order of elements along axes that may count from the end.
  Value reverse(Value input, ArrayRef<int64_t> axes);
  Value reshape(Value input, ShapeRef shape) { return move<ReshapeOp>(input, shape); }
  Value slice(Value input, int64_t axis, Extent begin, Extent size, int64_t step = 1);
  Value reinterpret(Value input, Type element);
  /// Merges with a transpose that made `input`.
  Value transpose(Value input, ArrayRef<int64_t> order);
  Value moveAxis(Value input, int64_t from, int64_t to);
  Value broadcast(Value input, ShapeRef shape);
  Value concat(ArrayRef<Value> parts, int64_t axis);
  /// The slices of `input` along an axis, which the axes of `indices` replace.
  Value take(Value input, int64_t axis, Value indices, int64_t batchRank = 0);
  /// `count` i32 or i64 numbers, as a vector.
  Value iota(Extent count, Type element, Extent first = 0, int64_t stride = 1);
  /// `body` takes the carried values and an entry of each sequence, and returns the next carried
  /// values, then entries to stack. Gives the last carried values, then the stacks; or nothing
  /// after an error.
  Values scan(Extent steps, ArrayRef<Value> carried, ArrayRef<Value> sequences,
              function_ref<Values(ValueRange)> body);

  /// A tensor of rank 0, from a value in the storage type.
  Value scalar(double value, Type element);
  Value scalar(double value) { return scalar(value, builder.getF32Type()); }
  Value cast(Value input, Type element);
  Value unary(UnaryKind kind, Value input, float alpha = 1);
  Value binary(BinaryKind kind, Value lhs, Value rhs);
  Value add(Value lhs, Value rhs) { return move<AddOp>(lhs, rhs); }
  Value sub(Value lhs, Value rhs) { return move<SubOp>(lhs, rhs); }
  Value mul(Value lhs, Value rhs) { return move<MulOp>(lhs, rhs); }
  Value div(Value lhs, Value rhs) { return binary(BinaryKind::Div, lhs, rhs); }
  Value maximum(Value lhs, Value rhs) { return move<MaximumOp>(lhs, rhs); }
  Value minimum(Value lhs, Value rhs) { return move<MinimumOp>(lhs, rhs); }
  Value compare(Comparison kind, Value lhs, Value rhs);
  Value select(Value condition, Value chosen, Value other);
  Value reduce(Reduction kind, Value input, ArrayRef<int64_t> axes);
  /// A tensor of rank 0 with the element type of `model`.
  Value like(Value model, double value) {
    return lacks(model) ? Value() : scalar(value, elementOf(model));
  }

  bool isIn(const Block &block) const { return builder.getBlock() == &block; }
  /// For types and attributes.
  Builder &attributes() { return builder; }

protected:
  Values finish(Operation *op, LogicalResult invariants);

  ImplicitLocOpBuilder &builder;
  bool hasFailed = false;

private:
  /// Fails if `input` is null. Returns whether anything has failed.
  bool lacks(Value input);
  Value extents(ShapeRef values, RankedTensorType type);
  static SmallVector<Type> unshaped(ArrayRef<Type> elements);
};

} // namespace ingot
