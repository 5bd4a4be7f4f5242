// Arithmetic with operators, for the bodies of primitives and for kernels.
#pragma once

#include "dialect/kernel/KernelOps.h"

#include <concepts>

namespace ingot {

/// A scalar or vector SSA value of f32, i32, i64, index or i1. Each operation on it creates ops at
/// its builder's insertion point. Integers are signed and wrap.
class Expr {
public:
  Expr() = default;
  Expr(ImplicitLocOpBuilder &builder, Value value) : owner(&builder), ssa(value) {}

  Value value() const { return ssa; }
  Type type() const { return ssa.getType(); }
  bool isFloat() const { return elementOf(ssa).isF32(); }
  ImplicitLocOpBuilder &builder() const { return *owner; }

  /// A constant of this value's type.
  Expr constant(double number) const;
  Expr constant(int64_t number) const;
  /// An open extent makes no constant, but the same value throughout a run.
  Expr constant(Extent extent) const;

  /// Creates a folded op whose first operand is this value.
  template <typename Op, typename... Args>
  Expr apply(Args &&...args) const {
    return {*owner, owner->createOrFold<Op>(ssa, std::forward<Args>(args)...)};
  }

private:
  ImplicitLocOpBuilder *owner = nullptr;
  Value ssa;
};

/// An Expr, or a number that takes the type of the Expr beside it.
class Operand {
public:
  Operand(Expr expr) : expr(expr) {}
  Operand(std::integral auto number) : integer(number) {}
  Operand(Extent extent) : integer(extent), isExtent(true) {}
  Operand(std::floating_point auto number) : real(number) {}

  bool isExpr() const { return static_cast<bool>(expr.value()); }
  Expr like(const Operand &other) const;

private:
  Expr expr;
  Extent integer;
  bool isExtent = false;
  std::optional<double> real;
};

Expr operator+(Operand a, Operand b);
Expr operator-(Operand a, Operand b);
Expr operator*(Operand a, Operand b);
/// Integers truncate. The divisor is not 0, nor -1 under the least integer.
Expr operator/(Operand a, Operand b);
Expr operator%(Operand a, Operand b);
Expr operator-(Expr a);

Expr operator&(Operand a, Operand b);
Expr operator|(Operand a, Operand b);
Expr operator^(Operand a, Operand b);
/// Shift counts are from 0 to the width less one.
Expr operator<<(Operand a, Operand b);
Expr operator>>(Operand a, Operand b);
Expr shiftRightUnsigned(Operand a, Operand b);

Expr operator<(Operand a, Operand b);
Expr operator<=(Operand a, Operand b);
Expr operator>(Operand a, Operand b);
Expr operator>=(Operand a, Operand b);
Expr equal(Operand a, Operand b);
Expr notEqual(Operand a, Operand b);
Expr select(Expr condition, Operand a, Operand b);

/// On floats, both return `b` if either operand is NaN.
Expr min(Operand a, Operand b);
Expr max(Operand a, Operand b);
/// NaN stays NaN.
Expr clamp(Expr x, Operand low, Operand high);
Expr abs(Expr x);
Expr combine(kernel::Combiner combiner, Expr a, Expr b);

/// `x + offset`, for a caller that knows that it does not wrap. A later clamp and the opposite
/// offset can then cancel it.
Expr addWithoutWrap(Expr x, int64_t offset);
/// `a * b + c`; floats may be fused.
Expr mulAdd(Operand a, Operand b, Operand c);
Expr q31Mul(Expr a, Operand b, Operand addend = 0);
/// As `q31Mul`, for a mantissa that is not negative.
Expr q31Scale(Expr a, Expr mantissa, Operand addend = 0);
Expr q31MulFloor(Expr a, Operand b, Operand addend = 0);
Expr countLeadingZeros(Expr x);

Expr sqrt(Expr x);
Expr exp(Expr x);
Expr tanh(Expr x);
Expr logistic(Expr x);
Expr floor(Expr x);
Expr roundHalfEven(Expr x);
Expr roundHalfAway(Expr x);

/// Converts between f32, i32 and i64. Floats truncate and must be in range; i64 wraps to i32.
Expr toF32(Expr x);
Expr toI32(Expr x);
Expr toI64(Expr x);
/// Reads an f32's bits as an i32, or the reverse.
Expr bitcast(Expr x);

} // namespace ingot
