#include "codegen/cpu/kernels/Generators.h"
#include "codegen/cpu/microtiles/MicroTile.h"
#include "codegen/cpu/pack/Bands.h"
#include "codegen/generate/Parameters.h"
#include "codegen/generate/Passes.h"
#include "codegen/generate/Program.h"
#include "dialect/kernel/CpuOps.h"
#include "dialect/prim/Rewrite.h"

namespace ingot::cpu {
namespace {

/// 1 or 0.
Extent isWorthSharing(const plan::Launch &launch) {
  // Moving an element costs more than an operation on it, above all from another core's cache.
  constexpr int64_t move = 3;
  auto tensors = static_cast<int64_t>(launch.inputs.size() + launch.outputs.size());
  return indicator(launch.operations() +
                       move * tensors * product(launch.outputs.front().layout.shape) >=
                   plan::leastParallelWork);
}

/// Whether a product in a loop reads more weights in each iteration than a core's cache is sure to
/// hold. Every other iteration then goes backward, and so starts with those that were read last.
bool overflowsCache(const plan::Launch &launch) {
  constexpr int64_t cacheBytes = 256 << 10;
  return isa_and_present<prim::PackedContractOp>(launch.op) &&
         launch.inputs[1].loopStrides.empty() &&
         launch.inputs[1].buffer->bytes.typical() > cacheBytes;
}

class CpuLowering {
public:
  CpuLowering(func::FuncOp model, const Target &target, Tuning &tuning)
      : target(target), tuning(tuning), program(model, target,
                                                [&](plan::Plan &plan) {
                                                  if (target.kind == Target::Kind::Cpu)
                                                    formBands(plan);
                                                }),
        run(program.addFunctionOnSpaces(program::run)),
        builder(run.getLoc(), run.front().getTerminator()), weightBytes(prim::weightBytes(model)) {}

  LogicalResult lower() {
    program.forEachStage(builder, [&](ArrayRef<plan::Command> commands) { lower(commands, {}); });
    program.advanceHistories(builder, run.getArguments());
    program.finishFunction(run);
    return program.finish();
  }

private:
  Generated generate(KernelBuilder &inside, Problem &problem) const {
    problem.streamsWeights = weightBytes > target.l3Bytes;
    problem.isStream = program.ports().isStream();
    if (problem.counts)
      return generateIota(inside, problem);
    if (problem.scatter)
      return generateScatter(inside, problem, target);
    if (problem.sorts)
      return {"sort", forEachTask(inside, ShapeRef(problem.shape).drop_back(),
                                  [&](const Point &row) { problem.sortRow(inside, row); })};
    if (problem.attention)
      return generateAttention(inside, problem, target);
    if (!problem.sources.empty())
      return generateBlockGemm(inside, problem, target);
    if (target.kind == Target::Kind::Reference ||
        isa_and_present<prim::BlockContractOp>(problem.op))
      return generateScalar(inside, problem);
    if (problem.factors.empty())
      return generateMap(inside, problem, target);
    return problem.isPacked() ? generateGemm(inside, problem, target, tuning)
                              : generateReduction(inside, problem, target);
  }

  /// A range of tasks uses the scratch memory of its first, so one thread keeps to one copy.
  void lowerBands(const plan::Repeat &loop, const Point &iterations) {
    int64_t tasks = loop.scratch->copies;
    auto share = kernel::ShareOp::create(builder, tasks, "");
    OpBuilder::InsertionGuard guard(builder);
    SmallVector<Type> types(2, builder.getIndexType());
    Block *body = builder.createBlock(&share.getRegion(), {}, types, {run.getLoc(), run.getLoc()});
    Index begin(body->getArgument(0), {0, tasks}), end(body->getArgument(1), {0, tasks});
    auto iterationOf = [&](const Index &task) {
      return builder.divide(task * loop.count, tasks).first;
    };
    bands = {begin, {}};
    builder.loop(iterationOf(begin), iterationOf(end), 1,
                 [&](const Index &iteration) { lower(loop.body, joined(iterations, iteration)); });
    share.setOperators(describe(bands->operators.getArrayRef()));
    bands.reset();
  }

