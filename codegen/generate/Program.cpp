#include "codegen/generate/Program.h"

#include "codegen/generate/Parameters.h"
#include "codegen/generate/PlanAction.h"
#include "dialect/kernel/CpuOps.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Blobs.h"
#include "dialect/support/Signature.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot {
namespace {

func::FuncOp emptyFunction(Location location, StringRef name) {
  auto function =
      func::FuncOp::create(location, name, FunctionType::get(location.getContext(), {}, {}));
  auto builder = OpBuilder::atBlockEnd(function.addEntryBlock());
  func::ReturnOp::create(builder, location);
  return function;
}

plan::Weights inheritedWeights(ModuleOp module) {
  auto sizes = module->getAttrOfType<DenseI64ArrayAttr>(program::weightSizes);
  auto elements = module->getAttrOfType<ElementsAttr>(program::weights);
  return sizes && elements ? plan::Weights(reclaimElements(elements), sizes) : plan::Weights();
}

} // namespace

func::FuncOp findModel(ModuleOp module) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  if (!model || !model.getBody().hasOneBlock() ||
      llvm::range_size(module.getOps()) != (module.lookupSymbol(signature::prepare) ? 2 : 1)) {
    module.emitError("a model must be one function, @") << signature::entry << ", of one block";
    return {};
  }
  for (Operation *op : prim::tensorOps(model)) {
    if (!isa_and_present<prim::PrimDialect>(op->getDialect()) && !isa<func::ReturnOp>(op)) {
      op->emitOpError("cannot be compiled: it is neither an operator nor a primitive");
      return {};
    }
    if (isa<prim::ParameterOp>(op) && !op->hasAttr(plan::blockOffset) &&
        !module.lookupSymbol(signature::prepare)) {
      op->emitOpError("needs a function @") << signature::prepare;
      return {};
    }
  }
  return succeeded(verifyInterface(model)) ? model : nullptr;
}

llvm::Expected<Target> targetOf(ModuleOp module) {
  auto name = module->getAttrOfType<StringAttr>(program::target);
  auto cpu = module->getAttrOfType<StringAttr>(program::cpu);
  return Target::parse(name ? name.getValue() : "", cpu ? cpu.getValue() : "");
}

Interface interfaceOf(ModuleOp module) {
  return Interface(module.lookupSymbol<func::FuncOp>(signature::entry));
}

ModuleOp preparationOf(ModuleOp module) {
  auto inner = module.getOps<ModuleOp>();
  return !inner.empty() && (*inner.begin())->hasAttr(program::blockBytes) ? *inner.begin()
                                                                          : nullptr;
}

void tidy(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance(function);
  eliminateCommonSubExpressions(rewriter, dominance, function);
  prim::eraseDeadOps(function);
}

ProgramBuilder::ProgramBuilder(func::FuncOp model, const Target &target,
                               function_ref<void(plan::Plan &)> rearrange)
    : target(target), model(model), module(model->getParentOfType<ModuleOp>()), interface(model),
      plan(plan::bufferize(model, inheritedWeights(module))) {
  module->setAttr(program::target, StringAttr::get(model.getContext(), target.name()));
  module->setAttr(program::cpu, StringAttr::get(model.getContext(), target.processor()));
  rearrange(plan);
  plan::Thrift thrift;
  if (target.kind == Target::Kind::Cpu && target.savesMemory())
    thrift = target.ramBytes ? plan::Thrift{*target.ramBytes - interface.stateBytes, 0}
                             : plan::Thrift{0, 30};
  plan::layOutArena(plan, thrift);
  auto isOpen = [](const Port &port) { return port.shape().isOpen(); };
  if (plan.stages.size() > 1 || llvm::any_of(interface.inputs, isOpen))
    sizes.emplace(interface);
  hasParameters = llvm::any_of(
      plan.buffers, [](auto &buffer) { return buffer.space == plan::Space::Parameters; });
}

void ProgramBuilder::advanceHistories(KernelBuilder &builder, ValueRange spaces) const {
  for (const Port &port : interface.state) {
    if (!port.history)
      continue;
    int64_t rows = port.history->rows.shape[0];
    Value ring = kernel::ViewOp::create(builder, bufferType(builder.getI32Type()),
                                        spaces[static_cast<unsigned>(plan::Space::State)],
                                        builder.valueOf(port.keptOffset));
    kernel::AdvanceOp::create(builder, ring, builder.valueOf(port.history->added), rows,
                              port.bytes() / rows);
  }
}

void ProgramBuilder::forEachStage(KernelBuilder &builder,
                                  function_ref<void(ArrayRef<plan::Command>)> lower) const {
  for (const plan::Stage &stage : plan.stages) {
    lower(stage.commands);
    if (stage.measures)
      kernel::EndStageOp::create(builder);
  }
}

