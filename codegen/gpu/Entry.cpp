#include "codegen/gpu/Entry.h"

#include "codegen/gpu/Generators.h"
#include "codegen/gpu/Grouping.h"
#include "dialect/kernel/GpuOps.h"

#include "mlir/IR/IRMapping.h"

namespace ingot::gpu {

/// Whether a launch is a product whose weights, the same in every iteration, are worth keeping.
static bool hasWeightsToKeep(const plan::Launch &launch, const GpuProfile &gpu) {
  return isa_and_present<prim::ContractOp>(launch.op) && !launch.isOpen() &&
         launch.work() >= gpu.launchWork / 16 &&
         launch.inputs[1].buffer->space == plan::Space::Weights &&
         launch.inputs[1].loopStrides.empty();
}

EntryBuilder::EntryBuilder(ProgramBuilder &program, const GpuProfile &gpu, Tuning &tuning,
                           StringRef name, ShapeRef loops)
    : program(program), gpu(gpu), tuning(tuning), entry(program.addFunctionOnSpaces(name)),
      builder(entry.getLoc(), entry.front().getTerminator()),
      scratch(kernel::LocalOp::create(builder, scratchType(0))),
      hostIterations(builder.unflatten(
          Index(kernel::IterationOp::create(builder), {0, product(loops) - 1}), loops)) {}

MemRefType EntryBuilder::scratchType(int64_t bytes) {
  return MemRefType::get({bytes}, builder.getI8Type(), AffineMap(),
                         builder.getI64IntegerAttr(localSpace));
}

KernelCall EntryBuilder::prepare(const plan::Launch &launch, const Scope &scope) {
  KernelCall kernel = program.generate(launch, [&](KernelBuilder &inside, Problem &problem) {
    return generate(inside, problem, scope, tuning);
  });
  localBytes = std::max(localBytes, kernel.generated.localBytes);
  assert(localBytes <= gpu.localBytes);
  groupSize = kernel.generated.groupSize;
  operators.insert_range(kernel.operators);
  return kernel;
}

void EntryBuilder::call(const KernelCall &kernel, SmallVector<Value> arguments, const Index &task) {
  func::FuncOp function = kernel.function;
  arguments.push_back(builder.valueOf(task));
  if (kernel.generated.localBytes)
    arguments.push_back(kernel::ViewOp::create(builder, function.getArgumentTypes().back(), scratch,
                                               builder.valueOf(0)));
  if (kernel.generated.kind != unrolledKind)
    return (void)func::CallOp::create(builder, function, arguments);
  IRMapping mapping;
  mapping.map(function.getArguments(), arguments);
  for (Operation &op : function.front().without_terminator())
    builder.clone(op, mapping);
  inlined.push_back(function);
}

void EntryBuilder::spread(const plan::Launch &launch, Extent runs) {
  KernelCall kernel = prepare(launch, {gpu});
  groups = kernel.generated.tasks * runs;
  Index task(kernel::GroupOp::create(builder), {0, kernel.generated.tasks - 1});
  call(kernel, program.arguments(builder, kernel, entry.getArguments(), hostIterations), task);
}

void EntryBuilder::spread(const plan::Repeat &parts) {
  Nest nest(parts);
  groups = product(nest.counts);
  Index group(kernel::GroupOp::create(builder), {0, groups - 1});
  share(nest.body, joined(hostIterations, builder.unflatten(group, nest.counts)));
}

void EntryBuilder::chain(const plan::Repeat &loop, const plan::Repeat &wave) {
  Nest nest(wave);
  groups = product(nest.counts);
  localBytes = sizeof(int32_t);
  Shape shape{loop.count, std::ssize(loop.body), groups};
  auto turns = kernel::TurnsOp::create(builder, entry.getArguments().back(), scratch,
                                       builder.valueOf(product(shape)), groups);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&turns.getRegion(), {}, builder.getIndexType(), turns.getLoc());
  Point at = builder.unflatten(Index(body->getArgument(0), {0, product(shape) - 1}), shape);
  Index part = at.pop_back_val();
  share(nest.body, joined(joined(hostIterations, at), builder.unflatten(part, nest.counts)));
}

void EntryBuilder::callAllTasks(const KernelCall &kernel, const SmallVector<Value> &arguments) {
  bool usesScratch = kernel.generated.localBytes != 0;
  builder.loop(0, kernel.generated.tasks, 1, [&](const Index &task) {
    call(kernel, arguments, task);
    if (usesScratch)
      kernel::BarrierOp::create(builder, /*global=*/true);
  });
  if (!usesScratch)
    kernel::BarrierOp::create(builder, /*global=*/true);
}

