// Reading a tensor from what it was made of, through copies that need not be made.
#pragma once

#include "dialect/prim/Access.h"

namespace ingot {

/// `outer` reads a dense tensor that has `inner`'s shape. Gives the layout that reads the same
/// elements as `inner` places them, if each of `outer`'s axes moves along one of `inner`'s.
std::optional<prim::Layout> compose(const prim::Layout &outer, const prim::Layout &inner);

/// Whether a map passes on one operand, times a constant. Gives that constant, and the operand.
std::optional<std::pair<float, Value>> asScaling(Operation *op);

/// Looks through the views that would be copied, and through scalings, which multiply `factor`.
prim::Access lookThrough(prim::Access access, float &factor);

} // namespace ingot
