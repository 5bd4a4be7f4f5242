#include "compiler/passes/primitives/Passes.h"
#include "dialect/kernel/Exponentials.h"
#include "dialect/kernel/Expr.h"

#include "mlir/IR/Matchers.h"

namespace ingot {
namespace {

/// Adding the float just below a half cannot carry a smaller fraction up to the next integer.
Expr expandRound(Expr x) {
  Expr magnitude = floor(abs(x) + 0x1.fffffep-2);
  return bitcast(bitcast(magnitude) | (bitcast(x) & INT32_MIN));
}

template <typename Op>
void expand(func::FuncOp model, Expr (*expansion)(Expr)) {
  model.walk([&](Op op) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op.replaceAllUsesWith(expansion({builder, op.getOperand()}).value());
    op.erase();
  });
}

/// The logistic function is faster as a whole.
void expandLogistic(arith::DivFOp quotient) {
  auto sum = quotient.getRhs().getDefiningOp<arith::AddFOp>();
  if (!sum || !sum->hasOneUse() || !matchPattern(quotient.getLhs(), m_OneFloat()))
    return;
  bool startsWithOne = matchPattern(sum.getLhs(), m_OneFloat());
  auto power = sum.getOperand(startsWithOne).getDefiningOp<math::ExpOp>();
  if (!power || !power->hasOneUse() || !matchPattern(sum.getOperand(!startsWithOne), m_OneFloat()))
    return;
  ImplicitLocOpBuilder builder(quotient.getLoc(), quotient);
  quotient.replaceAllUsesWith(expandFermi({builder, power.getOperand()}).value());
  for (Operation *op : std::array<Operation *, 3>{quotient, sum, power})
    op->erase();
}

} // namespace

void expandMath(func::FuncOp model) {
  model.walk(expandLogistic);
  expand<math::ExpOp>(model, expandExp);
  expand<math::TanhOp>(model, expandTanh);
  expand<math::RoundOp>(model, expandRound);
}

} // namespace ingot
