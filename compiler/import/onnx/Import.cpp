#include "compiler/import/onnx/Import.h"

#include "compiler/import/common/ModelBuilder.h"
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Graph.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace ingot::onnx {
namespace {

using Ports = SmallVector<const schema::Port *>;

/// Exporters write an unknown extent as a name, as nothing or as -1.
bool isOpen(const schema::Port::Extent &extent) {
  return !extent.has_value() || extent.value() < 0;
}

const auto &extentsOf(const schema::Port &port) { return port.type().tensor().shape().extents(); }

/// Exporters write "?" for extents that have nothing to do with each other.
StringRef nameOf(const schema::Port::Extent &extent) {
  return isOpen(extent) && llvm::any_of(extent.name(), llvm::isAlnum) ? StringRef(extent.name())
                                                                      : "";
}

/// The ranges of the inputs' named dimensions.
class Dimensions {
public:
  /// Takes them from the options' `dims`, and then from the shapes that are given for inputs.
  LogicalResult fix(const Ports &inputs, const ImportOptions &options, Location loc) {
    for (const schema::Port *input : inputs) {
      if (!input->type().tensor().has_shape() && !options.shapeFor(input->name()))
        return emitError(loc) << "input '" << input->name()
                              << "' has no shape; add --input-shape=" << input->name()
                              << "=N,N,..., with a number or LOW..HIGH for N";
      for (const auto &extent : extentsOf(*input))
        if (isOpen(extent) && !extent.name().empty())
          ranges[extent.name()];
    }
    for (StringRef name : ranges.keys())
      options.noteName(name);
    for (const auto &[name, extent] : options.dims) {
      if (!options.namesFound && !ranges.contains(name))
        return emitError(loc) << "the model's inputs have no dimension named '" << name
                              << "'; they have "
                              << (ranges.empty() ? "none"
                                                 : "'" + llvm::join(ranges.keys(), "', '") + "'");
      ranges[name] = {extent, extent};
    }
    for (const schema::Port *input : inputs)
      if (const SmallVector<IntRange> *given = options.shapeFor(input->name()))
        for (auto [stored, range] : llvm::zip(extentsOf(*input), *given))
          if (ranges.contains(stored.name()) && !ranges[stored.name()])
            ranges[stored.name()] = range;
    return success();
  }

  /// An axis that the options give one extent opens no dimension.
  Shape shapeOf(const schema::Port &port, const ImportOptions &options) const {
    Shape shape;
    const SmallVector<IntRange> *given = options.shapeFor(port.name());
    for (auto [axis, stored] : llvm::enumerate(extentsOf(port))) {
      IntRange range = isOpen(stored)
                           ? ranges.lookup(stored.name()).value_or(IntRange{0, INT32_MAX})
                           : IntRange{stored.value(), stored.value()};
      if (given && axis < given->size() &&
          (nameOf(stored).empty() || (*given)[axis].min == (*given)[axis].max))
        range = (*given)[axis];
      size_t rank = extentsOf(port).size();
      Extent extent = inputExtent(port.name(), axis, rank, range, nameOf(stored));
      // Nothing holds a model to a name that it gives two axes, and some are careless with them.
      if (extent.isOpen() && llvm::is_contained(shape, extent))
        extent = inputExtent(port.name(), axis, rank, {extent.least(), extent.greatest()});
      shape.push_back(extent);
    }
    return shape;
  }

private:
  llvm::MapVector<StringRef, std::optional<IntRange>> ranges;
};

/// The type that a caller sees, or null if no port has this format.
Type portType(const Format *format, Builder builder) {
  if (!format || !format->isEmulated())
    return format ? format->carrier(builder.getContext()) : Type();
  if (format->bits <= 8)
    return {};
  if (format->kind == Format::Unsigned)
    return builder.getIntegerType(format->bits, /*isSigned=*/false);
  return format->isDouble() ? builder.getF64Type() : builder.getBF16Type();
}

const Format *declaredFormat(const schema::Port &port) {
  return Format::withCode(port.type().tensor().element());
}

/// An output need not declare its type.
LogicalResult verifyPort(const schema::Port &port, StringRef role, Location loc) {
  auto error = [&] { return emitError(loc) << role << " '" << port.name() << "' "; };
  int32_t code = port.type().tensor().element();
  if (role == "output" && code == 0)
    return success();
  if (!port.type().has_tensor())
    return error() << "is not a tensor, which Ingot does not support";
  if (!portType(declaredFormat(port), Builder(loc.getContext())))
    return error() << "holds " << typeName(code) << ", which Ingot does not support";
  return success();
}

/// A port of an emulated format is a tensor of signed integers, with the format's bits.
Binding addInput(Graph &graph, ModelBuilder &model, StringRef name, const Shape &shape,
                 const Format &format, bool hasValue) {
  ImplicitLocOpBuilder &builder = graph.program.builder;
  Type element = portType(&format, builder);
  if (format.isEmulated() && (!hasValue || element.isInteger(64)))
    element = builder.getIntegerType(format.bits);
  Value value = model.addInput(name, shape, [&](auto extents, Location at) {
    bool fits = succeeded(verifyLimits(extents, [&] { return emitError(at); }));
    return fits ? tensorType(extents, element) : RankedTensorType();
  });
  if (!value || !format.isEmulated())
    return value;
  if (auto constant = value.getDefiningOp<ConstantOp>()) {
    ElementBytes stored(constant.getValue());
    StringRef bytes(stored.bytes().data(), stored.bytes().size());
    return {makeConstant(bytes, format, shapeOf(value), builder), &format};
  }
  model.declareInput(portType(&format, builder));
  Node node(graph, schema::Node::default_instance(), 0);
  return {fromStoredBits({node, value}, format), &format};
}

LogicalResult addInputs(Graph &graph, ModelBuilder &model, const ImportOptions &options) {
  Location loc = graph.program.builder.getLoc();
  Ports inputs = inputsOf(graph.program.model.graph(), options);
  std::vector<std::string> names;
  for (const schema::Port *input : inputs) {
    if (failed(verifyPort(*input, "input", loc)))
      return failure();
    names.push_back(input->name());
  }
  Dimensions dimensions;
  if (failed(options.verifyNames(names, loc)) || failed(dimensions.fix(inputs, options, loc)))
    return failure();
  for (auto [input, name] : llvm::zip_equal(inputs, makeUnique(names, "input"))) {
    Binding value = addInput(graph, model, name, dimensions.shapeOf(*input, options),
                             *declaredFormat(*input), options.valueFor(name));
    if (!value.tensor)
      return failure();
    graph.write(input->name(), value);
  }
  return success();
}

LogicalResult addOutputs(Graph &graph, const Bindings &results, ModelBuilder &model) {
  const auto &ports = graph.program.model.graph().outputs();
  ImplicitLocOpBuilder &builder = graph.program.builder;
  SmallVector<StringRef> stored = namesOf(ports);
  for (auto [port, name, result] :
       llvm::zip_equal(ports, makeUnique({stored.begin(), stored.end()}, "output"), results)) {
    auto error = [&] { return builder.emitError("output '") << name << "' "; };
    if (!result.tensor)
      return error() << "is not a tensor, which Ingot does not support";
    const Format &format = result.format ? *result.format : Format::of(elementOf(result.tensor));
    if (declaredFormat(port)->isNumeric() && declaredFormat(port) != &format)
      return error() << "is declared as " << declaredFormat(port)->name << ", but its node gives "
                     << format.name;
    if (!portType(&format, builder))
      return error() << "holds " << format.name << ", which Ingot does not support";
    Node node(graph, schema::Node::default_instance(), 0);
    model.addOutput(name,
                    result.format ? toStoredBits({node, result.tensor}, format) : result.tensor);
    if (result.format)
      model.declareOutput(portType(&format, builder));
  }
  return success();
}

/// If it fails, any operators that are missing are reported first: nothing else can mend those.
LogicalResult importGraph(Graph &graph, ModelBuilder &model, const ImportOptions &options) {
  Program &program = graph.program;
  std::vector<Diagnostic> held;
  FailureOr<Bindings> results;
  {
    ScopedDiagnosticHandler hold(program.builder.getContext(), [&](Diagnostic &diagnostic) {
      held.push_back(std::move(diagnostic));
    });
    if (succeeded(addInputs(graph, model, options)))
      results = graph.run(program.model.graph());
  }
  if (failed(results))
    (void)program.reportLacks();
  for (Diagnostic &diagnostic : held)
    program.builder.getContext()->getDiagEngine().emit(std::move(diagnostic));
  return failed(results) ? failure() : addOutputs(graph, *results, model);
}

void addTaps(Graph &graph, ModelBuilder &model) {
  const Nodes &nodes = graph.program.model.graph().nodes();
  for (auto [index, node] : llvm::enumerate(nodes))
    for (const std::string &name : node.outputs())
      if (!name.empty() && graph.needs(name))
        if (Binding value = graph.read(name).value_or(Binding()); !value.format)
          model.addTap(name, describeNode(nodes, index), value.tensor);
}

} // namespace

Ports inputsOf(const schema::Graph &graph, const ImportOptions &options) {
  DenseSet<StringRef> taken;
  for (const schema::Tensor &tensor : graph.initializers())
    if (!options.valueFor(tensor.name()))
      taken.insert(tensor.name());
  for (const schema::SparseTensor &tensor : graph.sparse_initializers())
    taken.insert(tensor.values().name());
  Ports inputs;
  for (const schema::Port &port : graph.inputs())
    if (taken.insert(port.name()).second)
      inputs.push_back(&port);
  return inputs;
}

LogicalResult parse(StringRef bytes, schema::Model &model, Location loc) {
  if (bytes.size() > INT32_MAX)
    return emitError(loc, "an ONNX file holds at most 2 GB: save the weights as external data");
  if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph() ||
      model.opsets().empty())
    return emitError(
        loc, "not an ONNX model, or one that is damaged or cut short: download or export it again");
  if (model.graph().outputs().empty())
    return emitError(loc, "the model has no outputs");
  for (const schema::Port &output : model.graph().outputs())
    if (failed(verifyPort(output, "output", loc)))
      return failure();
  return success();
}

} // namespace ingot::onnx

