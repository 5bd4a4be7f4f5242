#include "compiler/import/common/Selections.h"

namespace ingot {

/// A vector of `length` zeros, with `values` written or added at `places`.
static Value spread(OperatorBuilder &b, Extent length, Value places, Value values,
                    bool adds = false) {
  if (b.failed())
    return {};
  return b.move<ScatterOp>(b.zeros(length, elementOf(values)),
                           b.reshape(places, joined(shapeOf(places), 1)), values, adds);
}

Value placesOfTruth(OperatorBuilder &b, Value truths) {
  if (b.failed())
    return {};
  Type i32 = b.attributes().getI32Type();
  Extent length = product(shapeOf(truths));
  truths = b.reshape(truths, length);
  Value ones = b.cast(truths, i32);
  // The others all go to one place past the end.
  Value targets =
      b.select(truths, b.move<CumSumOp>(ones, 0, /*exclusive=*/true), b.constant(length, i32));
  Value places = spread(b, length + 1, targets, b.iota(length, i32));
  return b.slice(places, 0, 0, b.extentOf(b.reduce(Reduction::Sum, ones, 0), 0, length));
}

Value unravel(OperatorBuilder &b, Value places, ShapeRef shape) {
  if (b.failed())
    return {};
  Type i32 = elementOf(places), i64 = b.attributes().getI64Type();
  Extent count = shapeOf(places).front();
  if (shape.empty())
    return b.zeros({0, count}, i64);
  Values rows(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    Value extent = b.constant(greater(shape[axis], 1), i32);
    Value outer = axis == 0 ? Value() : b.div(places, extent);
    rows[axis] =
        b.reshape(b.cast(outer ? b.sub(places, b.mul(outer, extent)) : places, i64), {1, count});
    places = outer;
  }
  return b.concat(rows, 0);
}

UniqueRows::UniqueRows(OperatorBuilder &b, Value matrix, bool isSorted) {
  constexpr int64_t widest = 256;
  if (b.failed() ||
      !b.require(shapeOf(matrix)[1] <= widest, "slices of at most " + Twine(widest) + " elements"))
    return;
  Type i32 = b.attributes().getI32Type();
  Extent length = shapeOf(matrix)[0];
  auto ranked = [&](Value keys) {
    return b.failed() ? Value()
                      : b.createMany<TopKOp>({elementOf(keys), i32}, keys, 0, shapeOf(keys)[0],
                                             /*least=*/true)[1];
  };
  // A stable sort by each column, from the last.
  Value order = b.iota(length, i32);
  for (int64_t column = shapeOf(matrix)[1]; column-- > 0;)
    order = b.take(order, 0,
                   ranked(b.take(b.reshape(b.slice(matrix, 1, column, 1), length), 0, order)));
  Value rows = b.take(matrix, 0, order);
  Value before = b.slice(b.move<PadOp>(rows, Shape{1, 0}, Shape{0, 0}), 0, 0, length);
  Value isFirst = b.binary(
      BinaryKind::Or, b.reduce(Reduction::Max, b.compare(Comparison::NotEqual, rows, before), 1),
      b.compare(Comparison::Equal, b.iota(length, i32), b.scalar(0, i32)));
  Value groups = b.sub(b.move<CumSumOp>(b.cast(isFirst, i32), 0), b.scalar(1, i32));
  numbers = spread(b, length, order, groups);
  firsts = b.take(order, 0, placesOfTruth(b, isFirst));
  if (b.failed())
    return;
  Extent count = shapeOf(firsts)[0];
  if (!isSorted) {
    Value byPlace = ranked(firsts);
    firsts = b.take(firsts, 0, byPlace);
    numbers = b.take(spread(b, count, byPlace, b.iota(count, i32)), 0, numbers);
  }
  counts = spread(b, count, numbers, b.broadcast(b.scalar(1, i32), length), /*adds=*/true);
}

} // namespace ingot
