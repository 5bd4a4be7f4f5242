// The form of a module in kernel IR, and the part of making one that all back ends share.
//
// The module holds a function for each kernel, the plan as `@run`, and the model's `@main` as a
// declaration that keeps its interface. One for a GPU may hold modules for other kinds of GPU, with
// the same weights.
#pragma once

#include "codegen/generate/Names.h"
#include "codegen/generate/Problem.h"
#include "codegen/plan/Plan.h"
#include "codegen/plan/SizeTable.h"
#include "codegen/target/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

namespace program {
constexpr llvm::StringLiteral run = "run";

/// On the module: the values of --target and of --cpu or --gpu, the weights as i8 elements, and
/// sizes in bytes.
constexpr llvm::StringLiteral target = "kernel.target", cpu = "kernel.cpu";
constexpr llvm::StringLiteral weights = "kernel.weights";
constexpr llvm::StringLiteral arenaBytes = "kernel.arena_bytes", peakBytes = "kernel.peak_bytes";

/// On a module with open extents: its `plan::SizeProgram`. The arena's size is then a bound; or,
/// with the second attribute, which names a dimension that has none, only typical.
constexpr llvm::StringLiteral sizes = "kernel.sizes", unbounded = "kernel.unbounded";
/// On a module whose input shapes are one set among several: what sets them apart, as in "seq=16".
constexpr llvm::StringLiteral shapes = "kernel.shapes";
/// On such a module that is one of a model's several entries: its name, which starts that label.
constexpr llvm::StringLiteral entry = "kernel.entry";
/// On a module of several shapes or entries, and on one for a GPU: the size of each constant in the
/// weights. Given both attributes of the shapes before, a back end takes those weights over and
/// adds what is new.
constexpr llvm::StringLiteral weightSizes = "kernel.weight_sizes";

/// On the module that prepares a model's parameters, which that model's holds: its output's size.
constexpr llvm::StringLiteral blockBytes = "kernel.block_bytes";

/// On a function: it is an OpenCL kernel, for work-groups of this many items.
constexpr llvm::StringLiteral groupSize = "kernel.group_size";

/// On a `kernel.dot` of bytes: those of its left operand are signed too.
constexpr llvm::StringLiteral signedDot = "kernel.signed";

/// On a `kernel.launch` for a CPU: each range of tasks is taken from its last to its first.
constexpr llvm::StringLiteral backward = "kernel.backward";

/// On a `kernel.launch` for a GPU: the integers that its kernel takes after the buffers.
constexpr llvm::StringLiteral values = "kernel.values";
/// On a product: it runs only for rare inputs, so its schedule is not offered for tuning.
constexpr llvm::StringLiteral fallback = "kernel.fallback";

/// On a product or an attention: `--precision` lets its factors be rounded to 16 bits.
constexpr llvm::StringLiteral rounded = "kernel.rounded";
/// On a packed product: a CPU that has tiles should use them.
constexpr llvm::StringLiteral suitsTiles = "kernel.suits_tiles";
/// On a product for a GPU: the fields of a `gpu::TiledSchedule`, in place of the model's choice.
constexpr llvm::StringLiteral tiles = "gpu.tiles";
/// On a parameter: its name; it is only read; no other parameter reaches what it writes or reads.
constexpr llvm::StringLiteral name = "kernel.name";
constexpr llvm::StringLiteral readOnly = "kernel.const", unaliased = "kernel.restrict";
} // namespace program

/// A generated function, and the buffers to pass it.
struct KernelCall {
  func::FuncOp function;
  Generated generated;
  /// Only the first element of each matters.
  SmallVector<plan::Reference, 0> buffers;
  /// The source operators that it computes.
  SmallVector<StringRef> operators;
};

class ProgramBuilder {
public:
  /// Plans `model`'s memory. `rearrange` may change the commands before the arena is laid out.
  ProgramBuilder(func::FuncOp model, const Target &target,
                 function_ref<void(plan::Plan &)> rearrange);

  /// Gives `lower` the commands of each stage, and marks where all but the last end.
  void forEachStage(KernelBuilder &builder,
                    function_ref<void(ArrayRef<plan::Command>)> lower) const;

