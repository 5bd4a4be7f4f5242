// Multiplies integers by a real scale, rounding exactly as TFLite's reference kernels do.
#pragma once

#include "dialect/prim/PrimBuilder.h"

namespace ingot {

/// `mantissa * 2^(shift - 31)`, with a mantissa that is 0 or at least 2^30.
struct Multiplier {
  int32_t mantissa = 0;
  int shift = 0;

  /// The nearest to `scale`, which is not negative.
  static Multiplier nearest(double scale);
};

/// What the caller knows of a rescaling. Each fact may allow cheaper code.
struct RescaleBounds {
  /// No input is greater in magnitude.
  int64_t input = INT32_MAX;
  /// The result will be clamped to this, so values beyond it need only stay beyond it.
  IntRange output = {INT32_MIN, INT32_MAX};
};

/// Rescales i32 values in a primitive's body, by one scale or by one for each channel.
class Rescale {
public:
  /// A Q31 multiplication with ties upward, then a shift with ties away from zero.
  static Rescale twice(ArrayRef<Multiplier> multipliers, RescaleBounds bounds = {});
  /// As `twice`, with ties upward in the shift too.
  static Rescale twiceTiesUp(ArrayRef<Multiplier> multipliers, RescaleBounds bounds = {});
  /// Rounds the mantissa to 16 bits, then the product once, with ties upward. Takes i64 too.
  static Rescale coarse(ArrayRef<Multiplier> multipliers);
  /// `std::round(x * scale)` in double precision, computed with integers alone.
  static Rescale inDouble(ArrayRef<double> scales, RescaleBounds bounds);
  /// As `inDouble`, for i64 values that a double holds.
  static Rescale wideInDouble(ArrayRef<double> scales);

  /// The parameters that differ between channels, as tensors of `shape`. The body must take these.
  SmallVector<Value> operands(prim::PrimBuilder &builder, ShapeRef shape) const;

  /// `parameters` are the body's arguments for `operands`; with a single scale there are none.
  Expr apply(Expr x, ArrayRef<Expr> parameters = {}) const;

private:
  using Formula = Expr (*)(Expr x, ArrayRef<Expr> parameters);

  explicit Rescale(Formula formula) : formula(formula) {}
  static Rescale inTwoStages(ArrayRef<Multiplier> multipliers, RescaleBounds bounds, bool tiesUp);
  void addChannel(ArrayRef<int32_t> values);

  Formula formula;
  /// Each parameter's value in each channel.
  SmallVector<std::vector<int32_t>> parameters;
};

/// `Rescale::twice` by one scale.
Expr rescale(Expr x, double scale, RescaleBounds bounds);

} // namespace ingot
