// Kernel fusion: decides which commands share a launch, which takes microseconds whatever it does.
#pragma once

#include "codegen/plan/Plan.h"
#include "codegen/target/GpuProfile.h"

namespace ingot::gpu {

/// How many of the first commands, loops included, one work-group should run in turn. May be 0.
size_t commandsForOneGroup(ArrayRef<plan::Command> commands, const GpuProfile &gpu);

/// Replaces runs of launches by parallel loops over their parts, where that saves time.
void groupIntoParts(plan::Plan &plan, const GpuProfile &gpu);

/// A nest of parallel loops: their counts from the outermost, and the body of the innermost.
struct Nest {
  explicit Nest(const plan::Repeat &outermost);

  Shape counts;
  ArrayRef<plan::Command> body;
};

/// If one launch should run a whole loop, which is inside `depth` others: the parts that stand for
/// each command of its body, whose number they take as the iteration of one more loop. Barriers
/// under a branch would do without that, but such a kernel corrupts memory on PoCL.
std::optional<plan::Repeat> waveOf(const plan::Repeat &loop, size_t depth, const GpuProfile &gpu);

} // namespace ingot::gpu
