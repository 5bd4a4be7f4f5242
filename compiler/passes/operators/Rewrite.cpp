#include "compiler/passes/operators/Rewrite.h"

#include "compiler/passes/decompose/Decompose.h"
#include "compiler/passes/operators/Passes.h"

namespace ingot {
namespace {

/// Erases those of `ops` that nothing uses, and then their sources likewise.
void eraseUnused(ArrayRef<Operation *> ops) {
  for (SetVector<Operation *> pending(llvm::from_range, ops); !pending.empty();) {
    Operation *op = pending.pop_back_val();
    if (!isa<Operator>(op) || !op->use_empty() || op->getNumRegions() > 0)
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        pending.insert(source);
    op->erase();
  }
}

LogicalResult rewrite(Operation *op, ArrayRef<Rule> rules) {
  Operation *previous = op->getPrevNode();
  ImplicitLocOpBuilder place(op->getLoc(), op);
  Rewriter builder(place);
  for (Rule rule : rules) {
    Value replacement = rule(builder, op);
    if (builder.failed())
      return failure();
    if (replacement) {
      op->getResult(0).replaceAllUsesWith(replacement);
      break;
    }
  }
  SmallVector<Operation *> touched;
  for (Operation *made = op; made != previous; made = made->getPrevNode())
    touched.push_back(made);
  eraseUnused(touched);
  return success();
}

} // namespace

LogicalResult rewriteOperators(Operation *function, ArrayRef<Rule> rules) {
  // Only the op in hand and those before it are ever erased.
  SmallVector<Operation *> ops;
  function->walk([&](Operator op) {
    if (op->getNumResults() == 1 && op->getNumRegions() == 0)
      ops.push_back(op);
  });
  return success(llvm::all_of(ops, [&](Operation *op) { return succeeded(rewrite(op, rules)); }));
}

bool isKnown(Value tensor) {
  constexpr size_t mostSources = 64;
  SetVector<Value> sources;
  sources.insert(tensor);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op || op->getNumRegions() > 0 || i == mostSources || isa<ExtentsOp>(op) ||
        shapeOf(sources[i]).isOpen())
      return false;
    sources.insert_range(op->getOperands());
  }
  return true;
}

std::optional<float> knownNumber(Value tensor) {
  if (!elementOf(tensor).isF32() || product(shapeOf(tensor)) != 1 || !isKnown(tensor))
    return std::nullopt;
  ElementsAttr elements = evaluateOperators(tensor);
  return elements ? std::optional(ElementBytes(elements).at<float>(0)) : std::nullopt;
}

Operation *Rewriter::copy(Operation *op, ValueRange operands, Type result) {
  Operation *copy = builder.clone(*op);
  copy->setLoc(builder.getFusedLoc({op->getLoc(), builder.getLoc()}));
  // After an error some are null, and the copy is not used.
  if (!hasFailed)
    copy->setOperands(operands);
  copy->getResult(0).setType(result);
  return copy;
}

LogicalResult simplifyOperators(func::FuncOp model) {
  return rewriteOperators(model, {foldIntoWeights, lookUpOneHot, simplifyQuantize, recognizeGelu,
                                  recognizeNorm, recognizeSoftmax});
}

} // namespace ingot
