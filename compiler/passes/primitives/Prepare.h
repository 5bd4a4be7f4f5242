// The function that works out, from a model's parameters, what its kernels read.
//
// `@prepare` takes the parameters, and has a result for each *slot*. A `prim.parameter` in the
// model stands for a slot. No pass can see its value, so none can come to depend on it.
#pragma once

#include "dialect/prim/PrimOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Null if the function's module has no parameters.
func::FuncOp findPrepare(Operation *function);

/// Moves an op whose operands are views of parameters and constants there. Gives its new slots.
SmallVector<Value> moveToPrepare(Operation *op, func::FuncOp prepare);

} // namespace ingot
