#include "dialect/kernel/Exponentials.h"

#include <numbers>

namespace ingot {

/// e^x = scale * e^rest.
struct Exponential {
  Expr scale, rest;
};

/// With x = n ln 2 + rest, the scale is 2^(n + bias). The caller keeps n + bias from -127, which
/// gives a scale of 0, to 128, which gives infinity.
static Exponential splitExponential(Expr x, int bias) {
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  const double magic = 0x1.8p23 + 127 + bias;
  constexpr double ln2High = 0x1.62e4p-1, ln2Low = std::numbers::ln2 - ln2High;
  Expr shifted = mulAdd(x, std::numbers::log2e, magic);
  Expr n = shifted - magic;
  Expr rest = mulAdd(n, -ln2Low, mulAdd(n, -ln2High, x));
  return {bitcast(bitcast(shifted) << 23), rest};
}

/// Computes half the result, so that 2^128 is never needed. Results below 2^-125 may become 0. The
/// series is a least-squares fit of e^r - 1.
Expr expandExp(Expr x) {
  auto [scale, r] = splitExponential(clamp(x, -87.5, 88.9), -1);
  Expr series = r.constant(0.00139411189);
  for (double coefficient : {0.00836676592, 0.0416663528, 0.166665411, 0.500000005})
    series = mulAdd(series, r, coefficient);
  Expr square = r * r, half = mulAdd(scale, mulAdd(series, square, r), scale);
  return half + half;
}

/// Pade's e^r = (even + r odd) / (even - r odd) shares the one division, and is within 6e-9.
Expr expandFermi(Expr x) {
  auto [scale, r] = splitExponential(clamp(x, -30, 88.9), 0);
  Expr square = r * r, even = mulAdd(square, 1.0 / 10, 1), odd = mulAdd(square, 1.0 / 120, 0.5);
  Expr above = mulAdd(r, odd, even), below = mulAdd(-r, odd, even);
  return below / mulAdd(scale, above, below);
}

/// x P(x^2) / Q(x^2), a minimax fit up to 8 that is within 4e-7 as floats compute it. It passes 1
/// before 9. A recurrence waits for it, so each polynomial is taken in two halves at once.
Expr expandTanh(Expr x) {
  x = clamp(x, -9, 9);
  Expr z = x * x, zz = z * z;
  auto quartic = [&](std::array<double, 4> c) {
    Expr low = mulAdd(z, c[0], 1), middle = mulAdd(z, c[2], c[1]);
    return mulAdd(mulAdd(zz, c[3], middle), zz, low);
  };
  Expr above = x * quartic({0.134467896, 0.0035743064, 2.19390041e-5, 1.52922772e-8});
  return clamp(above / quartic({0.467801189, 0.0261747778, 0.000341570704, 8.5476232e-7}), -1, 1);
}

} // namespace ingot
