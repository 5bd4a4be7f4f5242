#include "dialect/kernel/Exponentials.h"

#include <numbers>

namespace ingot {

/// e^x = scale * (1 + rest).
struct Exponential {
  Expr scale, rest;
};

/// With x = n ln 2 + r, the scale is 2^(n + bias) and the rest a least-squares fit of e^r - 1. The
/// caller keeps n + bias from -127, which gives a scale of 0, to 127.
static Exponential splitExponential(Expr x, int bias) {
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  const double magic = 0x1.8p23 + 127 + bias;
  constexpr double ln2High = 0x1.62e4p-1, ln2Low = std::numbers::ln2 - ln2High;
  Expr shifted = mulAdd(x, std::numbers::log2e, magic);
  Expr n = shifted - magic;
  Expr r = mulAdd(n, -ln2Low, mulAdd(n, -ln2High, x));
  Expr series = r.constant(0.00139411189);
  for (double coefficient : {0.00836676592, 0.0416663528, 0.166665411, 0.500000005})
    series = mulAdd(series, r, coefficient);
  return {bitcast(bitcast(shifted) << 23), mulAdd(series, r * r, r)};
}

/// Computes half the result, so that 2^128 is never needed. Results below 2^-125 may become 0.
Expr expandExp(Expr x) {
  Exponential half = splitExponential(clamp(x, -87.5, 88.9), -1);
  Expr result = mulAdd(half.scale, half.rest, half.scale);
  return result + result;
}

/// tanh x = m / (m + 2) with m = e^2x - 1, which keeps its precision near 0.
Expr expandTanh(Expr x) {
  Exponential e = splitExponential(clamp(x + x, -20, 20), 0);
  Expr m = mulAdd(e.scale, e.rest, e.scale - 1);
  return m / (m + 2);
}

} // namespace ingot
