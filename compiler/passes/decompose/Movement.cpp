#include "compiler/passes/decompose/Decomposer.h"

namespace ingot {
namespace {

Value decomposeConstant(Decomposer &b, ConstantOp op) { return b.constant(op.getValue()); }

Value decomposeParameter(Decomposer &b, ParameterOp op) {
  return prim::ParameterOp::create(b, op.getType(), op.getSlot());
}

Value decomposeReshape(Decomposer &b, ReshapeOp op) {
  return b.reshape(b.stored(op.getInput()), op.getShape());
}

Value decomposeTranspose(Decomposer &b, TransposeOp op) {
  return b.transpose(b.stored(op.getInput()), op.getOrder());
}

Value decomposeSlice(Decomposer &b, SliceOp op) {
  SmallVector<AffineExpr> indices = b.axes(rankOf(op));
  for (auto [index, begin, step] : llvm::zip_equal(indices, op.getBegin(), op.getSteps()))
    index = index * step + begin;
  return b.view(b.stored(op.getInput()), op.getSizes(), indices);
}

Value decomposePad(Decomposer &b, PadOp op) {
  return b.pad(b.stored(op.getInput()), op.getBefore(), op.getAfter(),
               scalarAttr(storageOf(op), zeroOf(op)));
}

/// Each axis gains one before it, along which nothing varies; the reshape merges the pairs.
Value decomposeTile(Decomposer &b, TileOp op) {
  Shape shape;
  SmallVector<AffineExpr> indices;
  for (auto [extent, multiple] : llvm::zip_equal(shapeOf(op.getInput()), op.getMultiples())) {
    if (multiple != 1)
      shape.push_back(multiple);
    indices.push_back(b.axis(std::ssize(shape)));
    shape.push_back(extent);
  }
  return b.reshape(b.view(b.stored(op.getInput()), shape, indices), shapeOf(op));
}

Value requantizePart(Decomposer &b, Value part, Value result) {
  if (elementOf(part) == elementOf(result))
    return b.stored(part);
  float scale = static_cast<float>(scaleOf(part)) * (1 / static_cast<float>(scaleOf(result)));
  float offset = static_cast<float>(-zeroOf(part)) * scale;
  IntRange range = rangeOf(storageOf(result));
  return b.map(b.stored(part), storageOf(result), [&](auto x) {
    Expr stored = roundHalfAway(toF32(x[0]) * scale + offset) + zeroOf(result);
    return toI32(min(max(stored, range.min), range.max));
  });
}

Value decomposeConcat(Decomposer &b, ConcatOp op) {
  Values parts;
  for (Value part : op.getParts())
    if (shapeOf(part)[op.getAxis()])
      parts.push_back(requantizePart(b, part, op));
  if (parts.empty())
    return requantizePart(b, op.getParts().front(), op);
  return b.concat(parts, op.getAxisAttr().getInt());
}

} // namespace

void addMovement(Decompositions &table) {
  table.add(decomposeConstant);
  table.add(decomposeParameter);
  table.add(decomposeReshape);
  table.add(decomposeTranspose);
  table.add(decomposeSlice);
  table.add(decomposePad);
  table.add(decomposeTile);
  table.add(decomposeConcat);
}

} // namespace ingot
