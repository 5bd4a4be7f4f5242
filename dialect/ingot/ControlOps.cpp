#include "dialect/ingot/Checks.h"

namespace ingot {

static LogicalResult expectTypes(Operation *op, StringRef role, TypeRange found, TypeRange types) {
  auto areAlike = [&](Type a, Type b) {
    auto x = dyn_cast<RankedTensorType>(a), y = dyn_cast<RankedTensorType>(b);
    return x && y && x.getElementType() == y.getElementType() &&
           agree(shapeOf(x), shapeOf(y), op->getLoc());
  };
  if (llvm::equal(found, types, areAlike))
    return success();
  return op->emitOpError("needs ") << role << " of types (" << types << "), not (" << found << ")";
}

static LogicalResult expectRegion(Operation *op, Region &region, TypeRange takes, TypeRange gives) {
  Block &block = region.front();
  if (block.empty() || !isa<YieldOp>(block.back()))
    return op->emitOpError("needs a region that ends in 'ingot.yield'");
  if (!llvm::all_of(block.without_terminator(), llvm::IsaPred<Operator>))
    return op->emitOpError("needs a region of operators of this dialect");
  return success(succeeded(expectTypes(op, "arguments", block.getArgumentTypes(), takes)) &&
                 succeeded(expectTypes(op, "yields", block.back().getOperandTypes(), gives)));
}

static Shapes shapesOf(ValueRange tensors) {
  return llvm::map_to_vector<1>(tensors, [](Value tensor) { return Shape(shapeOf(tensor)); });
}

FailureOr<Shapes> IfOp::inferShapes() {
  for (Region &region : (*this)->getRegions())
    if (failed(expectRegion(*this, region, {}, getResultTypes())))
      return failure();
  return shapesOf(getResults());
}

FailureOr<Shapes> WhileOp::inferShapes() {
  if (failed(expectRegion(*this, getRegion(), getCarried().getTypes(), getOperandTypes())) ||
      failed(expectTypes(*this, "results", getResultTypes(), getCarried().getTypes())))
    return failure();
  return shapesOf(getCarried());
}

FailureOr<Shapes> ScanOp::inferShapes() {
  if (getCarried() > std::min(getNumOperands(), getNumResults()))
    return emitOpError("needs an operand and a result for each carried value");
  SmallVector<Type> takes(getOperandTypes()), gives(getResultTypes());
  for (MutableArrayRef<Type> types : {MutableArrayRef(takes), MutableArrayRef(gives)}) {
    for (Type &type : types.drop_front(getCarried())) {
      auto sequence = cast<RankedTensorType>(type);
      if (sequence.getRank() == 0 || !agree(shapeOf(sequence)[0], getSteps(), getLoc()))
        return emitOpError("needs sequences of ") << getSteps() << " entries, not " << type;
      type = tensorType(shapeOf(sequence).drop_front(), sequence.getElementType());
    }
  }
  if (failed(expectTypes(*this, "carried results", ArrayRef(gives).take_front(getCarried()),
                         ArrayRef(takes).take_front(getCarried()))) ||
      failed(expectRegion(*this, getRegion(), takes, gives)))
    return failure();
  return shapesOf(getResults());
}

FailureOr<Shapes> RequireOp::inferShapes() { return shapesOf(getInput()); }

} // namespace ingot