kernel::LaunchOp ProgramBuilder::launch(KernelBuilder &builder, StringRef kernel,
                                        ValueRange buffers, Extent tasks, StringRef operators,
                                        Extent isWorthSharing) {
  auto slotOf = [&](Extent extent) {
    return extent.isOpen() ? builder.getI64IntegerAttr(sizes->slotOf(extent)) : nullptr;
  };
  return kernel::LaunchOp::create(builder, kernel, buffers, tasks.typical(), operators,
                                  isWorthSharing != 0, slotOf(tasks), slotOf(isWorthSharing));
}

void ProgramBuilder::readSizes(func::FuncOp function, function_ref<Value()> table) {
  auto start = OpBuilder::atBlockBegin(&function.front());
  Value known;
  function.walk([&](kernel::ExtentOp op) {
    known = known ? known : table();
    op.replaceAllUsesWith(kernel::SizeOp::create(start, op.getLoc(), op.getType(), known,
                                                 sizes->slotOf(op.getValue()))
                              .getResult());
    if (start.getInsertionPoint() == op->getIterator())
      start.setInsertionPointAfter(op);
    op.erase();
  });
}

void ProgramBuilder::finishFunction(func::FuncOp function) {
  tidy(function);
  readSizes(function, [&] { return function.getArguments().end()[-2]; });
}

void ProgramBuilder::limitBuffers(int64_t bytes, StringRef name) {
  std::string error = llvm::formatv(
      "the run needs a buffer of more than {0} bytes, which is the limit of the {1} target", bytes,
      name);
  if (!sizes)
    return;
  for (const plan::Stage &stage : plan.stages)
    sizes->require(stage.arenaBytes <= bytes, error);
  for (const Port &port : llvm::concat<Port>(interface.inputs, interface.outputs))
    sizes->require(port.bytes() <= bytes, error);
}

LogicalResult ProgramBuilder::addSizeProgram() {
  for (const plan::Buffer &buffer : plan.buffers)
    if (buffer.element)
      sizes->require(buffer.bytes <= INT32_MAX * byteWidth(buffer.element),
                     "a tensor would have more than 2147483647 elements, which is the limit");
  FailureOr<plan::SizeProgram> program = sizes->finish(plan.stages, model.getLoc());
  if (failed(program))
    return failure();
  module->setAttr(program::sizes, program->toAttribute(Builder(module)));
  Shape all{plan.arenaBytes()};
  for (const Port &port : llvm::concat<Port>(interface.inputs, interface.outputs))
    all.append(port.shape().begin(), port.shape().end());
  for (Extent extent : all)
    for (Extent dimension : dimensionsOf(extent))
      if (!isBounded(dimension) && !module->hasAttr(program::unbounded))
        module->setAttr(program::unbounded, StringAttr::get(module.getContext(), dimension.text()));
  return success();
}

KernelCall ProgramBuilder::generate(const plan::Launch &launch, Generator generator) {
  KernelCall call;
  call.function = emptyFunction(launch.location, "kernel");
  call.operators = operatorsAt(launch.location);
  Problem problem = bindParameters(call, launch, plan);

  KernelBuilder builder(launch.location, call.function.front().getTerminator());
  call.generated = generator(builder, problem);
  call.function.setType(builder.getFunctionType(call.function.front().getArgumentTypes(), {}));
  for (BlockArgument added : call.function.getArguments().drop_front(call.buffers.size()))
    call.function.setArgAttr(added.getArgNumber(), program::name,
                             cast<NameLoc>(added.getLoc()).getName());
  tidy(call.function);
  readSizes(call.function, [&] {
    Type i64 = builder.getI64Type();
    (void)call.function.insertArgument(call.buffers.size(), bufferType(i64),
                                       parameterAttributes(builder, "sizes", true, true),
                                       launch.location);
    plan.buffers.push_back({plan::Space::Sizes, 0, 0, 0, i64});
    call.buffers.push_back({&plan.buffers.back(), {}, {}});
    return call.function.getArgument(call.buffers.size() - 1);
  });
  if (func::FuncOp twin = findTwin(call.function)) {
    call.function = twin;
    return call;
  }
  call.function.setName(kernelName(call.operators, call.generated.kind) + "_" +
                        std::to_string(kernelCount++));
  call.function.setPrivate();
  module.insert(model, call.function);
  return call;
}

