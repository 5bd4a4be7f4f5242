#include "dialect/ingot/Checks.h"

namespace ingot {

/// The shape of the input's slices at `indices`, which name positions from `axis` on.
static FailureOr<Shape> shapeOfSlices(Operation *op, Value input, Value indices, uint64_t axis,
                                      uint64_t batchRank) {
  ShapeRef whole = shapeOf(input), positions = shapeOf(indices);
  if (positions.empty() || axis > whole.size() || positions.back() < 1 ||
      axis + positions.back() > whole.size())
    return op->emitOpError("cannot index ")
           << describe(whole) << " from axis " << axis << " with " << describe(positions);
  if (batchRank > axis || batchRank >= positions.size() ||
      !agree(whole.take_front(batchRank), positions.take_front(batchRank), op->getLoc()))
    return op->emitOpError("needs ") << batchRank << " equal axes before those that it indexes";
  if (product(whole.slice(axis, positions.back())) == 0 && surely(product(positions) > 0))
    return op->emitOpError("cannot index an empty axis of ") << describe(whole);
  return joined(joined(whole.take_front(axis), positions.drop_back().drop_front(batchRank)),
                whole.drop_front(axis + positions.back()));
}

FailureOr<Shapes> GatherOp::inferShapes() {
  FailureOr<Shape> shape =
      shapeOfSlices(*this, getInput(), getIndices(), getAxis(), getBatchRank());
  if (failed(shape))
    return failure();
  return Shapes{*shape};
}

FailureOr<Shapes> ScatterOp::inferShapes() {
  FailureOr<Shape> shape = shapeOfSlices(*this, getInput(), getIndices(), 0, 0);
  if (failed(shape) || failed(expectShape(*this, "updates", getUpdates(), *shape)))
    return failure();
  return Shapes{Shape(shapeOf(getInput()))};
}

static LogicalResult expectBlock(Operation *op, Value input, Value begin, ShapeRef sizes) {
  auto fits = [&](Extent size, Extent extent) {
    return needs(op, size <= extent, "a block of " + size.text() + " to fit in " + extent.text());
  };
  if (sizes.empty() || !llvm::all_of_zip(sizes, shapeOf(input), fits))
    return op->emitOpError("cannot fit a block of ")
           << describe(sizes) << " in " << describe(shapeOf(input));
  return expectShape(op, "'begin'", begin, rankOf(input));
}

FailureOr<Shapes> DynamicSliceOp::inferShapes() {
  if (failed(expectBlock(*this, getInput(), getBegin(), getSizes())))
    return failure();
  return Shapes{Shape(getSizes())};
}

FailureOr<Shapes> UpdateSliceOp::inferShapes() {
  if (failed(expectBlock(*this, getInput(), getBegin(), shapeOf(getUpdate()))))
    return failure();
  return Shapes{Shape(shapeOf(getInput()))};
}

FailureOr<Shapes> OneHotOp::inferShapes() {
  if (failed(expectRank(*this, "'on'", getOn(), 0)) ||
      failed(expectRank(*this, "'off'", getOff(), 0)))
    return failure();
  return Shapes{joined(shapeOf(getIndices()), getDepth())};
}

FailureOr<Shapes> PadWithOp::inferShapes() {
  if (failed(expectRank(*this, "a value", getValue(), 0)))
    return failure();
  return inferPadded(*this, getBefore(), getAfter());
}

FailureOr<Shapes> MirrorPadOp::inferShapes() {
  for (auto [extent, before, after] : llvm::zip(shapeOf(getInput()), getBefore(), getAfter()))
    if (Extent widest = greater(before, after);
        widest && !needs(*this, widest + !getRepeatEdge() <= extent,
                         "to mirror " + widest.text() + " elements of an axis of " + extent.text()))
      return emitOpError("cannot mirror ") << widest << " elements of an axis of " << extent;
  return inferPadded(*this, getBefore(), getAfter());
}

FailureOr<Shapes> ResizeOp::inferShapes() {
  if (failed(expectRank(*this, "an input", getInput(), 4)))
    return failure();
  ShapeRef shape = shapeOf(getInput());
  if (getSize().size() != 2 || !needs(*this, shape[1] * shape[2] > 0, "an image that is not empty"))
    return emitOpError("cannot resize ") << describe(shape) << " to " << describe(getSize());
  // Each row and each column has an entry in a table.
  if (constexpr int64_t longest = 1 << 22;
      !needs(*this, greater(getSize()[0], getSize()[1]) <= longest, "a smaller size"))
    return emitOpError("needs a size of at most ") << longest << ", not " << describe(getSize());
  if (getInterpolation() == Interpolation::Bilinear) {
    if (getAlignCorners() && getHalfPixel())
      return emitOpError("cannot interpolate with both aligned corners and half-pixel centres");
    if (!isFloat(getInput()) &&
        (elementOf(getInput()).isInteger(1) || byteWidth(storageOf(getInput())) > 2))
      return emitOpError("cannot interpolate ") << elementOf(getInput());
  }
  return Shapes{{shape[0], getSize()[0], getSize()[1], shape[3]}};
}

} // namespace ingot
