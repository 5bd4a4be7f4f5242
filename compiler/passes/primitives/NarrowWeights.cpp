// Many models were trained in 16 bits and are saved in 32. Where reading the weights is what takes
// the time, storing them in 16 again halves it, and changes no result.
#include "compiler/evaluate/Scalars.h"
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot {
namespace {

template <typename Narrow>
bool holdsExactly(ElementsAttr elements) {
  ElementBytes data(elements);
  return llvm::all_of(llvm::seq(elements.getNumElements()), [&](int64_t i) {
    auto bits = data.at<int32_t>(i);
    return widen(narrow<Narrow>(bits)) == bits;
  });
}

/// Whether a run may use each of a product's weights only a few times.
bool mayHaveFewRows(prim::ContractOp op) {
  constexpr int64_t fewRows = 16;
  prim::Layout weights = prim::resolve(op.getRhs()).layout;
  Extent rows = 1;
  for (int64_t axis : llvm::seq(weights.rank()))
    rows *= weights.variesAlong(axis) ? Extent(1) : weights.shape[axis];
  return maybe(rows <= fewRows);
}

} // namespace

void narrowWeights(func::FuncOp model, NarrowingPolicy policy) {
  constexpr int64_t leastElements = 256;
  int64_t bytes = 0;
  model.walk([&](prim::ConstantOp constant) { bytes += byteSize(constant); });
  if (bytes <= policy.cacheBytes)
    return;

  DenseMap<Value, Value> narrowed;
  auto narrowOperand = [&](OpOperand &operand) {
    prim::ConstantOp constant = prim::constantUnder(operand.get());
    if (!constant || !elementOf(constant).isF32() || product(shapeOf(constant)) < leastElements)
      return;
    prim::PrimBuilder builder(operand.getOwner());
    auto [known, isNew] = narrowed.try_emplace(constant);
    if (isNew) {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointAfter(constant);
      if (holdsExactly<BFloat16>(constant.getValue()))
        known->second = builder.copy(constant, builder.getBF16Type());
      else if (policy.readsHalves && holdsExactly<_Float16>(constant.getValue()))
        known->second = builder.copy(constant, builder.getF16Type());
    }
    if (known->second)
      operand.set(builder.sameViews(operand.get(), constant, known->second));
  };
  for (Operation *op : prim::tensorOps(model)) {
    if (auto contract = dyn_cast<prim::ContractOp>(op);
        contract && (policy.ignoresRows || mayHaveFewRows(contract)))
      narrowOperand(contract.getRhsMutable());
    else if (auto blocks = dyn_cast<prim::BlockContractOp>(op))
      narrowOperand(blocks.getScalesMutable());
    else if (auto gather = dyn_cast<prim::GatherOp>(op))
      narrowOperand(gather.getSourceMutable());
  }
}

} // namespace ingot
