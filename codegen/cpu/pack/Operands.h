// Lays out the operands of one product. That is written as more primitives: on weights they fold
// away, and on other tensors they become kernels or part of the producer's.
#pragma once

#include "codegen/target/Target.h"
#include "codegen/target/Tuning.h"
#include "dialect/prim/PrimOps.h"

namespace ingot::cpu {

/// May replace `op`. Returns the map that converts the left operand, if one was added.
prim::MapOp packOperands(prim::ContractOp op, const Target &target, Tuning &tuning);

/// Whether a product is taken in f16, if it becomes a GEMM.
bool multipliesHalves(prim::ContractOp op, const Target &target);

} // namespace ingot::cpu
