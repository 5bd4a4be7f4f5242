// Unrolls the body of a loop of the plan. The body is made of launches, inside `depth` other loops.
#pragma once

#include "codegen/plan/Plan.h"

namespace ingot::gpu {

/// A body for half as many iterations, in which each carried value is double-buffered.
///
/// One part must not overwrite a carried value that another still reads. So the first of two
/// iterations writes it to a spare buffer, and the second from there back to its own.
std::vector<plan::Command> unrollByTwo(plan::Plan &plan, ArrayRef<plan::Command> body,
                                       size_t depth);

/// The commands of one iteration, to stand outside the loop.
std::vector<plan::Command> peelIteration(ArrayRef<plan::Command> body, size_t depth,
                                         int64_t iteration);

/// Makes `first` the body of a new loop of two iterations, of which the other does `second`. Fails
/// unless they differ only in where their tensors start.
bool rollUp(plan::Command &first, const plan::Command &second, size_t depth);

} // namespace ingot::gpu