func::FuncOp ProgramBuilder::findTwin(func::FuncOp kernel) {
  llvm::hash_code hash = llvm::hash_combine(kernel.getFunctionType(), kernel.getArgAttrsAttr());
  kernel.getBody().walk(
      [&](Operation *op) { hash = llvm::hash_combine(hash, op->getName(), op->hashProperties()); });
  for (func::FuncOp known : kernels[hash]) {
    if (known.getArgAttrsAttr() == kernel.getArgAttrsAttr() &&
        OperationEquivalence::isRegionEquivalentTo(&known.getBody(), &kernel.getBody(),
                                                   OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return known;
    }
  }
  kernels[hash].push_back(kernel);
  return {};
}

SmallVector<int32_t> ProgramBuilder::generalize(func::FuncOp &function) {
  constexpr size_t mostValues = 32;
  SmallVector<int32_t> values;
  if (!sizes)
    return values;
  for (kernel::ViewOp view : llvm::to_vector(function.getOps<kernel::ViewOp>())) {
    auto size = view.getOffset().getDefiningOp<kernel::SizeOp>();
    std::optional<int64_t> value = size ? size.getSlot() : constantOf(view.getOffset());
    if (!value || !llvm::isInt<32>(*value) || !isa<BlockArgument>(view.getBuffer()) ||
        values.size() == mostValues)
      continue;
    values.push_back(static_cast<int32_t>(*value));
    KernelBuilder builder(view.getLoc(), view);
    (void)function.insertArgument(function.getNumArguments(), builder.getIndexType(), {},
                                  view.getLoc());
    Value offset = function.getArguments().back();
    if (size)
      offset = arith::IndexCastOp::create(
          builder, builder.getIndexType(),
          kernel::LoadOp::create(builder, builder.getI64Type(), size.getTable(), offset));
    view.getOffsetMutable().assign(offset);
  }
  prim::eraseDeadOps(function);
  if (func::FuncOp twin = findTwin(function))
    function = twin;
  return values;
}

func::FuncOp ProgramBuilder::addFunctionOnSpaces(StringRef name) {
  func::FuncOp function = emptyFunction(UnknownLoc::get(module.getContext()), name);
  Builder builder(function);
  SmallVector<DictionaryAttr> attributes;
  auto add = [&](const Twine &space, bool readOnly) {
    attributes.push_back(parameterAttributes(builder, space, readOnly, false));
  };
  add("weights", true);
  add("state", false);
  add("arena", false);
  for (size_t i = 0; i < interface.inputs.size(); ++i)
    add("input" + Twine(i), true);
  for (size_t i = 0; i < interface.outputs.size(); ++i)
    add("output" + Twine(i), false);
  if (hasParameters)
    add("parameters", true);
  if (sizes)
    add("sizes", true);
  add("status", false);
  // All at once, since a context keeps each list of types and of attributes that it has seen.
  SmallVector<Type> types(attributes.size(), bufferType(builder.getI8Type()));
  if (sizes)
    types.end()[-2] = bufferType(builder.getI64Type());
  function.front().addArguments(types, SmallVector<Location>(types.size(), function.getLoc()));
  function.setType(builder.getFunctionType(types, {}));
  function.setAllArgAttrs(attributes);
  module.push_back(function);
  return function;
}

unsigned ProgramBuilder::spaceOf(const plan::Buffer &buffer) const {
  unsigned firstInput = static_cast<unsigned>(plan::Space::Input);
  if (buffer.space == plan::Space::Output)
    return firstInput + interface.inputs.size() + buffer.index;
  if (buffer.space >= plan::Space::Parameters)
    return firstInput + interface.inputs.size() + interface.outputs.size() +
           (hasParameters && buffer.space != plan::Space::Parameters) +
           (sizes && buffer.space == plan::Space::Status);
  return static_cast<unsigned>(buffer.space) + buffer.index;
}

Value ProgramBuilder::address(KernelBuilder &builder, const plan::Reference &reference,
                              ValueRange spaces, ArrayRef<Index> iterations,
                              const Index &copy) const {
  if (reference.alternate) {
    auto within = [&](plan::Buffer *own) {
      return address(builder, {own, reference.layout, reference.loopStrides}, spaces, iterations);
    };
    Value first = within(reference.buffer), second = within(reference.alternate);
    return arith::SelectOp::create(
        builder, builder.inRange(iterations[reference.alternatingLoop], 1).value, first, second);
  }
  const plan::Buffer &buffer = *reference.buffer;
  if (buffer.space == plan::Space::Sizes)
    return spaces[spaceOf(buffer)];
  Index element = reference.layout.offset.constant;
  for (auto [stride, iteration] : llvm::zip_first(reference.loopStrides, iterations))
    element = element + iteration * stride;
  Index offset = element * byteWidth(buffer.element) + buffer.offset;
  if (buffer.isRing) {
    Value ring =
        kernel::ViewOp::create(builder, bufferType(builder.getI32Type()), spaces[spaceOf(buffer)],
                               builder.valueOf(buffer.offset - bufferAlignment));
    Value start = kernel::LoadOp::create(builder, builder.getI32Type(), ring, builder.valueOf(0));
    offset = offset + Index(arith::IndexCastOp::create(builder, builder.getIndexType(), start),
                            {0, buffer.bytes});
  }
  if (buffer.holder)
    offset = offset + copy * (buffer.holder->bytes / buffer.holder->copies);
  return kernel::ViewOp::create(builder, bufferType(buffer.element), spaces[spaceOf(buffer)],
                                builder.valueOf(offset));
}

SmallVector<Value> ProgramBuilder::arguments(KernelBuilder &builder, const KernelCall &call,
                                             ValueRange spaces, ArrayRef<Index> iterations,
                                             const Index &copy) const {
  return llvm::map_to_vector(call.buffers, [&](const plan::Reference &reference) {
    return address(builder, reference, spaces, iterations, copy);
  });
}

bool ProgramBuilder::areAlike(const KernelCall &a, const KernelCall &b) const {
  return a.function == b.function && a.generated.tasks == b.generated.tasks &&
         llvm::equal(a.buffers, b.buffers, [&](const plan::Reference &x, const plan::Reference &y) {
           return x.loopStrides.empty() && y.loopStrides.empty() &&
                  !Shape{x.buffer->offset, y.buffer->offset, x.layout.offset.constant,
                         y.layout.offset.constant}
                       .isOpen() &&
                  spaceOf(*x.buffer) == spaceOf(*y.buffer);
         });
}

SmallVector<Value> ProgramBuilder::argumentsOfIteration(KernelBuilder &builder,
                                                        ArrayRef<KernelCall> calls,
                                                        ValueRange spaces, const Index &iteration) {
  ArrayRef<plan::Reference> buffers = calls.front().buffers;
  std::vector<int32_t> offsets;
  for (const KernelCall &call : calls)
    for (const plan::Reference &reference : call.buffers)
      offsets.push_back(reference.buffer->offset +
                        reference.layout.offset.constant * byteWidth(reference.buffer->element));
  int64_t start = plan.weights.add(
      {reinterpret_cast<const char *>(offsets.data()), offsets.size() * sizeof(int32_t)});
  Tensor table{kernel::ViewOp::create(builder, bufferType(builder.getI32Type()), spaces.front(),
                                      builder.valueOf(start)),
               prim::Layout::dense({std::ssize(calls), std::ssize(buffers)})};
  return llvm::map_to_vector(llvm::seq(std::ssize(buffers)), [&](int64_t i) -> Value {
    Value offset = arith::IndexCastOp::create(builder, builder.getIndexType(),
                                              builder.load(table, {iteration, i}).value());
    return kernel::ViewOp::create(builder, bufferType(buffers[i].buffer->element),
                                  spaces[spaceOf(*buffers[i].buffer)], offset);
  });
}

void ProgramBuilder::repeat(KernelBuilder &builder, const plan::Repeat &loop, ValueRange spaces,
                            ArrayRef<Index> iterations, function_ref<void(Index)> body,
                            const Index &copy) const {
  if (!loop.condition)
    return builder.loop(0, loop.count, 1, body);
  auto op =
      kernel::WhileOp::create(builder, address(builder, *loop.condition, spaces, iterations, copy));
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&op.getRegion());
  body(0);
}

