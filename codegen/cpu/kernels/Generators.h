// The CPU's kernels. Each computes the tasks from `begin` to before `end`, its last parameters.
#pragma once

#include "codegen/generate/Problem.h"
#include "codegen/generate/Program.h"
#include "codegen/target/Target.h"
#include "codegen/target/Tuning.h"

namespace ingot::cpu {

/// A map or a copy, in vectors along its last axis.
Generated generateMap(KernelBuilder &builder, Problem &problem, const Target &target);

/// A map that reads an operand across its rows, in blocks that are turned in registers. The first
/// says whether it is one, and moves the axis along which that operand is dense next to the last.
bool prepareTransposition(Problem &problem, const Target &target);
Generated generateTransposition(KernelBuilder &builder, Problem &problem, const Target &target);

/// A packed product, in tiles of registers.
Generated generateGemm(KernelBuilder &builder, Problem &problem, const Target &target,
                       Tuning &tuning);

/// A packed product in blocks, likewise.
Generated generateBlockGemm(KernelBuilder &builder, const Problem &problem, const Target &target);

Generated generateAttention(KernelBuilder &builder, const Problem &problem, const Target &target);

/// Any other product or reduction: depthwise convolutions, pools, sums along rows.
Generated generateReduction(KernelBuilder &builder, Problem &problem, const Target &target);

/// Those of them whose depth is dense, in vectors along it.
bool suitsRows(const Problem &problem, const Target &target);
Generated generateRows(KernelBuilder &builder, Problem &problem, const Target &target);

/// A scatter, in vectors along its rows.
Generated generateScatter(KernelBuilder &builder, Problem &problem, const Target &target);

/// A loop that is in no other, over so little that it all stays in registers. The builder is in a
/// function on spaces.
bool suitsRegisters(const plan::Repeat &loop, const Target &target);
void generateRecurrence(KernelBuilder &builder, const ProgramBuilder &program, ValueRange spaces,
                        const plan::Repeat &loop, const Target &target);

/// An iota.
Generated generateIota(KernelBuilder &builder, const Problem &problem);

/// Anything but a packed product, one element at a time.
Generated generateScalar(KernelBuilder &builder, Problem &problem);

/// Adds the range parameters and a loop over them. Gives `body` the task's point in `tasks`.
/// Returns how many tasks there are.
Extent forEachTask(KernelBuilder &builder, ShapeRef tasks, function_ref<void(Point)> body);

/// Starts to fetch so many elements from `offset` on.
void prefetchRun(KernelBuilder &builder, Value buffer, const Index &offset, int64_t count);
/// Likewise, well ahead of there. A kernel that only passes over its weights would otherwise have
/// too few of them on their way.
void prefetchAhead(KernelBuilder &builder, Value buffer, const Index &offset, int64_t count);

/// A last axis shorter than `least` wastes most lanes: exchanges it with the one before, if that
/// fills a vector.
void preferLongLastAxis(Problem &problem, int64_t least, const Target &target);

/// Covers `axis` with tiles, cut so that a guard along it holds in all of a loop or in none.
void tilesBetweenGuards(KernelBuilder &builder, const Problem &problem, int64_t axis, int64_t size,
                        KernelBuilder::TileBody body, int64_t tailSize);

} // namespace ingot::cpu
