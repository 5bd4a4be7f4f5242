#include "compiler/passes/decompose/Rescale.h"

#include <cmath>

namespace ingot {
namespace {

// Shifting h right by r >= 1 with ties away from zero is (h + 2^(r-1) - (h < 0)) >> r. The sign of
// x serves for that of h, since they differ only where h is 0. `signMask` is -1 where that term is
// wanted, and 0 where r is 0, ties go upward, or negative results are clamped away.

/// Parameters: left shift, mantissa, signMask, r, 2^(r-1).
Expr twiceQuickly(Expr x, ArrayRef<Expr> p) {
  x = x << p[0];
  Expr high = q31Scale(x, p[1], p[4]);
  return (high + ((x >> 31) & p[2])) >> p[3];
}

/// For an h so great that adding 2^(r-1) could wrap: shifts by all but one bit first.
/// Parameters: left shift, mantissa, signMask, r - 1, 1; the last two are 0 where r is.
Expr twiceSafely(Expr x, ArrayRef<Expr> p) {
  x = x << p[0];
  Expr high = q31Scale(x, p[1]);
  return (((high + ((x >> 31) & p[2])) >> p[3]) + p[4]) >> p[4];
}

/// For an x that the left shift would wrap. One more parameter: a limit to its magnitude.
template <Expr (*formula)(Expr, ArrayRef<Expr>)>
Expr limitedFirst(Expr x, ArrayRef<Expr> p) {
  Expr below = min(x, p.back());
  return formula(max(below, -p.back()), p);
}

/// (x * M + 2^(30+r)) >> (31+r). Parameters: M, r, 2^(r-1).
Expr onceUpward(Expr x, ArrayRef<Expr> p) { return q31MulFloor(x, p[0], p[2]) >> p[1]; }

/// Parameters: the 16-bit mantissa, and the shift less one.
Expr coarsely(Expr x, ArrayRef<Expr> p) {
  x = toI64(x);
  x = x * toI64(p[0]);
  return toI32(clamp(((x >> toI64(p[1])) + 1) >> 1, -(1 << 30), 1 << 30));
}

Expr withSignOf(Expr x, Expr magnitude) {
  Expr sign = x >> 31;
  return (magnitude ^ sign) - sign;
}

Expr onceAway(Expr x, ArrayRef<Expr> p) { return withSignOf(x, onceUpward(abs(x), p)); }

/// The product P of |x| and a 53-bit mantissa, in two parts. Rounding P to a double can carry it
/// up to a half, never down from one, and a half has an even mantissa: so adding half a unit in
/// the double's last place has the same effect.
/// Parameters: the mantissa's high bits, its low 31 bits, and the shift less 31.
Expr doubleExactly(Expr x, ArrayRef<Expr> p) {
  Expr magnitude = abs(toI64(x));
  Expr low = magnitude * toI64(p[1]);
  Expr high = magnitude * toI64(p[0]);
  high = high + (low >> 31);
  Expr dropped = max(42 - countLeadingZeros(high), 0);
  Expr halfUnit = (1 << dropped) >> 1;
  high = high + (((low & INT32_MAX) + halfUnit) >> 31);
  Expr rounded = ((high >> (toI64(p[2]) - 1)) + 1) >> 1;
  return withSignOf(x, toI32(min(rounded, 1 << 30)));
}

/// As doubleExactly, with P = top * 2^62 + bottom.
Expr wideDoubleExactly(Expr x, ArrayRef<Expr> p) {
  Expr magnitude = min(abs(x), int64_t{1} << 53), x0 = magnitude & INT32_MAX, x1 = magnitude >> 31;
  Expr m1 = toI64(p[0]), m0 = toI64(p[1]), low = x0 * m0;
  Expr middle = mulAdd(x1, m0, mulAdd(x0, m1, low >> 31));
  Expr top = mulAdd(x1, m1, middle >> 31), bottom = (middle & INT32_MAX) << 31;
  bottom = bottom | (low & INT32_MAX);
  Expr longer = 126 - countLeadingZeros(top), shorter = 64 - countLeadingZeros(bottom);
  Expr dropped = max(select(top > 0, longer, shorter) - 53, 0);
  bottom = bottom + ((1 << dropped) >> 1);
  // All but the last bit of the shift, in two shifts.
  Expr shift = toI64(p[2]) + 30, first = min(shift, 62), raised = min(top, 1 << first);
  raised = raised << (62 - first);
  Expr halves = raised + (bottom >> first);
  halves = halves >> min(shift - first, 63);
  Expr quanta = toI32(min((halves + 1) >> 1, 1 << 30));
  return withSignOf(toI32(x >> 63), quanta);
}

std::array<int32_t, 3> exactParameters(double scale, double least = 0x1p-40) {
  // Beyond these limits every input gives 0, or every input but 0 is clamped.
  int exponent = 0;
  double fraction = std::frexp(std::clamp(scale, least, 0x1p20), &exponent);
  auto mantissa = static_cast<int64_t>(std::ldexp(fraction, 53));
  return {static_cast<int32_t>(mantissa >> 31), static_cast<int32_t>(mantissa & INT32_MAX),
          22 - exponent};
}

/// Parameters with which onceUpward equals rounding in double, for results up to `reach`. Both are
/// rising staircases, so they are equal if they agree on both sides of each rise.
std::optional<std::array<int32_t, 3>> proveOnce(double scale, int64_t reach, int64_t inputBound) {
  Multiplier nearest = Multiplier::nearest(scale);
  int r = -nearest.shift;
  if (r < 1 || r > 30 || nearest.mantissa == 0 || inputBound + (1 << (r - 1)) > INT32_MAX)
    return std::nullopt;
  auto exact = [&](int64_t x) { return std::llround(static_cast<double>(x) * scale); };
  for (int64_t mantissa :
       {nearest.mantissa + 0LL, nearest.mantissa + 1LL, nearest.mantissa - 1LL}) {
    auto agrees = [&](int64_t x) {
      x = std::clamp<int64_t>(x, 0, inputBound);
      return (x * mantissa + (int64_t{1} << (30 + r))) >> (31 + r) == exact(x);
    };
    auto agreesAround = [&](int64_t result) {
      auto x = static_cast<int64_t>((static_cast<double>(result) - 0.5) / scale);
      return agrees(x - 1) && agrees(x) && agrees(x + 1) && agrees(x + 2);
    };
    if (mantissa <= INT32_MAX && llvm::all_of(llvm::seq<int64_t>(1, reach + 1), agreesAround))
      return std::array<int32_t, 3>{static_cast<int32_t>(mantissa), r, 1 << (r - 1)};
  }
  return std::nullopt;
}

} // namespace

Multiplier Multiplier::nearest(double scale) {
  int shift = 0;
  int64_t mantissa = std::llround(std::ldexp(std::frexp(std::min(scale, 0x1p30), &shift), 31));
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    ++shift;
  }
  return shift < -31 ? Multiplier() : Multiplier{static_cast<int32_t>(mantissa), shift};
}

