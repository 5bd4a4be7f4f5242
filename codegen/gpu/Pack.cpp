#include "codegen/generate/BlockWeights.h"
#include "codegen/generate/Passes.h"
#include "codegen/generate/Program.h"
#include "codegen/gpu/PackedDot.h"
#include "codegen/gpu/Schedule.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot::gpu {
namespace {

/// Whether a matrix product is faster with its weights along the depth: bytes for a GEMM, which
/// takes four at a time; or a large matrix for a few rows, where neighbouring items share a column.
bool prefersDepthLast(prim::ContractOp op, const GpuProfile &gpu) {
  constexpr int64_t mostRows = 3, leastDepth = 128;
  ShapeRef shape = shapeOf(op.getInit()), terms = shapeOf(op.getRhs());
  prim::Layout lhs = prim::resolve(op.getLhs()).layout, rhs = prim::resolve(op.getRhs()).layout;
  if (lhs.variesAlong(std::ssize(shape) - 1) || lhs.offset.strides.back() != 1 ||
      terms.back() % wordBytes != 0)
    return false;
  ProductSizes sizes{1, product(shape.drop_back()).typical(), shape.back().typical(),
                     product(terms.drop_front(shape.size())).typical()};
  if (sizes.rows <= mostRows)
    return rhs.offset.strides.back() == 1 && sizes.depth >= leastDepth &&
           product(terms).typical() > gpu.launchWork;
  return elementOf(op.getLhs()).isInteger(8) && elementOf(op.getRhs()).isInteger(8) && gpu.hasDot &&
         sizes.isGemm({gpu});
}

/// Neighbouring items compute neighbouring columns, so those go last. With few columns they share
/// the depth instead, which should then stay as it is.
void layOutWeights(prim::ContractOp op, const GpuProfile &gpu) {
  constexpr int64_t leastColumns = 8;
  int64_t columnAxis = rankOf(op.getInit()) - 1;
  Value weights = op.getRhs();
  if (columnAxis < 0 || shapeOf(weights)[columnAxis].typical() < leastColumns ||
      !prim::constantUnder(weights))
    return;
  int64_t innermost = prefersDepthLast(op, gpu) ? rankOf(weights) - 1 : columnAxis;
  if (llvm::is_contained({0, 1}, prim::resolve(weights).layout.stride(innermost)))
    return;
  prim::PrimBuilder builder(op);
  Value packed = builder.mapTransposed(builder.compact(weights, columnAxis), innermost,
                                       elementOf(weights), [](ArrayRef<Expr> w) { return w[0]; });
  op.getRhsMutable().assign(builder.broadcast(packed, shapeOf(weights)));
}

/// Lets a product take halves, unless it has weights that a half cannot hold. A large factor that
/// many tiles read is converted once, and others as they are read.
void roundFactors(prim::ContractOp op, DenseMap<Value, Value> &converted) {
  constexpr int64_t leastElements = 1 << 20, leastReads = 256;
  std::array factors{&op.getLhsMutable(), &op.getRhsMutable()};
  if (!elementOf(op.getInit()).isF32() || llvm::any_of(factors, [](OpOperand *factor) {
        return prim::constantUnder(factor->get()) && !elementOf(factor->get()).isF16();
      }))
    return;
  prim::PrimBuilder builder(op);
  op->setAttr(program::rounded, builder.getUnitAttr());
  for (OpOperand *factor : factors) {
    Value root = prim::underlying(factor->get());
    int64_t elements = product(shapeOf(root)).typical();
    if (!elementOf(root).isF32() || elements < leastElements ||
        product(shapeOf(factor->get())).typical() < leastReads * elements)
      continue;
    Value &halves = converted[root];
    if (!halves || halves.getParentBlock() != op->getBlock())
      halves = builder.copy(root, builder.getF16Type());
    factor->set(builder.sameViews(factor->get(), root, halves));
  }
}

/// With a cache the queries may be a single token, which would leave most of a fragment idle.
void roundAttention(prim::AttentionOp op, bool hasCache) {
  if (std::max(shapeOf(op.getKeys()).back(), shapeOf(op.getValues()).back()) <= mostMmaWidth &&
      (!hasCache || surely(shapeOf(op.getQueries()).end()[-2] > 1)))
    op->setAttr(program::rounded, UnitAttr::get(op.getContext()));
}

} // namespace
} // namespace ingot::gpu

void ingot::packForGpu(func::FuncOp model, const Target &target, Tuning &) {
  model.walk([&](prim::ContractOp op) { gpu::layOutWeights(op, *target.gpu); });
  model.walk(packBlocksAlongDepth);
  if (target.precision != Precision::Fp16 || !target.gpu->hasMma)
    return;
  DenseMap<Value, Value> converted;
  model.walk([&](prim::ContractOp op) { gpu::roundFactors(op, converted); });
  model.walk([&](prim::AttentionOp op) { gpu::roundAttention(op, Interface(model).hasCaches()); });
}
