#include "dialect/prim/Rewrite.h"

#include "dialect/prim/Access.h"

#include "mlir/IR/Iterators.h"

namespace ingot::prim {

SmallVector<Operation *> tensorOps(Operation *parent) {
  SmallVector<Operation *> ops;
  parent->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != parent)
      ops.push_back(op);
    return isa<Computation, AttentionOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return ops;
}

void eraseDeadOps(Operation *parent) {
  parent->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (op == parent || op->getNumResults() == 0 || !op->use_empty() || !wouldOpBeTriviallyDead(op))
      return WalkResult::advance();
    op->erase();
    return WalkResult::skip();
  });
}

Value underlying(Value tensor) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

bool isWeights(Value tensor) {
  Value stored = underlying(tensor);
  if (!isa_and_present<ConstantOp, ParameterOp>(stored.getDefiningOp()))
    return false;
  auto [root, layout] = resolve(tensor);
  return tensor == stored ||
         (!layout.reachesOpenly() && !shapeOf(root).isOpen() && isWeights(root));
}

ConstantOp constantUnder(Value tensor) {
  return isWeights(tensor) ? underlying(tensor).getDefiningOp<ConstantOp>() : nullptr;
}

int64_t weightBytes(Operation *parent) {
  int64_t bytes = 0;
  for (Operation *op : tensorOps(parent))
    bytes += isa<ConstantOp, ParameterOp>(op) ? byteSize(op->getResult(0)).stored() : 0;
  return bytes;
}

SmallVector<OpOperand *> readersOf(Value tensor) {
  SmallVector<OpOperand *> readers;
  for (SmallVector<Value> pending{tensor}; !pending.empty();) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      if (isView(use.getOwner()))
        pending.push_back(use.getOwner()->getResult(0));
      else
        readers.push_back(&use);
    }
  }
  return readers;
}

static bool isMovable(Operation *op) {
  return isView(op) || isa_and_present<ConstantOp, ParameterOp>(op);
}

void placeViews(Operation *parent) {
  DenseSet<Operation *> placed;
  for (Operation *reader : tensorOps(parent)) {
    if (isMovable(reader))
      continue;
    for (Value operand : reader->getOperands()) {
      SmallVector<Operation *> chain;
      for (Operation *op = operand.getDefiningOp(); isMovable(op) && placed.insert(op).second;
           op = isView(op) ? op->getOperand(0).getDefiningOp() : nullptr)
        chain.push_back(op);
      // A view made in a scan, of a tensor from outside, is the same in every step.
      Block *home = underlying(operand).getParentBlock();
      for (Operation *op : llvm::reverse(chain))
        op->moveBefore(home->findAncestorOpInBlock(*reader));
    }
  }
  SmallVector<Operation *> unread = tensorOps(parent);
  llvm::erase_if(unread, [&](Operation *op) { return !isMovable(op) || placed.contains(op); });
  llvm::for_each(unread, std::mem_fn(&Operation::dropAllReferences));
  llvm::for_each(unread, std::mem_fn(&Operation::erase));
}

Computation recreate(OpBuilder &builder, Computation model, ValueRange operands,
                     TypeRange results) {
  OperationState state(model.getLoc(), model->getName(), operands, results);
  state.addAttributes(model->getAttrDictionary().getValue());
  state.addRegion();
  return cast<Computation>(builder.create(state));
}

} // namespace ingot::prim
