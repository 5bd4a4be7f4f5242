#include "dialect/kernel/Expr.h"

#include "mlir/IR/Matchers.h"

namespace ingot {
namespace {

Expr makeConstant(const Expr &model, TypedAttr scalar) {
  if (auto vector = dyn_cast<VectorType>(model.type()))
    scalar = DenseElementsAttr::get(vector, ArrayRef<Attribute>(scalar));
  return {model.builder(), arith::ConstantOp::create(model.builder(), scalar)};
}

template <typename IntOp, typename FloatOp = IntOp>
Expr binary(const Operand &a, const Operand &b) {
  Expr left = a.like(b);
  Value right = b.like(a).value();
  return left.isFloat() ? left.apply<FloatOp>(right) : left.apply<IntOp>(right);
}

Expr compare(arith::CmpIPredicate onInts, arith::CmpFPredicate onFloats, const Operand &a,
             const Operand &b) {
  Expr left = a.like(b);
  Value right = b.like(a).value();
  ImplicitLocOpBuilder &builder = left.builder();
  if (left.isFloat())
    return {builder, builder.createOrFold<arith::CmpFOp>(onFloats, left.value(), right)};
  return {builder, builder.createOrFold<arith::CmpIOp>(onInts, left.value(), right)};
}

template <typename Op>
Expr convert(const Expr &x, Type element) {
  Type type = kernel::withLanes(element, kernel::laneCount(x.type()));
  return type == x.type() ? x : Expr(x.builder(), x.builder().createOrFold<Op>(type, x.value()));
}

using IntTest = arith::CmpIPredicate;
using FloatTest = arith::CmpFPredicate;

} // namespace

Expr Expr::constant(double number) const {
  assert(isFloat() && "an integer needs an integer constant");
  return makeConstant(*this, owner->getF32FloatAttr(static_cast<float>(number)));
}

Expr Expr::constant(int64_t number) const {
  if (isFloat())
    return constant(static_cast<double>(number));
  Type element = elementOf(ssa);
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return makeConstant(*this, IntegerAttr::get(element, APInt(64, number).sextOrTrunc(width)));
}

Expr Expr::constant(Extent extent) const {
  if (!extent.isOpen())
    return constant(extent.stored());
  Type element = isFloat() ? owner->getI32Type() : elementOf(ssa);
  Expr scalar(*owner, kernel::ExtentOp::create(*owner, element, extent));
  scalar = isFloat() ? toF32(scalar) : scalar;
  return isa<VectorType>(type()) ? Expr(*owner, kernel::SplatOp::create(*owner, type(), scalar.ssa))
                                 : scalar;
}

Expr Operand::like(const Operand &other) const {
  if (isExpr())
    return expr;
  if (isExtent)
    return other.expr.constant(integer);
  return real ? other.expr.constant(*real) : other.expr.constant(integer.stored());
}

Expr operator+(Operand a, Operand b) { return binary<arith::AddIOp, arith::AddFOp>(a, b); }

Expr operator-(Operand a, Operand b) {
  // As sums, offsets merge with their neighbours.
  Expr right = b.like(a);
  APInt offset;
  if (matchPattern(right.value(), m_ConstantInt(&offset)))
    return a + right.constant((-offset).getSExtValue());
  return binary<arith::SubIOp, arith::SubFOp>(a, right);
}

Expr operator*(Operand a, Operand b) { return binary<arith::MulIOp, arith::MulFOp>(a, b); }
Expr operator/(Operand a, Operand b) { return binary<arith::DivSIOp, arith::DivFOp>(a, b); }
Expr operator%(Operand a, Operand b) { return binary<arith::RemSIOp>(a, b); }
Expr operator-(Expr a) { return a.isFloat() ? a.apply<arith::NegFOp>() : 0 - a; }

Expr operator&(Operand a, Operand b) { return binary<arith::AndIOp>(a, b); }
Expr operator|(Operand a, Operand b) { return binary<arith::OrIOp>(a, b); }
Expr operator^(Operand a, Operand b) { return binary<arith::XOrIOp>(a, b); }
Expr operator<<(Operand a, Operand b) { return binary<arith::ShLIOp>(a, b); }
Expr operator>>(Operand a, Operand b) { return binary<arith::ShRSIOp>(a, b); }
Expr shiftRightUnsigned(Operand a, Operand b) { return binary<arith::ShRUIOp>(a, b); }

Expr operator<(Operand a, Operand b) { return compare(IntTest::slt, FloatTest::OLT, a, b); }
Expr operator<=(Operand a, Operand b) { return compare(IntTest::sle, FloatTest::OLE, a, b); }
Expr operator>(Operand a, Operand b) { return compare(IntTest::sgt, FloatTest::OGT, a, b); }
Expr operator>=(Operand a, Operand b) { return compare(IntTest::sge, FloatTest::OGE, a, b); }
Expr equal(Operand a, Operand b) { return compare(IntTest::eq, FloatTest::OEQ, a, b); }
Expr notEqual(Operand a, Operand b) { return compare(IntTest::ne, FloatTest::UNE, a, b); }

Expr select(Expr condition, Operand a, Operand b) {
  Value whenTrue = a.like(b).value();
  return condition.apply<arith::SelectOp>(whenTrue, b.like(a).value());
}

Expr min(Operand a, Operand b) { return binary<arith::MinSIOp, kernel::MinOp>(a, b); }
Expr max(Operand a, Operand b) { return binary<arith::MaxSIOp, kernel::MaxOp>(a, b); }

Expr clamp(Expr x, Operand low, Operand high) {
  return x.isFloat() ? min(high, max(low, x)) : min(max(x, low), high);
}

Expr abs(Expr x) { return x.isFloat() ? x.apply<math::AbsFOp>() : x.apply<math::AbsIOp>(); }

Expr combine(kernel::Combiner combiner, Expr a, Expr b) {
  switch (combiner) {
  case kernel::Combiner::Sum:
    return a + b;
  case kernel::Combiner::Product:
    return a * b;
  case kernel::Combiner::Max:
    return max(b, a);
  case kernel::Combiner::Min:
    return min(b, a);
  }
  llvm_unreachable("unknown combiner");
}

Expr addWithoutWrap(Expr x, int64_t offset) {
  return x.apply<arith::AddIOp>(x.constant(offset).value(), arith::IntegerOverflowFlags::nsw);
}

Expr mulAdd(Operand a, Operand b, Operand c) {
  Expr left = a.like(b);
  Expr right = b.like(a);
  if (!left.isFloat())
    return left * right + c;
  return left.apply<kernel::MulAddOp>(right.value(), c.like(left).value());
}

Expr q31Mul(Expr a, Operand b, Operand addend) {
  Value right = b.like(a).value();
  return a.apply<kernel::Q31MulOp>(right, addend.like(a).value(), false);
}

Expr q31Scale(Expr a, Expr mantissa, Operand addend) {
  return a.apply<kernel::Q31MulOp>(mantissa.value(), addend.like(a).value(), false, true);
}

Expr q31MulFloor(Expr a, Operand b, Operand addend) {
  Value right = b.like(a).value();
  return a.apply<kernel::Q31MulOp>(right, addend.like(a).value(), true);
}

Expr countLeadingZeros(Expr x) { return x.apply<math::CountLeadingZerosOp>(); }

Expr sqrt(Expr x) { return x.apply<math::SqrtOp>(); }
Expr exp(Expr x) { return x.apply<math::ExpOp>(); }
Expr tanh(Expr x) { return x.apply<math::TanhOp>(); }
Expr logistic(Expr x) { return 1 / (1 + exp(-x)); }
Expr floor(Expr x) { return x.apply<math::FloorOp>(); }
Expr roundHalfEven(Expr x) { return x.apply<math::RoundEvenOp>(); }
Expr roundHalfAway(Expr x) { return x.apply<math::RoundOp>(); }

Expr toF32(Expr x) { return convert<arith::SIToFPOp>(x, x.builder().getF32Type()); }

Expr toI32(Expr x) {
  Type i32 = x.builder().getI32Type();
  return x.isFloat() ? convert<arith::FPToSIOp>(x, i32) : convert<arith::TruncIOp>(x, i32);
}

Expr toI64(Expr x) {
  Type i64 = x.builder().getI64Type();
  return x.isFloat() ? convert<arith::FPToSIOp>(x, i64) : convert<arith::ExtSIOp>(x, i64);
}

Expr bitcast(Expr x) {
  Builder &builder = x.builder();
  return convert<arith::BitcastOp>(x, x.isFloat() ? Type(builder.getI32Type())
                                                  : Type(builder.getF32Type()));
}

} // namespace ingot