Rescale Rescale::twice(ArrayRef<Multiplier> multipliers, RescaleBounds bounds) {
  return inTwoStages(multipliers, bounds, /*tiesUp=*/bounds.output.min >= 0);
}

Rescale Rescale::twiceTiesUp(ArrayRef<Multiplier> multipliers, RescaleBounds bounds) {
  return inTwoStages(multipliers, bounds, /*tiesUp=*/true);
}

Rescale Rescale::inTwoStages(ArrayRef<Multiplier> multipliers, RescaleBounds bounds, bool tiesUp) {
  int64_t input = std::min<int64_t>(bounds.input, INT32_MAX);
  bool quick = llvm::all_of(multipliers, [&](Multiplier m) {
    return m.shift >= 0 || (input * m.mantissa >> 31) + 1 + (1 << (-m.shift - 1)) <= INT32_MAX;
  });
  // A left shift by 20 takes any input but 0 beyond narrow results, and so does one to 2^30.
  bool limits = IntRange{-(1 << 16), 1 << 16}.contains(bounds.output) &&
                llvm::any_of(multipliers, [&](Multiplier m) {
                  return m.shift > 0 && input > (1 << 30) >> m.shift;
                });
  Rescale rescale(quick ? twiceQuickly : twiceSafely);
  if (limits)
    rescale.formula = quick ? limitedFirst<twiceQuickly> : limitedFirst<twiceSafely>;
  for (Multiplier m : multipliers) {
    int32_t left = std::clamp(m.shift, 0, limits ? 20 : 31), r = std::max(-m.shift, 0);
    int32_t rounds = r > 0 ? 1 : 0;
    SmallVector<int32_t> channel{left, m.mantissa, tiesUp ? 0 : -rounds, quick ? r : r - rounds,
                                 quick ? rounds << (r - rounds) : rounds};
    if (limits)
      channel.push_back(left > 0 ? (1 << 30) >> left : INT32_MAX);
    rescale.addChannel(channel);
  }
  return rescale;
}

Rescale Rescale::coarse(ArrayRef<Multiplier> multipliers) {
  Rescale rescale(coarsely);
  for (Multiplier m : multipliers)
    rescale.addChannel(
        {std::min((m.mantissa >> 15) + 1, UINT16_MAX) >> 1, std::max(14 - m.shift, 0)});
  return rescale;
}

Rescale Rescale::inDouble(ArrayRef<double> scales, RescaleBounds bounds) {
  constexpr int64_t mostQuanta = 1 << 16;
  int64_t reach = std::max(bounds.output.max, -bounds.output.min);
  Rescale proved(bounds.output.min >= 0 ? onceUpward : onceAway), exact(doubleExactly);
  bool holds = reach <= mostQuanta;
  for (double scale : scales) {
    exact.addChannel(exactParameters(scale));
    auto parameters = holds ? proveOnce(scale, reach, bounds.input) : std::nullopt;
    if (parameters)
      proved.addChannel(*parameters);
    holds = parameters.has_value();
  }
  return holds ? proved : exact;
}

Rescale Rescale::wideInDouble(ArrayRef<double> scales) {
  Rescale rescale(wideDoubleExactly);
  for (double scale : scales)
    rescale.addChannel(exactParameters(scale, 0x1p-60));
  return rescale;
}

void Rescale::addChannel(ArrayRef<int32_t> values) {
  parameters.resize(values.size());
  for (auto [parameter, value] : llvm::zip_equal(parameters, values))
    parameter.push_back(value);
}

SmallVector<Value> Rescale::operands(prim::PrimBuilder &builder, ShapeRef shape) const {
  SmallVector<Value> tensors;
  for (ArrayRef<int32_t> values : parameters)
    if (!llvm::all_equal(values))
      tensors.push_back(builder.constant(shape, builder.getI32Type(), values));
  return tensors;
}

Expr Rescale::apply(Expr x, ArrayRef<Expr> varying) const {
  SmallVector<Expr> all;
  ImplicitLocOpBuilder &builder = x.builder();
  auto number = [&](int32_t n) {
    return Expr(builder, arith::ConstantIntOp::create(builder, n, 32));
  };
  for (ArrayRef<int32_t> values : parameters)
    all.push_back(llvm::all_equal(values) ? number(values.front()) : varying.consume_front());
  return formula(x, all);
}

Expr rescale(Expr x, double scale, RescaleBounds bounds) {
  return scale == 1 ? x : Rescale::twice(Multiplier::nearest(scale), bounds).apply(x);
}

} // namespace ingot
