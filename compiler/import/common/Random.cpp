#include "compiler/import/common/Random.h"

#include "dialect/support/Signature.h"

#include <numbers>

namespace ingot {

/// Each round mixes the high bits into the low ones, and multiplies by an odd number.
static Value scramble(OperatorBuilder &b, Value x, ArrayRef<int64_t> factors) {
  if (b.failed())
    return {};
  Type type = elementOf(x);
  int64_t half = type.getIntOrFloatBitWidth() / 2;
  auto number = [&](int64_t n) { return b.reshape(b.constant(n, type), {}); };
  auto folded = [&](Value y) {
    Value high = b.binary(BinaryKind::ShiftRight, y, number(half));
    return b.binary(BinaryKind::BitXor, y,
                    b.binary(BinaryKind::BitAnd, high, number((int64_t{1} << half) - 1)));
  };
  for (int64_t factor : factors)
    x = b.mul(folded(x), number(factor));
  return folded(x);
}

Value RandomSource::uniform(OperatorBuilder &b, ShapeRef shape, int64_t seed) {
  Type i32 = b.attributes().getI32Type(), i64 = b.attributes().getI64Type();
  // Every iteration would draw the same numbers.
  if (!b.require(b.isIn(body), "to stand outside any loop or branch, as it draws random numbers"))
    return {};
  if (!state) {
    auto start = OpBuilder::atBlockBegin(&body);
    state = UnrealizedConversionCastOp::create(start, start.getUnknownLoc(), tensorType(2, i64),
                                               ValueRange());
  }
  auto wide = [&](Value x) {
    return scramble(b, x, {0x6a09'e667'f3bc'c909, 0x3c6e'f372'fe94'f82b});
  };
  auto narrow = [&](Value x) { return scramble(b, x, {0x510e'527f, 0x1f83'd9ab}); };
  Value key = wide(b.add(b.slice(state->getResult(0), 0, 0, 1), b.constant(seed, i64)));
  key = wide(
      b.add(wide(b.add(key, b.slice(state->getResult(0), 0, 1, 1))), b.constant(++draws, i64)));
  Value bits = narrow(b.binary(BinaryKind::BitXor, b.iota(product(shape), i32), b.cast(key, i32)));
  bits = narrow(b.add(bits, b.cast(wide(key), i32)));
  Value whole = b.binary(BinaryKind::BitAnd, bits, b.scalar((1 << 23) - 1, i32));
  return b.reshape(
      b.mul(b.add(b.cast(whole, b.attributes().getF32Type()), b.scalar(0.5)), b.scalar(0x1p-23)),
      shape);
}

// Box and Muller's transform.
Value RandomSource::normal(OperatorBuilder &b, ShapeRef shape, int64_t seed) {
  Value radius = b.unary(UnaryKind::Sqrt,
                         b.mul(b.unary(UnaryKind::Log, uniform(b, shape, seed)), b.scalar(-2)));
  Value angle = b.mul(uniform(b, shape, seed), b.scalar(2 * std::numbers::pi));
  return b.mul(radius, b.unary(UnaryKind::Cos, angle));
}

// A sample is how many of the running totals a random share of the whole has reached.
Value RandomSource::categorical(OperatorBuilder &b, Value logits, Extent samples, int64_t seed) {
  if (b.failed() || !b.require(rankOf(logits) == 2, "a matrix"))
    return {};
  Type i32 = b.attributes().getI32Type();
  Extent rows = shapeOf(logits)[0], last = shapeOf(logits)[1] - 1;
  Value totals = b.reshape(b.move<CumSumOp>(b.move<SoftmaxOp>(logits), 1), {rows, 1, last + 1});
  Value shares = b.mul(uniform(b, {rows, samples, 1}, seed), b.slice(totals, 2, last, 1));
  Value reached = b.compare(Comparison::LessEqual, b.slice(totals, 2, 0, last), shares);
  return b.reduce(Reduction::Sum, b.cast(reached, i32), 2);
}

void RandomSource::addState(ModelBuilder &model) {
  if (!state)
    return;
  Value now = body.addArgument(state->getResult(0).getType(), state->getLoc());
  state->getResult(0).replaceAllUsesWith(now);
  state->erase();
  auto end = ImplicitLocOpBuilder::atBlockEnd(now.getLoc(), &body);
  OperatorBuilder b(end);
  model.addState(signature::random, b.add(now, b.constant({0, 1}, elementOf(now))), {});
}

} // namespace ingot
