#include "codegen/cpu/pack/DepthBlocks.h"

#include "dialect/prim/PrimBuilder.h"

namespace ingot::cpu {

int64_t depthBlockLength(const Target &target, const GemmSize &size) {
  constexpr int64_t leastRows = 24, usualVectors = 4, mostBlocks = 64;
  int64_t groupBytes = std::min(size.columns, usualVectors * target.lanes) * 4;
  if (target.favorsSize || size.rows < leastRows || size.groups * groupBytes < 2 * target.l2Bytes)
    return 0;
  int64_t blocks = std::min(ceilDiv(size.groups * groupBytes, target.l2Bytes / 2), mostBlocks);
  return roundUp(ceilDiv(size.groups, blocks), target.lanes);
}

SmallVector<prim::ContractOp> splitDepth(prim::ContractOp op, int64_t length) {
  prim::PrimBuilder builder(op);
  ShapeRef shape = shapeOf(op.getInit());
  int64_t axis = std::ssize(shape), depth = product(shapeOf(op.getLhs()).drop_front(axis));
  auto block = [&](Value factor, int64_t first) {
    factor = builder.compact(factor, axis);
    Shape kept = joined(shapeOf(factor).take_front(axis), depth);
    int64_t terms = std::min(length, depth - first);
    return builder.broadcast(builder.slice(builder.reshape(factor, kept), axis, first, terms),
                             joined(shape, terms));
  };
  Type sum = elementOf(op.getInit());
  SmallVector<prim::ContractOp> blocks;
  SmallVector<Value> before;
  int64_t first = 0;
  for (; first + length < depth; first += length) {
    before = {builder.contract({block(op.getLhs(), first), block(op.getRhs(), first), 1,
                                builder.scalar(sum, 0), op.getLhsZero(), op.getRhsZero()},
                               sum, before,
                               [](auto x) { return x.size() > 1 ? x[0] + x[1] : x[0]; })};
    blocks.push_back(before.front().getDefiningOp<prim::ContractOp>());
  }
  op.getLhsMutable().assign(block(op.getLhs(), first));
  op.getRhsMutable().assign(block(op.getRhs(), first));
  op.getOperandListMutable().append(before);
  Block &body = *op.getBody();
  builder.setInsertionPointToStart(&body);
  Value total =
      (Expr(builder, body.getArgument(0)) + Expr(builder, body.addArgument(sum, op.getLoc())))
          .value();
  body.getArgument(0).replaceAllUsesExcept(total, total.getDefiningOp());
  blocks.push_back(op);
  return blocks;
}

} // namespace ingot::cpu