// A driver inlines every call, and its time grows faster than the code. So calls that repeat, as
// the time steps of an unrolled recurrence do, become a loop again.
void EntryBuilder::callInTurn(ArrayRef<KernelCall> kernels, const Point &iterations) {
  while (!kernels.empty()) {
    size_t period = 1, repeats = 1;
    for (size_t trial = 1; trial * 2 <= kernels.size(); ++trial) {
      size_t end = trial;
      while (end < kernels.size() && program.areAlike(kernels[end - trial], kernels[end]))
        ++end;
      if (trial * (end / trial - 1) > period * (repeats - 1))
        std::tie(period, repeats) = std::pair(trial, end / trial);
    }
    builder.loop(0, repeats, 1, [&](const Index &iteration) {
      for (size_t i = 0; i < period; ++i) {
        SmallVector<KernelCall, 0> instances;
        for (size_t at = i; at < period * repeats; at += period)
          instances.push_back(kernels[at]);
        callAllTasks(kernels[i],
                     repeats == 1
                         ? program.arguments(builder, kernels[i], entry.getArguments(), iterations)
                         : program.argumentsOfIteration(builder, instances, entry.getArguments(),
                                                        iteration));
      }
    });
    kernels = kernels.drop_front(period * repeats);
  }
}

/// Hoists reads of weights out of a loop, and the arithmetic that is invariant in it.
void EntryBuilder::keepWeights(Operation *loop) {
  Region &body = loop->getRegion(0);
  auto isFixed = [&](Value value) { return !body.isAncestor(value.getParentRegion()); };
  // The other weights are left to the cache. A device with fewer registers than the profile spills
  // these, which costs what reading them did.
  constexpr int64_t otherRegisters = 40;
  int64_t kept = 0;
  for (Operation &op : llvm::make_early_inc_range(body.front().without_terminator())) {
    if (op.getNumRegions() != 0 || !llvm::all_of(op.getOperands(), isFixed))
      continue;
    auto load = dyn_cast<kernel::LoadOp>(op);
    auto view = load ? load.getBuffer().getDefiningOp<kernel::ViewOp>() : nullptr;
    bool readsWeights = view && view.getBuffer() == entry.getArgument(0);
    kept += readsWeights ? load.getCount() : 0;
    if (readsWeights ? kept <= gpu.registers - otherRegisters : isPure(&op))
      op.moveBefore(loop);
  }
}

void EntryBuilder::share(ArrayRef<plan::Command> commands, const Point &iterations,
                         bool isLongLoop) {
  constexpr int64_t leastLongLoop = 8;
  SmallVector<KernelCall, 0> pending;
  for (const plan::Command &command : commands) {
    const auto *repeat = std::get_if<plan::Repeat>(&command);
    if (!repeat) {
      const auto &launch = std::get<plan::Launch>(command);
      pending.push_back(prepare(launch, {gpu, true, isLongLoop && hasWeightsToKeep(launch, gpu)}));
      continue;
    }
    callInTurn(std::exchange(pending, {}), iterations);
    // All items must have read a condition before any writes to its place.
    auto afterCondition = [&] {
      if (repeat->condition)
        kernel::BarrierOp::create(builder, /*global=*/true);
    };
    size_t inlinedBefore = inlined.size();
    program.repeat(builder, *repeat, entry.getArguments(), iterations, [&](const Index &iteration) {
      afterCondition();
      share(repeat->body, joined(iterations, iteration), repeat->count.typical() >= leastLongLoop);
    });
    if (inlined.size() > inlinedBefore && repeat->count.typical() >= leastLongLoop)
      keepWeights(&*std::prev(builder.getInsertionPoint()));
    afterCondition();
  }
  callInTurn(pending, iterations);
}

void EntryBuilder::launch(KernelBuilder &host, ValueRange spaces) {
  scratch.getResult().setType(scratchType(localBytes));
  program.finishFunction(entry);
  entry->setAttr(program::groupSize,
                 builder.getI64IntegerAttr(groupSize ? groupSize : gpu.groupSize));
  BitVector unused;
  SmallVector<Value> used;
  for (auto [parameter, space] : llvm::zip_equal(entry.getArguments(), spaces)) {
    unused.push_back(parameter.use_empty());
    if (!parameter.use_empty())
      used.push_back(space);
  }
  (void)entry.eraseArguments(unused);
  SmallVector<int32_t> values = program.generalize(entry);
  auto op = program.launch(host, entry.getName(), used, groups, describe(operators.getArrayRef()));
  if (!values.empty())
    op->setAttr(program::values, host.getDenseI32ArrayAttr(values));
}

} // namespace ingot::gpu
