#include "dialect/ingot/Checks.h"

namespace ingot {

static bool isWideInteger(Value tensor) {
  return elementOf(tensor).isInteger(32) || elementOf(tensor).isInteger(64);
}

/// The input's own shape, if it has this axis.
static FailureOr<Shapes> inferAlong(Operation *op, int64_t axis) {
  Value input = op->getOperand(0);
  if (axis < 0 || axis >= rankOf(input))
    return op->emitOpError("needs an axis that its input of rank ") << rankOf(input) << " has";
  return Shapes{Shape(shapeOf(input))};
}

/// For floats, or from 8 bits to a prescribed type.
static LogicalResult verifyNormalization(Operation *op, Type (*prescribed)(Type)) {
  Value result = op->getResult(0);
  if (failed(expectReal(op, 8)))
    return failure();
  if (isFloat(result) || elementOf(result) == prescribed(storageOf(result)))
    return success();
  return op->emitOpError("needs a result of ") << prescribed(storageOf(result));
}

FailureOr<Shapes> ReduceOp::inferShapes() { return inferReduction(*this, getAxes()); }

LogicalResult ReduceOp::verify() {
  if (getKind() == Reduction::Max || getKind() == Reduction::Min || isWideInteger(getInput())) {
    if (elementOf(getInput()) != elementOf(getResult()))
      return emitOpError("needs a result of ") << elementOf(getInput());
    return success();
  }
  return expectReal(*this, 16);
}

FailureOr<Shapes> CumSumOp::inferShapes() { return inferAlong(*this, getAxisAttr().getInt()); }

LogicalResult CumSumOp::verify() {
  if (!isFloat(getInput()) && !isWideInteger(getInput()))
    return emitOpError("needs floats, i32 or i64");
  return success();
}

FailureOr<Shapes> TopKOp::inferShapes() {
  if (failed(inferAlong(*this, getAxisAttr().getInt())))
    return failure();
  Shape shape(shapeOf(getInput()));
  Extent count = getCount(), extent = std::exchange(shape[getAxis()], count);
  if (!needs(*this, count <= extent,
             "to take " + count.text() + " of " + extent.text() + " elements"))
    return emitOpError("cannot take ") << count << " of " << extent << " elements";
  return Shapes{shape, shape};
}

LogicalResult TopKOp::verify() {
  Extent extent = shapeOf(getInput())[getAxis()];
  if (elementOf(getIndices()).isInteger(16) &&
      !needs(*this, extent - 1 <= INT16_MAX, "indices that fit 16 bits"))
    return emitOpError("cannot number ") << extent << " elements in " << elementOf(getIndices());
  return success();
}

FailureOr<Shapes> LogSoftmaxOp::inferShapes() { return inferAlong(*this, rankOf(getInput()) - 1); }
LogicalResult LogSoftmaxOp::verify() { return verifyNormalization(*this, logProbabilityType); }

FailureOr<Shapes> L2NormalizeOp::inferShapes() { return inferAlong(*this, rankOf(getInput()) - 1); }

LogicalResult L2NormalizeOp::verify() {
  constexpr int64_t longest = INT32_MAX / (255 * 255);
  if (isQuantized(getInput()) &&
      !needs(*this, shapeOf(getInput()).back() <= longest, "shorter rows"))
    return emitOpError("needs quantised rows of at most ") << longest << " elements";
  return verifyNormalization(*this, unitVectorType);
}

FailureOr<Shapes> LocalResponseNormOp::inferShapes() {
  if (failed(expectPerAxis(*this, "radii", getRadii())))
    return failure();
  return Shapes{Shape(shapeOf(getInput()))};
}

static LogicalResult expectFloats(Operation *op) {
  if (!isFloat(op->getOperand(0)) || !isFloat(op->getResult(0)))
    return op->emitOpError("needs floats");
  return success();
}

LogicalResult LocalResponseNormOp::verify() { return expectFloats(*this); }

FailureOr<Shapes> NormalizeOp::inferShapes() {
  if (failed(inferReduction(*this, getAxes())))
    return failure();
  return Shapes{Shape(shapeOf(getInput()))};
}

LogicalResult NormalizeOp::verify() { return expectFloats(*this); }

FailureOr<Shapes> FramesOp::inferShapes() {
  if (failed(inferAlong(*this, getAxisAttr().getInt())))
    return failure();
  Shape shape(shapeOf(getInput()));
  int64_t size = getSizeAttr().getInt();
  Extent extent = std::exchange(shape[getAxis()], size);
  if (!needs(*this, size <= extent, "a frame of " + Twine(size) + " to fit in " + extent.text()))
    return emitOpError("cannot fit a frame of ") << size << " in an axis of " << extent;
  shape.insert(shape.begin() + getAxis(), floorDiv(extent - size, getStepAttr().getInt()) + 1);
  return Shapes{shape};
}

} // namespace ingot
