#include "compiler/passes/operators/Passes.h"
#include "dialect/ingot/IngotOps.h"

namespace ingot {

LogicalResult roundAsMicro(func::FuncOp model) {
  model.walk([](FullyConnectedOp op) {
    if (op.getRounding() != Rounding::Once)
      return;
    bool hasWideSums =
        op.getBias() ? storageOf(op.getBias()).isInteger(64) : isQuantized(op.getInput(), 16);
    op.setRounding(hasWideSums ? Rounding::Coarse : Rounding::Twice);
  });
  auto check = [](LstmOp op) -> WalkResult {
    if (isFloat(op->getResult(0)))
      return WalkResult::advance();
    return emitError(op.getLoc(),
                     "--rounding=micro cannot give TFLite Micro's results for an integer LSTM");
  };
  return failure(model.walk(check).wasInterrupted());
}

} // namespace ingot
