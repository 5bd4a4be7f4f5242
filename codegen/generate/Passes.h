// The passes that take a graph of primitives to kernel IR.
#pragma once

#include "codegen/target/Target.h"
#include "codegen/target/Tuning.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Both give each product the operand types and layouts that their kernels want. What they add on
/// constants is left to be folded.
void packForCpu(func::FuncOp model, const Target &target, Tuning &tuning);
void packForGpu(func::FuncOp model, const Target &target, Tuning &tuning);

/// Both plan memory, and replace the model by kernels. The first serves the reference target too.
LogicalResult generateForCpu(func::FuncOp model, const Target &target, Tuning &tuning);
LogicalResult generateForGpu(func::FuncOp model, const Target &target, Tuning &tuning);

} // namespace ingot
