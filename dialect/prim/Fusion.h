// Joins two computations into one. These leave views out of order: end with placeViews.
#pragma once

#include "dialect/prim/PrimOps.h"

namespace ingot::prim {

/// Whether one kernel can do the work of both, given that their order allows it. One must be a map,
/// and `consumer` must read `producer`'s results only element for element.
bool canFuse(Computation producer, Computation consumer);

/// Replaces both by one computation, which stands where `position`, one of the two, did.
Computation fuse(Computation producer, Computation consumer, Operation *position);

/// Moves uniform constants into the body, folds it, and drops repeated or unused operands and
/// unused results. May replace `op`.
Computation simplify(Computation op);

/// Whether `op`'s operands can be read under `shape` without copies.
bool canReshape(MapOp op, ShapeRef shape);

/// Replaces `op` by a map over `shape`.
MapOp reshape(MapOp op, ShapeRef shape);

} // namespace ingot::prim
