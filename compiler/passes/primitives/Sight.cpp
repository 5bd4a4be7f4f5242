#include "compiler/passes/primitives/Sight.h"

#include "dialect/prim/PrimOps.h"

#include "mlir/IR/Matchers.h"

namespace ingot {

std::optional<prim::Layout> compose(const prim::Layout &outer, const prim::Layout &inner) {
  if (!outer.guards.empty() || !inner.guards.empty() || outer.offset.constant != 0)
    return std::nullopt;
  Shape dense = prim::Linear::rowMajor(inner.shape).strides;
  SmallVector<prim::Linear> indices(dense.size(), {0, Shape(outer.rank(), 0)});
  Shape reached(dense.size(), 0);
  for (auto [axis, extent, stride] : llvm::enumerate(outer.shape, outer.offset.strides)) {
    if (stride == 0)
      continue;
    auto takes = [&, extent = extent, stride = stride](size_t along) {
      std::optional<Extent> step =
          dense[along] ? exactQuotient(stride, dense[along]) : std::nullopt;
      return step && !step->isOpen() && *step > 0 &&
             surely(reached[along] + *step * (extent - 1) < inner.shape[along]);
    };
    auto all = llvm::seq(dense.size());
    auto along = llvm::find_if(all, takes);
    if (along == all.end())
      return std::nullopt;
    reached[*along] += (indices[*along].strides[axis] = stride / dense[*along]) * (extent - 1);
  }
  return inner.indexed(outer.shape, indices);
}

std::optional<std::pair<float, Value>> asScaling(Operation *op) {
  auto map = dyn_cast_if_present<prim::MapOp>(op);
  if (!map || map.getNumOperands() != 1 || map.getNumResults() != 1 ||
      !elementOf(map.getResult(0)).isF32())
    return std::nullopt;
  Value value = map.getBody()->back().getOperand(0);
  APFloat factor(1.0F);
  if (auto multiply = value.getDefiningOp<arith::MulFOp>();
      multiply && matchPattern(multiply.getRhs(), m_ConstantFloat(&factor)))
    value = multiply.getLhs();
  if (!isa<BlockArgument>(value) || !factor.isNormal())
    return std::nullopt;
  return std::pair(factor.convertToFloat(), map.getOperand(0));
}

prim::Access lookThrough(prim::Access access, float &factor) {
  for (;;) {
    Operation *op = access.root.getDefiningOp();
    auto scaling = asScaling(op);
    if (!scaling && !prim::isView(op))
      return access;
    prim::Access inner = prim::resolve(scaling ? scaling->second : access.root);
    std::optional<prim::Layout> layout = compose(access.layout, inner.layout);
    if (!layout)
      return access;
    access = {inner.root, *layout};
    factor *= scaling ? scaling->first : 1;
  }
}

} // namespace ingot
