#include "codegen/generate/BlockWeights.h"
#include "codegen/generate/Passes.h"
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
      rhs.offset.strides.back() != 1 || terms.back() % wordBytes != 0)
    return false;
  ProductSizes sizes{1, product(shape.drop_back()).typical(), shape.back().typical(),
                     product(terms.drop_front(shape.size())).typical()};
  if (sizes.rows <= mostRows)
    return sizes.depth >= leastDepth && product(terms).typical() > gpu.launchWork;
  return elementOf(op.getLhs()).isInteger(8) && elementOf(op.getRhs()).isInteger(8) && gpu.hasDot &&
         sizes.isGemm({gpu});
}

/// Neighbouring items compute neighbouring columns, so those go last. With few columns they share
/// the depth instead, which should then stay as it is.
void putColumnsLast(prim::ContractOp op, const GpuProfile &gpu) {
  constexpr int64_t leastColumns = 8;
  int64_t columnAxis = rankOf(op.getInit()) - 1;
  Value weights = op.getRhs();
  if (columnAxis < 0 || shapeOf(weights)[columnAxis].typical() < leastColumns ||
      !prim::constantUnder(weights) ||
      llvm::is_contained({0, 1}, prim::resolve(weights).layout.stride(columnAxis)) ||
      prefersDepthLast(op, gpu))
    return;
  prim::PrimBuilder builder(op);
  Value packed = builder.mapTransposed(builder.compact(weights, columnAxis), columnAxis,
                                       elementOf(weights), [](ArrayRef<Expr> w) { return w[0]; });
  op.getRhsMutable().assign(builder.broadcast(packed, shapeOf(weights)));
}

} // namespace
} // namespace ingot::gpu

void ingot::packForGpu(func::FuncOp model, const Target &target, Tuning &) {
  model.walk([&](prim::ContractOp op) { gpu::putColumnsLast(op, *target.gpu); });
  model.walk(packBlocksAlongDepth);
}
