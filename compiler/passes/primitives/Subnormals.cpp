// Kernels keep subnormal floats, and on many CPUs an operation on one takes a hundred cycles. That
// matters only where they would be met in every run, so they are made zero in two places.
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Signature.h"

#include <cfloat>

namespace ingot {
namespace {

Expr flushed(Expr x) { return select(abs(x) < FLT_MIN, 0, x); }

/// Weight decay leaves subnormal weights in dead channels. They count for nothing beside others
/// that are 2^64 times as large.
bool hasNegligibleWeights(prim::ConstantOp constant) {
  ElementBytes data(constant.getValue());
  float greatest = 0;
  bool hasSubnormal = false;
  for (int64_t i : llvm::seq(constant.getValue().getNumElements())) {
    float magnitude = std::abs(data.at<float>(i));
    greatest = std::max(greatest, magnitude);
    hasSubnormal |= magnitude > 0 && magnitude < FLT_MIN;
  }
  return hasSubnormal && greatest >= FLT_MIN * 0x1p64F;
}

void flushWeights(OpOperand &factor, DenseMap<Attribute, bool> &verdicts) {
  auto constant = prim::underlying(factor.get()).getDefiningOp<prim::ConstantOp>();
  if (!constant || !elementOf(constant).isF32())
    return;
  auto [verdict, isNew] = verdicts.try_emplace(constant.getValue());
  if (isNew)
    verdict->second = hasNegligibleWeights(constant);
  if (!verdict->second)
    return;
  prim::PrimBuilder builder(factor.getOwner());
  Value kept = builder.map({constant}, elementOf(constant), [](auto x) { return flushed(x[0]); });
  factor.set(builder.sameViews(factor.get(), constant, kept));
}

/// A value that is multiplied in each step decays in silence, and rounding then holds it at the
/// least subnormal for ever.
void flushDecay(BlockArgument old, Value next) {
  auto result = dyn_cast<OpResult>(prim::underlying(next));
  auto op = result ? dyn_cast<prim::Computation>(result.getOwner()) : nullptr;
  if (!op || !elementOf(result).isF32() ||
      !llvm::is_contained(llvm::map_range(op->getOperands(), prim::underlying), old) ||
      !(isa<prim::ContractOp>(op) ||
        llvm::any_of(op.body(), llvm::IsaPred<arith::MulFOp, kernel::MulAddOp>)))
    return;
  Operation *yield = op.body().getTerminator();
  prim::PrimBuilder builder(yield);
  OpOperand &value = yield->getOpOperand(result.getResultNumber());
  value.set(flushed({builder, value.get()}).value());
}

} // namespace

void flushSubnormals(func::FuncOp model) {
  DenseMap<Attribute, bool> verdicts;
  for (Operation *op : prim::tensorOps(model)) {
    if (auto contract = dyn_cast<prim::ContractOp>(op))
      for (OpOperand *factor : {&contract.getLhsMutable(), &contract.getRhsMutable()})
        flushWeights(*factor, verdicts);
    if (auto scan = dyn_cast<prim::ScanOp>(op))
      for (size_t i : llvm::seq<size_t>(scan.getCarried()))
        flushDecay(scan.getBody()->getArgument(i), scan.getBody()->back().getOperand(i));
  }
  // States come last, on both sides.
  Operation &end = model.front().back();
  for (BlockArgument old : model.getArguments())
    if (model.getArgAttr(old.getArgNumber(), signature::state))
      flushDecay(
          old, end.getOperand(end.getNumOperands() - model.getNumArguments() + old.getArgNumber()));
}

} // namespace ingot
