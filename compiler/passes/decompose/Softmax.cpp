#include "compiler/passes/decompose/FixedPoint.h"
#include "compiler/passes/decompose/Math.h"
#include "compiler/passes/decompose/Output.h"
#include "compiler/passes/decompose/Tables.h"

#include <cmath>
#include <numbers>

namespace ingot {
namespace {

using kernel::Combiner;

/// `function` of -scale * d, in Q5.26, for each distance d from a row's greatest 8-bit value. One
/// that is too large for that gives `beyond`.
std::vector<int32_t> byDistance(Decomposer &b, double scale, int32_t beyond,
                                function_ref<Expr(Expr)> function) {
  Multiplier m = Multiplier::nearest(std::ldexp(scale, 26));
  int64_t radius = (int64_t{31} << 26) >> std::max(m.shift, 0);
  return b.tabulate(256, [&](Expr distance) {
    Expr value = function(Rescale::twice(m).apply(-min(distance, radius)));
    return select(distance > radius, beyond, value);
  });
}

/// The exponentials of 8-bit values in Q0.31, then each row's sum of them in Q12.19.
std::pair<Value, Value> exponentials(Decomposer &b, Value x, Value peak, double scale) {
  Type i32 = b.getI32Type();
  std::vector<int32_t> table =
      byDistance(b, scale, 0, [](Expr e) { return FixedPoint(32).expOfNegative(e, 5); });
  Value powers =
      b.map({peak, x}, i32, [&](auto v) { return b.lookup<int32_t>(max(v[0] - v[1], 0), table); });
  Value terms = b.map(powers, i32, [](auto v) { return ((v[0] >> 11) + 1) >> 1; });
  // Each term is at most 2^19.
  Type wide = surely(shapeOf(x).back() < 4096) ? i32 : b.getI64Type();
  return {powers, b.reduce(Combiner::Sum, terms, 1, wide, {}, {}, wide)};
}

/// Writes a sum in Q12.19 as (1 + f) * 2^k, and gives 1 / (1 + f) in Q0.31, then k.
Exprs reciprocal(Expr sum) {
  int width = static_cast<int>(sum.type().getIntOrFloatBitWidth());
  Expr zeros = countLeadingZeros(sum);
  Expr fraction = toI32(shiftRightUnsigned(sum << zeros, width - 32)) & INT32_MAX;
  return {FixedPoint(32).oneOverOnePlus(fraction), (width - 20) - toI32(zeros)};
}

Value quantizedSoftmax(Decomposer &b, SoftmaxOp op, Value x, Value peak) {
  Type i32 = b.getI32Type();
  auto [powers, sum] =
      exponentials(b, x, peak, op.getBeta().convertToFloat() * scaleOf(op.getInput()));
  Values inverse = b.mapMany(sum, {i32, i32}, [&](auto v) {
    Exprs parts = reciprocal(v[0]);
    // All but the last bit of the shift to the result's scale.
    int bits = static_cast<int>(storageOf(op).getIntOrFloatBitWidth());
    return Exprs{parts[0], clamp(parts[1] + (30 - bits), 0, 31)};
  });
  return b.map({powers, b.expand(inverse[0]), b.expand(inverse[1])}, storageOf(op),
               [&](auto v) { return Output(op)(((q31Mul(v[0], v[1]) >> v[2]) + 1) >> 1); });
}

/// Both the exponential, over -10 to 0, and the reciprocal, over 1 to 2, are interpolated in Q0.15.
Value wordSoftmax(Decomposer &b, SoftmaxOp op, Value x, Value peak) {
  constexpr double span = UINT16_MAX;
  InterpolatedTable exponential(function_ref<double(double)>([](double e) { return std::exp(e); }),
                                10 / span, INT16_MAX, 2 / span, 0);
  InterpolatedTable inverse(function_ref<double(double)>([](double f) { return 1 / (1 + f); }),
                            1 / span, INT16_MIN, 2 / span, 0);
  double scale = scaleOf(op.getInput()) * op.getBeta().convertToFloat() / (10 / span);
  auto radius = static_cast<int64_t>(std::min(span, span / scale + 2));
  Value powers = b.map({x, peak}, storageOf(op), [&](auto v) {
    Expr below = rescale(clamp(v[0] - v[1], -radius, 0), std::min(scale, span), {.input = radius});
    return exponential(b, max(below + INT16_MAX, INT16_MIN));
  });
  Type i32 = b.getI32Type();
  Values factors = b.mapMany(b.reduce(Combiner::Sum, powers, 1, i32), {i32, i32}, [&](auto v) {
    Expr sum = max(v[0], 1), zeros = countLeadingZeros(sum);
    Expr fraction = ((((sum << (zeros - 1)) >> 13) + 1) >> 1) - (3 << 15);
    return Exprs{inverse(b, clamp(fraction, INT16_MIN, INT16_MAX)), max(30 - zeros, 0)};
  });
  return b.map({powers, b.expand(factors[0]), b.expand(factors[1])}, storageOf(op),
               [&](auto v) { return Output(op)((((v[0] * v[1]) >> v[2]) + 1) >> 1); });
}

Value decomposeSoftmax(Decomposer &b, SoftmaxOp op) {
  Value x = b.stored(op.getInput());
  Value peak = b.expand(b.reduce(Combiner::Max, x, 1, elementOf(x)));
  if (isQuantized(op.getInput(), 16))
    return wordSoftmax(b, op, x, peak);
  if (!isFloat(op))
    return quantizedSoftmax(b, op, x, peak);
  Type f32 = b.getF32Type();
  float beta = op.getBeta().convertToFloat();
  Value powers = b.map({x, peak}, f32, [&](auto v) { return exp((v[0] - v[1]) * beta); });
  Value inverse = b.reduce(Combiner::Sum, powers, 1, f32, {}, [](auto v) { return 1 / v[0]; });
  return b.map({powers, b.expand(inverse)}, storageOf(op), [](auto v) { return v[0] * v[1]; });
}

Value quantizedLogSoftmax(Decomposer &b, LogSoftmaxOp op, Value x, Value peak) {
  // In Q5.26. The result saturates there.
  constexpr int32_t sixteen = 1 << 30;
  double scale = scaleOf(op.getInput());
  Value logs = b.map(exponentials(b, x, peak, scale).second, b.getI32Type(), [](auto v) {
    // A sum beyond 32 bits is halved until it fits.
    Expr sum = toI64(v[0]), halvings = max(33 - countLeadingZeros(sum), 0);
    Expr fraction = toI64(logOfSum(toI32(sum >> halvings)));
    return toI32(
        min(mulAdd(halvings, std::llround(0x1p26 * std::numbers::ln2), fraction), sixteen - 1));
  });
  std::vector<int32_t> table =
      byDistance(b, scale, -sixteen, [](Expr e) { return max(e, -sixteen); });
  return b.map({peak, x, b.expand(logs)}, storageOf(op), [&](auto v) {
    return Output(op)(roundingShift(b.lookup<int32_t>(max(v[0] - v[1], 0), table) - v[2], 22));
  });
}

Value decomposeLogSoftmax(Decomposer &b, LogSoftmaxOp op) {
  Value x = b.stored(op.getInput());
  Value peak = b.expand(b.reduce(Combiner::Max, x, 1, elementOf(x)));
  if (!isFloat(op))
    return quantizedLogSoftmax(b, op, x, peak);
  Type f32 = b.getF32Type();
  // The peaks' terms of 1 are counted apart, or they would swallow a small log-probability.
  Values terms = b.mapMany({x, peak}, {f32, f32}, [](auto v) {
    Expr below = v[0] - v[1], isPeak = equal(below, 0), power = exp(below);
    return Exprs{select(isPeak, 0, power), select(isPeak, power, 0)};
  });
  Value logs = b.reduce(Combiner::Sum, terms[0], 1, f32, b.reduce(Combiner::Sum, terms[1], 1, f32),
                        [](auto v) { return logOfOnePlus(v[0] + (v[1] - 1)); });
  return b.map({x, peak, b.expand(logs)}, storageOf(op), [](auto v) { return v[0] - v[1] - v[2]; });
}

} // namespace

void addSoftmax(Decompositions &table) {
  table.add(decomposeSoftmax);
  table.add(decomposeLogSoftmax);
}

} // namespace ingot
