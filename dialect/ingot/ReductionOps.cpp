#include "dialect/ingot/Checks.h"

namespace ingot {

/// Sums of stored values, and their distances from a zero point, must fit 32 bits.
static LogicalResult verifySumFits(Operation *op, Extent count) {
  Value input = op->getOperand(0);
  if (isFloat(input))
    return success();
  int64_t most = INT32_MAX >> storageOf(input).getIntOrFloatBitWidth();
  if (!needs(op, count <= most, "to average at most " + Twine(most) + " quantised values"))
    return op->emitOpError("can average at most ") << most << " quantised values, not " << count;
  return success();
}

template <typename Op>
static FailureOr<Shapes> inferPool(Op op) {
  if (failed(expectRank(op, "an input", op.getInput(), 4)))
    return failure();
  Window window{Shape(op.getWindow()), Shape(op.getStrides()), {1, 1}, Shape(op.getPadding())};
  return inferWindows(op, op.getInput(), window, shapeOf(op.getInput())[3]);
}

template <typename Op>
static LogicalResult verifyPool(Op op) {
  for (auto [i, padding] : llvm::enumerate(op.getPadding()))
    if (!needs(op, padding < op.getWindow()[i / 2], "less padding than its window") ||
        !needs(op, shapeOf(op.getInput())[1 + i / 2] > 0, "an input that is not empty"))
      return op.emitOpError("needs an element of the input in every window");
  return success(succeeded(expectClamping(op, op.getActivation())) &&
                 succeeded(expectReal(op, 16)));
}

FailureOr<Shapes> AveragePool2DOp::inferShapes() { return inferPool(*this); }

LogicalResult AveragePool2DOp::verify() {
  return failed(verifyPool(*this)) ? failure() : verifySumFits(*this, product(getWindow()));
}

FailureOr<Shapes> MaxPool2DOp::inferShapes() { return inferPool(*this); }
LogicalResult MaxPool2DOp::verify() { return verifyPool(*this); }

FailureOr<Shapes> inferReduction(Operation *op, ArrayRef<int64_t> all) {
  ArrayRef<int64_t> axes = all;
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(shapeOf(op->getOperand(0)))) {
    if (!axes.empty() && axes.front() == static_cast<int64_t>(axis))
      axes.consume_front();
    else
      shape.push_back(extent);
  }
  if (!axes.empty())
    return op->emitOpError("needs axes of its input in rising order, not ") << describe(all);
  return Shapes{shape};
}

FailureOr<Shapes> MeanOp::inferShapes() { return inferReduction(*this, getAxes()); }

LogicalResult MeanOp::verify() {
  Extent count = 1;
  for (int64_t axis : getAxes())
    count *= shapeOf(getInput())[axis];
  if (count == 0 || (!isFloat(getInput()) && !needs(*this, count > 0, "an element to average")))
    return emitOpError("needs an element to average");
  return failed(expectReal(*this, 16)) ? failure() : verifySumFits(*this, count);
}

FailureOr<Shapes> SoftmaxOp::inferShapes() {
  if (rankOf(getInput()) == 0)
    return emitOpError("needs an input of rank 1 or more");
  return Shapes{Shape(shapeOf(getInput()))};
}

LogicalResult SoftmaxOp::verify() {
  if (!getBeta().isFinite() || getBeta().isNegative())
    return emitOpError("needs a beta that is finite and not negative");
  if (isFloat(getInput()) && isFloat(getResult()))
    return success();
  if (isQuantized(getInput(), 16)) {
    Type expected = quantizedType(storageOf(getInput()), 0x1p-15, 0);
    if (elementOf(getResult()) != expected ||
        !needs(*this, shapeOf(getInput()).back() <= UINT16_MAX, "rows of at most 65535 elements"))
      return emitOpError("needs rows of at most 65535 elements and a result of ") << expected;
    return success();
  }
  if (!isQuantized(getInput(), 8) || !(isQuantized(getResult(), 8) || isQuantized(getResult(), 16)))
    return emitOpError("needs floats, or an input quantised in 8 bits and a result in 8 or 16");
  Type expected = probabilityType(storageOf(getResult()));
  if (elementOf(getResult()) != expected)
    return emitOpError("needs a result of ") << expected;
  return success();
}

} // namespace ingot
