// How far a launch's result may reach into an operand that it is still reading.
#pragma once

#include "codegen/plan/Plan.h"

namespace ingot::plan {

/// The least distance in bytes by which the buffer of an ordered launch's one output must start
/// before `operand`. Nothing if the launch cannot be ordered.
std::optional<int64_t> leadOver(const Launch &launch, const Buffer *operand);

} // namespace ingot::plan
