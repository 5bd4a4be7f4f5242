#include "compiler/passes/primitives/Passes.h"
#include "dialect/kernel/Exponentials.h"
#include "dialect/kernel/Expr.h"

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

} // namespace

void expandMath(func::FuncOp model) {
  expand<math::ExpOp>(model, expandExp);
  expand<math::TanhOp>(model, expandTanh);
  expand<math::RoundOp>(model, expandRound);
}

} // namespace ingot
