// What the verifiers and shape rules of several operators share. Each fails after a diagnostic.
#pragma once

#include "dialect/ingot/IngotOps.h"

namespace ingot {

/// `role` names the tensor in the diagnostic. An absent tensor passes.
LogicalResult expectShape(Operation *op, StringRef role, Value tensor, ShapeRef shape);
/// False if a claim never holds. Otherwise each run checks that it does.
inline bool needs(Operation *op, Claim claim, const Twine &need) {
  return assume(claim, op->getLoc(), need);
}
LogicalResult expectRank(Operation *op, StringRef role, Value tensor, int64_t rank);

/// Checks that an attribute has an entry for each axis of the first operand.
LogicalResult expectPerAxis(Operation *op, StringRef name, ShapeRef entries);

/// The first operand's shape, with borders of these widths.
FailureOr<Shapes> inferPadded(Operation *op, ShapeRef before, ShapeRef after);

/// Checks that the activation is one that clamps.
LogicalResult expectClamping(Operation *op, Activation activation);

/// Checks that all operands and results are floats, or all quantised in one storage type of at most
/// `mostBits`.
LogicalResult expectReal(Operation *op, unsigned mostBits);

/// Whether a float input can be multiplied by `weights` in integers.
bool isHybridWeights(Value weights);

FailureOr<Shape> broadcastShapes(Operation *op, ShapeRef a, ShapeRef b);
FailureOr<Shapes> inferBroadcast(Operation *op);

/// The first operand's shape without `axes`, which must be in rising order.
FailureOr<Shapes> inferReduction(Operation *op, ArrayRef<int64_t> axes);

/// How a window moves over the height and width of an image, or over a volume.
struct Window {
  Shape size, strides, dilations;
  /// Top, bottom, left, right.
  Shape padding;
};

/// `[batch, rows, columns, channels]`, with a row and a column for each place of the window.
FailureOr<Shapes> inferWindows(Operation *op, Value image, const Window &window, Extent channels);

} // namespace ingot
