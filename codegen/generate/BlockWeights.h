// What the back ends share of packing a `prim.block_contract`.
#pragma once

#include "dialect/prim/PrimOps.h"

namespace ingot {

/// The fewest of 2, 4 and 8 bits that hold each weight, with its sign.
int64_t bitsOfWeights(prim::BlockContractOp op);

/// Puts as many neighbours along the depth in each i32 as fit.
void packBlocksAlongDepth(prim::BlockContractOp op);

} // namespace ingot