  /// A launch of so many tasks, which on a CPU are shared if `isWorthSharing` is not 0.
  kernel::LaunchOp launch(KernelBuilder &builder, StringRef kernel, ValueRange buffers,
                          Extent tasks, StringRef operators, Extent isWorthSharing = 0);
  /// Makes a function on spaces read its open extents from the table, and tidies it.
  void finishFunction(func::FuncOp function);
  /// Makes parameters of where a finished function finds its tensors, and returns their values.
  /// Equal layers then have one function, which replaces this one. Fixed extents need no table to
  /// be read, so their offsets stay constants.
  SmallVector<int32_t> generalize(func::FuncOp &function);
  const Interface &ports() const { return interface; }
  /// Ends a run by moving each history on.
  void advanceHistories(KernelBuilder &builder, ValueRange spaces) const;
  /// Refuses a run in which a buffer would have more bytes than this.
  void limitBuffers(int64_t bytes, StringRef target);

  /// Fills a function's body. It may add parameters after the buffers.
  using Generator = function_ref<Generated(KernelBuilder &, Problem &)>;
  /// Builds a kernel for `launch`, or finds an equal one.
  KernelCall generate(const plan::Launch &launch, Generator generator);

  /// Adds an empty function whose parameters are the weights, the state, the arena, the inputs, the
  /// outputs, any block of parameters, any table of sizes, and the status. All but the table are
  /// bytes.
  func::FuncOp addFunctionOnSpaces(StringRef name);

  /// Where a tensor starts, given every space, the iterations of the loops around it, and which
  /// copy of scratch memory is its own.
  Value address(KernelBuilder &builder, const plan::Reference &reference, ValueRange spaces,
                ArrayRef<Index> iterations, const Index &copy = 0) const;
  /// Likewise, the buffers of `call`.
  SmallVector<Value> arguments(KernelBuilder &builder, const KernelCall &call, ValueRange spaces,
                               ArrayRef<Index> iterations, const Index &copy = 0) const;

  /// Whether `argumentsOfIteration` can serve both calls with one piece of code.
  bool areAlike(const KernelCall &a, const KernelCall &b) const;
  /// The buffers of `calls[iteration]`, through a table of offsets among the weights.
  SmallVector<Value> argumentsOfIteration(KernelBuilder &builder, ArrayRef<KernelCall> calls,
                                          ValueRange spaces, const Index &iteration);

  /// Builds the loop for `loop`, and gives `body` the iteration.
  void repeat(KernelBuilder &builder, const plan::Repeat &loop, ValueRange spaces,
              ArrayRef<Index> iterations, function_ref<void(Index)> body,
              const Index &copy = 0) const;

  /// Drops the model's body and attaches the weights. Fails if the target's RAM does not suffice.
  LogicalResult finish();

private:
  /// The parameter of a function on spaces in which `buffer` lies.
  unsigned spaceOf(const plan::Buffer &buffer) const;

  void readSizes(func::FuncOp function, function_ref<Value()> table);
  LogicalResult addSizeProgram();
  /// Erases `function` if it has a twin. Returns that, or else null.
  func::FuncOp findTwin(func::FuncOp function);

  const Target &target;
  func::FuncOp model;
  ModuleOp module;
  Interface interface;
  plan::Plan plan;
  /// Present if the model has open extents.
  std::optional<plan::SizeTable> sizes;
  DenseMap<llvm::hash_code, SmallVector<func::FuncOp, 1>> kernels;
  int64_t kernelCount = 0;
  bool hasParameters = false;
};

/// The module's `@main`, if it is made of primitives alone. Otherwise reports why not.
func::FuncOp findModel(ModuleOp module);

/// The target that a module in kernel IR was generated for.
llvm::Expected<Target> targetOf(ModuleOp module);

Interface interfaceOf(ModuleOp module);

/// Of a module for a CPU: the one inside it that prepares its parameters, or null.
ModuleOp preparationOf(ModuleOp module);

/// Removes repeated and dead ops.
void tidy(func::FuncOp function);

} // namespace ingot
