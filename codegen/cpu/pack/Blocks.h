#pragma once

#include "codegen/target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot::cpu {

/// Makes each `prim.block_contract` a `prim.packed_block_contract`.
void packBlocks(func::FuncOp model, const Target &target);

} // namespace ingot::cpu