LogicalResult ProgramBuilder::finish() {
  if (sizes && failed(addSizeProgram()))
    return failure();
  int64_t arenaBytes = plan::expected(plan.arenaBytes());
  if (auto open = module->getAttrOfType<StringAttr>(program::unbounded); open && target.ramBytes)
    return emitError(model.getLoc(), "--ram needs a range for each dimension: add --dim=")
           << open.getValue() << "=LOW..HIGH";
  if (int64_t needed = interface.stateBytes + arenaBytes; needed > target.ramBytes.value_or(needed))
    return emitError(plan.peakLocation ? Location(plan.peakLocation) : model.getLoc())
           << "the model needs " << needed << " bytes of RAM, and --ram allows " << *target.ramBytes
           << ": " << interface.stateBytes << " for its state and " << arenaBytes

           << " for its arena, which is fullest here";
  module.getContext()->executeAction<PlanAction>([] {}, {}, plan, interface);
  model.eraseBody();
  model.setPrivate();
  Builder builder(module);
  std::vector<char> weights = plan.weights.takeBytes();
  auto type = RankedTensorType::get({std::ssize(weights)}, builder.getI8Type());
  module->setAttr(program::weights, takeElements(type, std::move(weights)));
  if (target.gpu || module->hasAttr(program::shapes) || module->hasAttr(program::blockBytes))
    module->setAttr(program::weightSizes, builder.getDenseI64ArrayAttr(plan.weights.sizes()));
  module->setAttr(program::arenaBytes, builder.getI64IntegerAttr(arenaBytes));
  module->setAttr(program::peakBytes, builder.getI64IntegerAttr(plan.peakBytes));
  return success();
}

} // namespace ingot