namespace ingot {

bool isOnnx(llvm::MemoryBufferRef file) {
  // Writers start with field 1, a small version. A FlatBuffer starts with a 32-bit offset.
  StringRef bytes = file.getBuffer();
  if (bytes.substr(4, 4) == "TFL3")
    return false;
  return (bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] != 0 && bytes[2] != 0) ||
         file.getBufferIdentifier().ends_with_insensitive(".onnx");
}

OwningOpRef<ModuleOp> importOnnx(llvm::MemoryBufferRef file, MLIRContext &context,
                                 const ImportOptions &options) {
  Location loc = UnknownLoc::get(&context);
  if (!options.signature.empty()) {
    emitError(loc, "an ONNX model has no signatures");
    return {};
  }
  onnx::schema::Model proto;
  if (failed(onnx::parse(file.getBuffer(), proto, loc)))
    return {};
  if (options.doneWithFile)
    options.doneWithFile();
  ModelBuilder model(context, options);
  onnx::Program program(proto, {file.getBufferIdentifier(), options.filesRead}, model.body(),
                        &context);
  program.options = &options;
  onnx::Graph graph(program);
  if (failed(program.countNodes(proto.graph().nodes())) ||
      failed(onnx::importGraph(graph, model, options)))
    return {};
  if (options.taps)
    onnx::addTaps(graph, model);
  program.random.addState(model);
  return model.finish();
}

} // namespace ingot
