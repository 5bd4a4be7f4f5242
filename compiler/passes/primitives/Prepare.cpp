#include "compiler/passes/primitives/Prepare.h"

#include "dialect/support/Signature.h"

namespace ingot {

func::FuncOp findPrepare(Operation *function) {
  auto module = function->getParentOfType<ModuleOp>();
  return module ? module.lookupSymbol<func::FuncOp>(signature::prepare) : nullptr;
}

/// With the ops that it reads, before `end`.
static Operation *copyBefore(Operation *end, Operation *op) {
  IRMapping copies;
  for (Value operand : op->getOperands()) {
    auto parameter = operand.getDefiningOp<prim::ParameterOp>();
    copies.map(operand, parameter ? end->getOperand(parameter.getSlot())
                                  : copyBefore(end, operand.getDefiningOp())->getResult(0));
  }
  return OpBuilder(end).clone(*op, copies);
}

SmallVector<Value> moveToPrepare(Operation *op, func::FuncOp prepare) {
  Operation *end = &prepare.front().back();
  OpBuilder builder(op);
  SmallVector<Value> slots;
  for (Value result : copyBefore(end, op)->getResults()) {
    slots.push_back(
        prim::ParameterOp::create(builder, op->getLoc(), result.getType(), end->getNumOperands()));
    end->insertOperands(end->getNumOperands(), result);
  }
  prepare.setType(builder.getFunctionType(prepare.getArgumentTypes(), end->getOperandTypes()));
  return slots;
}

} // namespace ingot
