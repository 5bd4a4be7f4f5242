// Builds one OpenCL kernel, which calls the generated functions.
#pragma once

#include "codegen/generate/Program.h"
#include "codegen/gpu/Schedule.h"

#include "llvm/ADT/SetVector.h"

namespace ingot::gpu {

class EntryBuilder {
public:
  /// `loops` are the counts of the loops that the host runs around it.
  EntryBuilder(ProgramBuilder &program, const GpuProfile &gpu, Tuning &tuning, StringRef name,
               ShapeRef loops);

  /// Gives each work-group one task. `runs` is 1, or 0 at sizes for which there is another launch.
  void spread(const plan::Launch &launch, Extent runs);
  /// Gives each work-group one iteration of a nest of parallel loops.
  void spread(const plan::Repeat &parts);
  /// Runs a whole loop, whose `waveOf` the work-groups take in turns.
  void chain(const plan::Repeat &loop, const plan::Repeat &wave);
  /// Gives all the tasks to one work-group, with barriers between the commands.
  void share(ArrayRef<plan::Command> commands) { share(commands, hostIterations); }

  /// Drops the spaces that the kernel does not use, and launches it with the others.
  void launch(KernelBuilder &host, ValueRange spaces);

  /// The generated functions that it has copied in place of calling them.
  ArrayRef<func::FuncOp> inlinedFunctions() const { return inlined; }

private:
  MemRefType scratchType(int64_t bytes);
  KernelCall prepare(const plan::Launch &launch, const Scope &scope);
  void call(const KernelCall &kernel, SmallVector<Value> arguments, const Index &task);
  void callAllTasks(const KernelCall &kernel, const SmallVector<Value> &arguments);
  void callInTurn(ArrayRef<KernelCall> kernels, const Point &iterations);
  void share(ArrayRef<plan::Command> commands, const Point &iterations, bool isLongLoop = false);
  void keepWeights(Operation *loop);

  ProgramBuilder &program;
  const GpuProfile &gpu;
  Tuning &tuning;
  func::FuncOp entry;
  KernelBuilder builder;
  kernel::LocalOp scratch;
  Point hostIterations;
  Extent groups = 1;
  int64_t localBytes = 0, groupSize = 0;
  SmallVector<func::FuncOp> inlined;
  llvm::SmallSetVector<StringRef, 4> operators;
};

} // namespace ingot::gpu
