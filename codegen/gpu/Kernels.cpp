// Turns the plan into launches. A stretch of small commands, loops included, becomes one launch of
// one work-group with barriers between them, and a parallel loop one of a work-group for each
// iteration.
#include "codegen/generate/Passes.h"
#include "codegen/generate/Program.h"
#include "codegen/gpu/Entry.h"
#include "codegen/gpu/Grouping.h"

namespace ingot::gpu {
namespace {

/// For a product with weights: the one open axis of its results, if that may have a single row.
std::optional<int64_t> openRowsOf(const plan::Launch &launch) {
  ShapeRef shape = launch.outputs.front().layout.shape;
  const Extent *rows = llvm::find_if(shape, std::mem_fn(&Extent::isOpen));
  if (!isa_and_present<prim::ContractOp, prim::BlockContractOp>(launch.op) ||
      launch.inputs[1].buffer->space != plan::Space::Weights ||
      llvm::count_if(shape, std::mem_fn(&Extent::isOpen)) != 1 || surely(*rows > 1))
    return std::nullopt;
  return rows - shape.begin();
}

class GpuLowering {
public:
  GpuLowering(func::FuncOp model, const Target &target, Tuning &tuning)
      : gpu(*target.gpu), tuning(tuning),
        program(model, target, [&](plan::Plan &plan) { groupIntoParts(plan, gpu); }),
        run(program.addFunctionOnSpaces(program::run)),
        host(run.getLoc(), run.front().getTerminator()) {}

  LogicalResult lower() {
    program.forEachStage(host, [&](ArrayRef<plan::Command> commands) { lower(commands, {}); });
    program.finishFunction(run);
    program.limitBuffers(INT32_MAX, "opencl");
    for (func::FuncOp function : inlined)
      if (function.symbolKnownUseEmpty(run->getParentOp()))
        function.erase();
    return program.finish();
  }

private:
  void lower(ArrayRef<plan::Command> commands, ShapeRef loops) {
    while (!commands.empty()) {
      size_t count = commandsForOneGroup(commands, gpu);
      const auto *repeat = std::get_if<plan::Repeat>(&commands.front());
      if (auto wave = repeat ? waveOf(*repeat, loops.size(), gpu) : std::nullopt) {
        launch(loops, [&](EntryBuilder &entry) { entry.chain(*repeat, *wave); });
      } else if (repeat && !repeat->isParallel && count == 0) {
        program.repeat(host, *repeat, run.getArguments(), Point(loops.size()),
                       [&](const Index &) { lower(repeat->body, joined(loops, repeat->count)); });
      } else if (repeat && repeat->isParallel) {
        launch(loops, [&](EntryBuilder &entry) { entry.spread(*repeat); });
      } else if (repeat || count > 1) {
        launch(loops, [&](EntryBuilder &entry) { entry.share(commands.take_front(count)); });
      } else {
        lower(std::get<plan::Launch>(commands.front()), loops);
      }
      commands = commands.drop_front(std::max<size_t>(count, 1));
    }
  }

  void launch(ShapeRef loops, function_ref<void(EntryBuilder &)> fill) {
    EntryBuilder entry(program, gpu, tuning, "launch_" + std::to_string(entries++), loops);
    fill(entry);
    entry.launch(host, run.getArguments());
    inlined.insert_range(entry.inlinedFunctions());
  }

  /// A decoder runs on a prompt and then on single tokens, which want another kernel.
  void lower(const plan::Launch &whole, ShapeRef loops) {
    Extent runs = 1;
    if (std::optional<int64_t> axis =
            program.ports().hasCaches() ? openRowsOf(whole) : std::nullopt) {
      Extent rows = whole.outputs.front().layout.shape[*axis];
      plan::Launch single = whole;
      for (plan::Reference &tensor : llvm::concat<plan::Reference>(single.inputs, single.outputs))
        if (tensor.layout.shape[*axis] == rows)
          tensor.layout = tensor.layout.sliced(*axis, 0, 1);
      runs = indicator(rows > 1);
      launch(loops, [&](EntryBuilder &entry) { entry.spread(single, indicator(rows > 0) - runs); });
    }
    launch(loops, [&](EntryBuilder &entry) { entry.spread(whole, runs); });
  }

  const GpuProfile &gpu;
  Tuning &tuning;
  ProgramBuilder program;
  func::FuncOp run;
  KernelBuilder host;
  int64_t entries = 0;
  DenseSet<func::FuncOp> inlined;
};

/// Kernels index with `int`, and pass offsets in bytes.
LogicalResult verifySizes(ModuleOp module, func::FuncOp model) {
  Interface interface(model);
  // A run checks open sizes.
  int64_t arenaBytes = module->hasAttr(program::sizes)
                           ? 0
                           : module->getAttrOfType<IntegerAttr>(program::arenaBytes).getInt();
  int64_t largest =
      std::max({interface.stateBytes, arenaBytes,
                module->getAttrOfType<ElementsAttr>(program::weights).getNumElements()});
  for (const Port &port : llvm::concat<Port>(interface.inputs, interface.outputs))
    largest = std::max(largest, port.bytes().least());
  if (largest > INT32_MAX)
    return emitError(module.getLoc(), "the model needs a buffer of ")
           << largest << " bytes, and the opencl target allows 2 GiB";
  return success();
}

} // namespace
} // namespace ingot::gpu

mlir::LogicalResult ingot::generateForGpu(func::FuncOp model, const Target &target,
                                          Tuning &tuning) {
  auto verify = [&](Operation *op) { return WalkResult(gpu::verifyTiles(op, *target.gpu)); };
  if (model.walk(verify).wasInterrupted() ||
      failed(gpu::GpuLowering(model, target, tuning).lower()))
    return failure();
  return gpu::verifySizes(model->getParentOfType<ModuleOp>(), model);
}
