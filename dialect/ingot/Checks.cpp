#include "dialect/ingot/Checks.h"

namespace ingot {

LogicalResult expectShape(Operation *op, StringRef role, Value tensor, ShapeRef shape) {
  if (!tensor || agree(shapeOf(tensor), shape, op->getLoc()))
    return success();
  return op->emitOpError("needs ")
         << role << " of shape " << describe(shape) << ", not " << describe(shapeOf(tensor));
}

LogicalResult expectRank(Operation *op, StringRef role, Value tensor, int64_t rank) {
  if (!tensor || rankOf(tensor) == rank)
    return success();
  return op->emitOpError("needs ") << role << " of rank " << rank << ", not " << rankOf(tensor);
}

LogicalResult expectPerAxis(Operation *op, StringRef name, ShapeRef entries) {
  int64_t rank = rankOf(op->getOperand(0));
  if (std::ssize(entries) == rank)
    return success();
  return op->emitOpError("needs an entry of '") << name << "' for each of " << rank << " axes";
}

FailureOr<Shapes> inferPadded(Operation *op, ShapeRef before, ShapeRef after) {
  if (failed(expectPerAxis(op, "before", before)) || failed(expectPerAxis(op, "after", after)))
    return failure();
  Shape shape(shapeOf(op->getOperand(0)));
  for (auto [extent, first, last] : llvm::zip_equal(shape, before, after))
    extent += first + last;
  return Shapes{shape};
}

LogicalResult expectClamping(Operation *op, Activation activation) {
  if (activation != Activation::Tanh && activation != Activation::Sigmoid)
    return success();
  return op->emitOpError("needs an activation that clamps, not ") << stringifyEnum(activation);
}

LogicalResult expectReal(Operation *op, unsigned mostBits) {
  Value result = op->getResult(0);
  auto matches = [&](Value tensor) {
    if (isFloat(result))
      return isFloat(tensor);
    return isQuantized(tensor) && storageOf(tensor) == storageOf(result) &&
           storageOf(tensor).getIntOrFloatBitWidth() <= mostBits;
  };
  if (matches(result) && llvm::all_of(op->getOperands(), matches))
    return success();
  return op->emitOpError("needs floats, or tensors quantised in one type of at most ")
         << mostBits << " bits";
}

bool isHybridWeights(Value weights) {
  return isQuantized(weights) && storageOf(weights).isSignlessInteger(8) &&
         llvm::all_of(Quantization(weights).zeros, [](int32_t zero) { return zero == 0; });
}

FailureOr<Shape> broadcastShapes(Operation *op, ShapeRef a, ShapeRef b) {
  if (std::optional<Shape> shape = broadcastShape(a, b, op->getLoc()))
    return *shape;
  return op->emitOpError("cannot broadcast ") << describe(a) << " with " << describe(b);
}

FailureOr<Shapes> inferBroadcast(Operation *op) {
  FailureOr<Shape> shape =
      broadcastShapes(op, shapeOf(op->getOperand(0)), shapeOf(op->getOperand(1)));
  if (failed(shape))
    return failure();
  return Shapes{*shape};
}

FailureOr<Shapes> inferWindows(Operation *op, Value image, const Window &window, Extent channels) {
  size_t count = rankOf(image) - 2;
  if (window.size.size() != count || window.strides.size() != count ||
      window.dilations.size() != count || window.padding.size() != 2 * count)
    return op->emitOpError("needs ")
           << count << " entries for the window, strides and dilations, and " << 2 * count
           << " for padding";
  Shape shape = joined(shapeOf(image).drop_back(), channels), whole(shapeOf(image));
  for (size_t i : llvm::seq(count)) {
    Extent padded = whole[1 + i] += window.padding[2 * i] + window.padding[2 * i + 1];
    int64_t span = (window.size[i] - 1) * window.dilations[i] + 1;
    if (window.size[i] < 1 ||
        !needs(op, padded >= span, "a window of " + Twine(span) + " to fit in " + padded.text()))
      return op->emitOpError("cannot fit a window that spans ")
             << span << " in a padded extent of " << padded;
    shape[1 + i] = floorDiv(padded - span, window.strides[i]) + 1;
  }
  if (failed(verifyLimits(whole, [&] { return op->emitOpError("pads its input until it "); })))
    return failure();
  return Shapes{shape};
}

} // namespace ingot
