// Builds graphs of primitives.
#pragma once

#include "dialect/kernel/Expr.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimOps.h"

namespace ingot::prim {

/// Gives a result element from the accumulator, if there is one, and an element of each extra.
using Body = function_ref<Expr(ArrayRef<Expr>)>;
using MultiBody = function_ref<SmallVector<Expr>(ArrayRef<Expr>)>;

/// The sources of a `prim.contract`.
struct Product {
  Value lhs, rhs;
  /// How many trailing axes are summed.
  int64_t depthRank = 1;
  /// Broadcast to the results' shape. Without one, the sum starts from an f32 or i32 zero.
  Value init = {};
  int32_t lhsZero = 0, rhsZero = 0;
};

/// Operands of computations broadcast as in NumPy. Views that change nothing are not created.
class PrimBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Inserts before `op`, with its location.
  explicit PrimBuilder(Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Value constant(ElementsAttr elements);
  template <typename T>
  Value constant(ShapeRef shape, Type element, ArrayRef<T> values) {
    ArrayRef bytes(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T));
    return constant(makeElements(tensorType(shape, element), bytes));
  }
  /// A tensor of rank 0.
  Value scalar(Type element, double value);
  /// The same, of an extent.
  Value extent(Type element, Extent value);
  /// The i32 numbers from 0 to before `count`, followed by `after` axes of extent 1.
  Value counting(Extent count, int64_t after = 0);

  /// The index along one of a view's own axes.
  AffineExpr axis(int64_t position) { return getAffineDimExpr(position); }
  SmallVector<AffineExpr> axes(int64_t count, int64_t first = 0);

  Value reshape(Value source, ShapeRef shape);
  /// `indices` has an entry for each of the source's axes. See scalarAttr for `fill`.
  Value view(Value source, ShapeRef shape, ArrayRef<AffineExpr> indices, TypedAttr fill = {});
  /// Reads through a layout that has no guards.
  Value view(const Access &access);
  Value broadcast(Value source, ShapeRef shape);
  /// Axis i of the result is axis `order[i]` of the source.
  Value transpose(Value source, ArrayRef<int64_t> order);
  Value slice(Value source, int64_t along, Extent begin, Extent extent, int64_t step = 1);
  Value pad(Value source, ShapeRef before, ShapeRef after, TypedAttr fill);
  /// Gives extent 1 to those of the first `count` axes along which `source` does not vary.
  Value compact(Value source, int64_t count);
  /// The views that lead from `source` to `tensor`, applied to `replacement` instead.
  Value sameViews(Value tensor, Value source, Value replacement);
  Value concat(ValueRange parts, int64_t along);

  Value map(ValueRange operands, Type element, Body body);
  SmallVector<Value> mapMany(ValueRange operands, TypeRange elements, MultiBody body);
  /// Converts to another element type that holds the same values.
  Value copy(Value source, Type element);
  /// A map of one operand whose result has the operand's shape, but lies in memory with axis
  /// `innermost` last.
  Value mapTransposed(Value source, int64_t innermost, Type element, Body body);

  /// Combines the last `depthRank` axes. Without a body, the result is the accumulator, whose type
  /// is the source's compute type unless given.
  Value reduce(kernel::Combiner combiner, Value source, int64_t depthRank, Type element,
               ValueRange extras = {}, Body body = {}, Type accumulator = {});
  Value contract(Product product, Type element, ValueRange extras = {}, Body body = {});

  /// See `prim.block_contract`. The result is the accumulator.
  Value blockContract(Value lhs, Value weights, Value scales, bool mayRound);
  /// `result[p] = source[p, index[p]]`, for an i32 index. Fastest if the index does not vary along
  /// its last axis.
  Value gather(Value source, Value index);
  /// `tensor` as it is. The run fails with a bad value unless `isValid` holds for each element of
  /// `tested`. This costs nothing if both are constants.
  Value require(Value tensor, Value tested, function_ref<Expr(Expr)> isValid);

  /// `condition` is a ui8 of rank 0. `body` takes the carried values, and returns the next
  /// condition and the next carried values. Returns the last carried values.
  SmallVector<Value> repeatWhile(Value condition, ValueRange carried,
                                 function_ref<SmallVector<Value>(ValueRange)> body);

  /// `body` takes the carried values and an entry of each sequence, and returns the next carried
  /// values and the entries to stack. A single step is inlined.
  SmallVector<Value> scan(Extent steps, ValueRange carried, ValueRange sequences,
                          function_ref<SmallVector<Value>(ValueRange)> body);

  /// In a body: an entry of `table`, which holds int32_t or float.
  template <typename T>
  Expr lookup(Expr index, ArrayRef<T> table) {
    Type element = std::is_same_v<T, float> ? Type(getF32Type()) : Type(getI32Type());
    auto type = RankedTensorType::get({static_cast<int64_t>(table.size())}, element);
    auto elements = cast<ElementsAttr>(DenseElementsAttr::get(type, table));
    return {*this, LookupOp::create(*this, element, index.value(), elements)};
  }

private:
  SmallVector<Value> broadcastAll(ValueRange operands, ShapeRef shape);
  void addBody(Computation op, Type accumulator, MultiBody body);
  Value addEpilogue(Computation op, Type accumulator, Body body);
};

} // namespace ingot::prim

namespace ingot {

template <std::same_as<Extent> E>
AffineExpr operator+(AffineExpr index, E extent) {
  return index + prim::expressionOf(extent, index.getContext());
}
template <std::same_as<Extent> E>
AffineExpr operator-(AffineExpr index, E extent) {
  return index + -extent;
}
template <std::same_as<Extent> E>
AffineExpr operator*(AffineExpr index, E extent) {
  return index * prim::expressionOf(extent, index.getContext());
}

} // namespace ingot
