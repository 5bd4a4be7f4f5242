// A plain interpreter of the primitives, which folds constants.
#pragma once

#include "dialect/prim/PrimOps.h"

namespace ingot {

/// Whether `tensor` is a `prim.constant`, or views of one that have no open extent.
bool isConstant(Value tensor);

/// The elements of a tensor for which isConstant holds.
ElementsAttr evaluateConstant(Value tensor);

/// Whether `evaluate` takes this op: a `map`, `reduce`, `contract`, `concat`, or `gather` with its
/// indices in range, whose operands are all constant.
bool canEvaluate(Operation *op);

/// The results of such an op.
SmallVector<ElementsAttr> evaluate(Operation *op);

} // namespace ingot
