#include "compiler/report/Report.h"

#include "codegen/generate/PlanAction.h"
#include "codegen/generate/Program.h"
#include "dialect/ingot/Types.h"
#include "dialect/support/Signature.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot::report {
namespace {

std::string typeText(ShapeRef shape, Type element) {
  std::string extents = llvm::formatv("{0:$[×]}", llvm::make_range(shape.begin(), shape.end()));
  return llvm::formatv("{0} {1}", storageType(element), shape.empty() ? "scalar" : extents);
}

std::string typeText(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? typeText(shapeOf(tensor), tensor.getElementType()) : "";
}

void addSource(Node &node, unsigned source) {
  if (!llvm::is_contained(node.sources, source))
    node.sources.push_back(source);
}

/// Makes one node of the ops that came from one source operator. Constants are left out.
class OperatorGraph {
public:
  explicit OperatorGraph(func::FuncOp model) {
    for (BlockArgument argument : model.getArguments()) {
      nodeOf[argument] = graph.size();
      addPort(model.getArgAttrDict(argument.getArgNumber()), "input", argument);
    }
    for (Operation &op : model.front().without_terminator())
      add(op);
    for (auto [i, result] : llvm::enumerate(model.front().back().getOperands())) {
      if (i >= model.getNumResults() || model.getResultAttr(i, signature::tap))
        continue;
      addPort(model.getResultAttrDict(i), "output", result);
      if (nodeOf.contains(result))
        addSource(graph.back(), nodeOf[result]);
    }
  }

  Graph graph;

private:
  void addPort(DictionaryAttr attributes, StringRef role, Value value) {
    NamedAttrList list(attributes);
    auto state = dyn_cast_if_present<StringAttr>(list.get(signature::state));
    auto name = state ? state : dyn_cast_if_present<StringAttr>(list.get(signature::name));
    std::string title = ((state ? "state" : role) + " " + (name ? name.getValue() : "")).str();
    auto declared = dyn_cast_if_present<TypeAttr>(list.get(signature::declaredType));
    Type element = declared ? declared.getValue() : elementOf(value);
    graph.push_back({Node::Kind::Port, title, typeText(shapeOf(value), element), {}, {}});
  }

  void add(Operation &op) {
    SetVector<Value> operands(llvm::from_range, op.getOperands());
    getUsedValuesDefinedAbove(op.getRegions(), operands);
    operands.remove_if([&](Value operand) { return !nodeOf.contains(operand); });
    if (op.getNumResults() == 0 || (operands.empty() && op.getNumRegions() == 0))
      return;
    SmallVector<StringRef> names = operatorsAt(op.getLoc());
    if (names.empty() || graph.empty() || !llvm::equal(graph.back().operators, names)) {
      std::string title = names.empty() ? op.getName().stripDialect().str() : describe(names);
      graph.push_back({Node::Kind::Work, title, "", {names.begin(), names.end()}, {}});
    }
    unsigned self = graph.size() - 1;
    graph.back().detail = typeText(op.getResult(0).getType());
    for (Value operand : operands)
      if (nodeOf[operand] != self)
        addSource(graph.back(), nodeOf[operand]);
    for (Value result : op.getResults())
      nodeOf[result] = self;
  }

  DenseMap<Value, unsigned> nodeOf;
};

/// The bytes that a kernel reaches through a reference, however often it reads each.
double bytesOf(const plan::Reference &tensor) {
  double bytes = byteWidth(tensor.buffer->element);
  for (auto [axis, extent] : llvm::enumerate(typicalOf(tensor.layout.shape)))
    bytes *= tensor.layout.variesAlong(axis) ? extent : std::min<int64_t>(extent, 1);
  return std::min<double>(bytes, tensor.buffer->bytes.typical());
}

/// Fills in a variant's kernels, their graph and their memory.
class PlanReader {
public:
  PlanReader(Variant &variant, const plan::Plan &plan, const Interface &interface)
      : variant(variant), graph(variant.fused), interface(interface) {
    for (const plan::Stage &stage : plan.stages)
      add(stage.commands, 1);
    for (const plan::Buffer &buffer : plan.buffers) {
      if (buffer.space == plan::Space::Output || buffer.space == plan::Space::State) {
        SmallVector<unsigned, 2> sources = writers.lookup(&buffer);
        if (!sources.empty())
          graph[addPort(buffer)].sources = sources;
      }
    }
    variant.weightBytes = std::ssize(plan.weights.bytes());
    variant.stateBytes = interface.stateBytes;
    variant.arenaBytes = plan.arenaBytes().typical();
    variant.peakBytes = std::min(plan.peakBytes, variant.arenaBytes);
    auto shapes =
        llvm::map_range(interface.inputs, [](const Port &p) { return typeText(p.declaredType()); });
    variant.inputs = llvm::join(shapes, ", ");
    SetVector<int64_t> dimensions;
    for (const Port &port : interface.inputs)
      for (Extent extent : port.shape())
        if (extent.isOpen() && dimensions.insert(extent.stored()))
          variant.inputs += llvm::formatv("{0} {1} = {2}", dimensions.size() == 1 ? ", at" : ",",
                                          extent, extent.typical());
  }

private:
  unsigned addPort(const plan::Buffer &buffer) {
    bool isInput = buffer.space == plan::Space::Input, isState = buffer.space == plan::Space::State;
    auto isHere = [&](const Port &port) { return port.offset == buffer.offset && port.bytes(); };
    const Port &port = isState ? *llvm::find_if(interface.state, isHere)
                               : (isInput ? interface.inputs : interface.outputs)[buffer.index];
    std::string title = ((isState ? "state " : isInput ? "input " : "output ") + port.name).str();
    graph.push_back({Node::Kind::Port, title, typeText(port.declaredType()), {}, {}});
    return graph.size() - 1;
  }

