// A half overflows at 65,504, which the squares in a norm soon pass. ONNX Runtime's CPU kernels
// keep floats between operators, and models have come to depend on that, so the same is done here.
#include "compiler/passes/operators/Passes.h"
#include "compiler/passes/operators/Rewrite.h"

#include "mlir/IR/Verifier.h"

namespace ingot {
namespace {

bool isHalf(Value tensor) { return elementOf(tensor).isF16(); }

bool onlyMovesElements(Operation *op) {
  return isa<ReshapeOp, TransposeOp, SliceOp, PadOp, TileOp, ConcatOp, GatherOp, ScatterOp,
             DynamicSliceOp, UpdateSliceOp, PadWithOp, MirrorPadOp, FramesOp, RequireOp>(op);
}

void castOperand(OpOperand &use, Type element) {
  OpBuilder builder(use.getOwner());
  use.set(CastOp::create(builder, use.getOwner()->getLoc(), withElement(use.get(), element),
                         use.get()));
}

class HalfWidener {
public:
  explicit HalfWidener(MLIRContext *context)
      : f16(Float16Type::get(context)), f32(Float32Type::get(context)) {}

  void visit(Operation *op) {
    auto isWidened = [&](Value operand) { return widened.contains(operand); };
    if (llvm::none_of(op->getOperands(), isWidened) && llvm::none_of(op->getResults(), isHalf))
      return;
    if (!isa<CastOp>(op) && (staysHalf(op) || !widen(op)))
      for (OpOperand &use : op->getOpOperands())
        if (isWidened(use.get()))
          castOperand(use, f16);
  }

private:
  /// Regions and the model keep their types, and weights their size. So does a cache of halves that
  /// takes in a new entry.
  static bool staysHalf(Operation *op) {
    auto isStored = [](Value operand) { return isHalf(operand) && !isKnown(operand); };
    return !isa<Operator>(op) || op->getNumRegions() > 0 ||
           llvm::all_of(op->getOperands(), isKnown) ||
           (onlyMovesElements(op) &&
            (llvm::any_of(op->getOperands(), isStored) ||
             llvm::none_of(op->getOperands(), [](Value x) { return elementOf(x).isF32(); })));
  }

  /// Operands stay halves where the operator takes both types. If it takes no floats at all, it is
  /// left as it was.
  bool widen(Operation *op) {
    SmallVector<Value> operands(op->getOperands());
    auto halves = llvm::filter_to_vector(op->getResults(), isHalf);
    auto retype = [&](Type element) {
      for (Value result : halves)
        result.setType(withElement(result, element));
    };
    ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
    retype(f32);
    for (bool castsWeights : {false, true})
      if (failed(verify(op)))
        for (OpOperand &use : op->getOpOperands())
          if (isHalf(use.get()) && isKnown(use.get()) == castsWeights)
            castOperand(use, f32);
    if (failed(verify(op))) {
      retype(f16);
      op->setOperands(operands);
      return false;
    }
    widened.insert_range(halves);
    return true;
  }

  Type f16, f32;
  DenseSet<Value> widened;
};

} // namespace

void widenHalves(func::FuncOp model) {
  HalfWidener widener(model.getContext());
  model.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) { widener.visit(op); });
}

} // namespace ingot
