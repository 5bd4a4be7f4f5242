// The GPU's kernels. Each is a function that a whole work-group calls to compute one task, so a
// launch may give each work-group a task, or run several small kernels in turn in one work-group.
#pragma once

#include "codegen/gpu/Schedule.h"

namespace ingot::gpu {

/// OpenCL's local address space, as a memref's memory space.
constexpr unsigned localSpace = 3;

/// The kind of a kernel whose reads of weights the caller should move out of its loop.
constexpr llvm::StringLiteral unrolledKind = "unrolled";

/// Chooses a schedule, and calls its generator.
Generated generate(KernelBuilder &builder, Problem &problem, const Scope &scope, Tuning &tuning);

Generated generate(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                   const DirectSchedule &schedule);
Generated generate(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                   const TiledSchedule &schedule);

Generated generate(KernelBuilder &builder, const GpuProfile &gpu, Problem &problem,
                   const MmaSchedule &schedule);

Generated generateAttention(KernelBuilder &builder, const GpuProfile &gpu, const Problem &problem);
/// For keys and values of at most `mostMmaWidth`.
Generated generateMmaAttention(KernelBuilder &builder, const GpuProfile &gpu,
                               const Problem &problem);

/// Adds the parameter that says which of `count` tasks to compute.
Index addTask(KernelBuilder &builder, Extent count);

/// Adds the parameter for local memory, after the task's.
Value addScratch(KernelBuilder &builder);
Tensor inScratch(KernelBuilder &builder, const GpuProfile &gpu, Value scratch,
                 const Index &firstByte, ShapeRef shape, Type element);

Index itemInGroup(KernelBuilder &builder, const GpuProfile &gpu);

/// Reads `count` elements along `axis` if `needed`, in one access where alignment allows.
Exprs loadRun(KernelBuilder &builder, const Tensor &tensor, const Point &point, int64_t axis,
              int64_t count, Condition needed = {});

} // namespace ingot::gpu
