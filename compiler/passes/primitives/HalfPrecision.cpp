// Only storage changes: bodies and sums stay in f32.
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot {
namespace {

bool fitsInHalf(prim::ConstantOp constant) {
  constexpr float largestHalf = 65504;
  ElementBytes data(constant.getValue());
  return llvm::all_of(llvm::seq(constant.getValue().getNumElements()),
                      [&](int64_t i) { return std::abs(data.at<float>(i)) <= largestHalf; });
}

void halveFactor(OpOperand &factor) {
  auto constant = prim::underlying(factor.get()).getDefiningOp<prim::ConstantOp>();
  if (!constant || !elementOf(constant).isF32() || !fitsInHalf(constant))
    return;
  prim::PrimBuilder builder(factor.getOwner());
  factor.set(
      builder.sameViews(factor.get(), constant, builder.copy(constant, builder.getF16Type())));
}

/// Interfaces and carried values keep their types, and so do the starts of sums. So do small
/// tensors, which cost nothing and are often statistics that need the range.
bool mayHalve(Value result) {
  constexpr int64_t leastElements = 1024;
  return elementOf(result).isF32() && product(shapeOf(result)).typical() >= leastElements &&
         llvm::all_of(prim::readersOf(result), [](OpOperand *use) {
           auto contract = dyn_cast<prim::ContractOp>(use->getOwner());
           return isa<prim::Computation, prim::AttentionOp>(use->getOwner()) &&
                  !(contract && use == &contract.getInitMutable());
         });
}

void halve(Value tensor) {
  tensor.setType(withElement(tensor, Float16Type::get(tensor.getContext())));
  for (Operation *user : tensor.getUsers())
    if (prim::isView(user))
      halve(user->getResult(0));
}

} // namespace

void halveWeights(func::FuncOp model) {
  for (Operation *op : prim::tensorOps(model))
    if (auto contract = dyn_cast<prim::ContractOp>(op))
      for (OpOperand *factor : {&contract.getLhsMutable(), &contract.getRhsMutable()})
        halveFactor(*factor);
}

void halveActivations(func::FuncOp model) {
  for (Operation *op : prim::tensorOps(model))
    if (isa<prim::Computation, prim::AttentionOp>(op))
      llvm::for_each(llvm::make_filter_range(op->getResults(), mayHalve), halve);
}

} // namespace ingot
