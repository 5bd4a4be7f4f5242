#include "compiler/passes/decompose/Decomposer.h"

namespace ingot {
namespace {

Value decomposeExtents(Decomposer &b, ExtentsOp op) {
  Values parts;
  for (Extent extent : ShapeRef(op.getValues())) {
    // A double would round a large number.
    auto type = RankedTensorType::get({}, storageOf(op));
    Value part = extent.isOpen()
                     ? b.extent(storageOf(op), extent)
                     : b.constant(DenseElementsAttr::get(
                           type, Attribute(b.getIntegerAttr(storageOf(op), extent.stored()))));
    parts.push_back(b.reshape(part, 1));
  }
  return parts.empty() ? b.broadcast(b.scalar(storageOf(op), 0), shapeOf(op)) : b.concat(parts, 0);
}

Value decomposeIota(Decomposer &b, IotaOp op) { return b.counting(op.getCount()); }

Values decomposeMeasure(Decomposer &b, MeasureOp op) {
  prim::MeasureOp::create(b, b.stored(op.getValues()), op.getDimensions());
  return {};
}

} // namespace

void addExtents(Decompositions &table) {
  table.add(decomposeExtents);
  table.add(decomposeIota);
  table.add(decomposeMeasure);
}

} // namespace ingot
