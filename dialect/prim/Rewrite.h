// Helpers for passes on graphs of primitives.
#pragma once

#include "dialect/prim/PrimOps.h"

namespace ingot::prim {

/// The ops on tensors inside `parent`, in order, including those in scans but not those in bodies.
SmallVector<Operation *> tensorOps(Operation *parent);

/// Erases the ops inside `parent`, bodies included, whose results nothing needs.
void eraseDeadOps(Operation *parent);

/// The value under all of `tensor`'s views.
Value underlying(Value tensor);

/// The constant that `tensor` is made of, unless open dimensions decide which of its elements.
ConstantOp constantUnder(Value tensor);

/// Whether `tensor` is made of a constant or of a parameter, likewise. Work on it is done once.
bool isWeights(Value tensor);

/// Of all the constants and parameters inside `parent`.
int64_t weightBytes(Operation *parent);

/// The uses of `tensor`, and of views of it, by ops that are not views.
SmallVector<OpOperand *> readersOf(Value tensor);

/// Moves each view and constant in `parent` to just before the first op that needs it. A pass that
/// ends with this may create and move them without regard to order.
void placeViews(Operation *parent);

/// Creates an op like `model`, with other operands and results and an empty region.
Computation recreate(OpBuilder &builder, Computation model, ValueRange operands, TypeRange results);

} // namespace ingot::prim