  void add(ArrayRef<plan::Command> commands, double iterations) {
    for (const plan::Command &command : commands) {
      if (const auto *repeat = std::get_if<plan::Repeat>(&command))
        add(repeat->body, iterations * static_cast<double>(repeat->count.typical()));
      else
        add(std::get<plan::Launch>(command), iterations);
    }
  }

  void read(const plan::Reference &input, Node &node, Kernel &kernel) {
    const plan::Buffer &buffer = *input.buffer;
    (buffer.space == plan::Space::Weights ? kernel.weightBytes : kernel.readBytes) +=
        bytesOf(input);
    for (unsigned writer : writers.lookup(&buffer))
      addSource(node, writer);
    if (buffer.bytes && !writers.contains(&buffer) &&
        (buffer.space == plan::Space::Input || buffer.space == plan::Space::State)) {
      if (!ports.contains(&buffer))
        ports[&buffer] = addPort(buffer);
      addSource(node, ports[&buffer]);
    }
    touch(buffer);
  }

  void add(const plan::Launch &launch, double iterations) {
    SmallVector<StringRef> names = operatorsAt(launch.location);
    const plan::Reference &result = launch.outputs.front();
    Kernel kernel{0, launch.op ? launch.op->getName().stripDialect().str() : "copy", iterations,
                  static_cast<double>(launch.work())};
    Node node{launch.op ? Node::Kind::Work : Node::Kind::Copy,
              names.empty() ? kernel.kind : describe(names),
              typeText(result.layout.shape, result.buffer->element),
              {names.begin(), names.end()},
              {}};
    for (const plan::Reference &input : launch.inputs)
      read(input, node, kernel);
    kernel.node = graph.size();
    for (const plan::Reference &output : launch.outputs) {
      kernel.writtenBytes += bytesOf(output);
      if (output.buffer->bytes && !llvm::is_contained(writers[output.buffer], kernel.node))
        writers[output.buffer].push_back(kernel.node);
      touch(*output.buffer);
    }
    graph.push_back(std::move(node));
    variant.kernels.push_back(std::move(kernel));
  }

  void touch(const plan::Buffer &buffer) {
    if (buffer.space != plan::Space::Arena)
      return;
    size_t now = variant.kernels.size();
    auto [known, isNew] = blockOf.try_emplace(&buffer, variant.blocks.size());
    if (isNew)
      variant.blocks.push_back({buffer.offset.typical(), buffer.bytes.typical(), now, now});
    variant.blocks[known->second].last = now;
  }

  Variant &variant;
  Graph &graph;
  const Interface &interface;
  DenseMap<const plan::Buffer *, SmallVector<unsigned, 2>> writers;
  DenseMap<const plan::Buffer *, unsigned> ports;
  DenseMap<const plan::Buffer *, size_t> blockOf;
};

} // namespace
} // namespace ingot::report

namespace ingot {

Report::Report(MLIRContext &context, bool isWanted) : context(context), isWanted(isWanted) {
  if (!isWanted)
    return;
  context.registerActionHandler([this](function_ref<void()> run, const tracing::Action &action) {
    if (const auto *planned = dyn_cast<PlanAction>(&action); planned && !next.target.empty())
      (void)report::PlanReader(variants.emplace_back(next), planned->plan, planned->interface);
    run();
  });
}

Report::~Report() {
  if (isWanted)
    context.registerActionHandler(nullptr);
}

void Report::setModel(ModuleOp module) {
  auto model = module.lookupSymbol<func::FuncOp>(signature::entry);
  if (isWanted && model && !model.isExternal())
    next.operators = report::OperatorGraph(model).graph;
}

void Report::setTarget(const Target &target) {
  next.target = (target.name() + (target.cpu.empty() ? "" : " ") + target.cpu).str();
}

} // namespace ingot