  void lower(const plan::Launch &launch, const Point &iterations) {
    KernelCall call = program.generate(
        launch, [&](KernelBuilder &inside, Problem &problem) { return generate(inside, problem); });
    Extent tasks = call.generated.tasks;
    bool hasParts = tasks != 1 && !launch.isOrdered;
    auto start = [&] {
      return program.launch(
          builder, call.function.getName(),
          program.arguments(builder, call, run.getArguments(), iterations, bands ? bands->copy : 0),
          tasks, describe(call.operators), hasParts && !bands ? isWorthSharing(launch) : Extent(0));
    };
    Condition isForward;
    if (hasParts && !iterations.empty() && overflowsCache(launch))
      isForward = builder.inRange(builder.divide(iterations.back(), 2).second, 1);
    // GCC refuses a function that returns a value as a function_ref that returns none.
    builder.when(
        isForward, [&] { start(); },
        [&] { start()->setAttr(program::backward, builder.getUnitAttr()); });
    if (bands)
      bands->operators.insert_range(call.operators);
  }

  void lowerRecurrence(const plan::Repeat &loop) {
    llvm::SetVector<StringRef> operators;
    for (const plan::Command &command : loop.body)
      operators.insert_range(operatorsAt(std::get<plan::Launch>(command).location));
    func::FuncOp function = program.addFunctionOnSpaces(
        kernelName(operators.getArrayRef(), "recurrence") + "_" + std::to_string(recurrences++));
    function.setPrivate();
    KernelBuilder inside(function.getLoc(), function.front().getTerminator());
    generateRecurrence(inside, program, function.getArguments(), loop, target);
    program.finishFunction(function);
    auto spaces = llvm::map_to_vector(run.getArguments(), [&](Value space) {
      return builder.reinterpret(space, elementOf(space));
    });
    program.launch(builder, function.getName(), spaces, 1, describe(operators.getArrayRef()));
  }

  void lower(const plan::Repeat &loop, const Point &iterations) {
    if (loop.scratch)
      return lowerBands(loop, iterations);
    if (target.kind == Target::Kind::Cpu && iterations.empty() && suitsRegisters(loop, target))
      return lowerRecurrence(loop);
    program.repeat(
        builder, loop, run.getArguments(), iterations,
        [&](const Index &iteration) { lower(loop.body, joined(iterations, iteration)); },
        bands ? bands->copy : 0);
  }

  void lower(ArrayRef<plan::Command> commands, const Point &iterations) {
    for (const plan::Command &command : commands)
      std::visit([&](const auto &inner) { lower(inner, iterations); }, command);
  }

  const Target &target;
  Tuning &tuning;
  ProgramBuilder program;
  func::FuncOp run;
  KernelBuilder builder;
  int64_t weightBytes, recurrences = 0;
  /// The parallel loop that is being lowered.
  struct Bands {
    Index copy;
    llvm::SetVector<StringRef> operators;
  };
  std::optional<Bands> bands;
};

} // namespace
} // namespace ingot::cpu

mlir::LogicalResult ingot::generateForCpu(func::FuncOp model, const Target &target,
                                          Tuning &tuning) {
  WalkResult packing = model.walk([&](prim::PackedContractOp op) -> WalkResult {
    const DotInstruction *dot =
        target.findDot([&](auto &known) { return known.name == op.getInstruction(); });
    if (std::cmp_equal(op.getLanes(), target.lanes) && dot &&
        std::cmp_equal(op.getGroup(), dot->group()) &&
        (dot->sum == DotInstruction::Sum::Narrow) == (op.getNarrowGroups() != 0) &&
        cpu::packingFor(*dot, elementOf(op.getRhs()), false).lhs == elementOf(op.getLhs()))
      return WalkResult::advance();
    return op.emitOpError("is packed for another CPU");
  });
  if (!packing.wasInterrupted())
    packing = model.walk([&](prim::PackedBlockContractOp op) -> WalkResult {
      const DotInstruction *dot =
          target.findDot([&](auto &known) { return known.name == op.getInstruction(); });
      if (dot && shapeOf(op.getScales()).back() == 2 * target.lanes &&
          dot->group() == (elementOf(op.getLhs()).isF32() ? 1 : 4))
        return WalkResult::advance();
      return op.emitOpError("is packed for another CPU");
    });
  if (packing.wasInterrupted())
    return failure();
  return cpu::CpuLowering(model, target, tuning).lower();
}
