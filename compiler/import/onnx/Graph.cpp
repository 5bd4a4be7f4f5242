#include "compiler/import/onnx/Graph.h"

#include "compiler/import/common/Lacks.h"
#include "compiler/import/onnx/Operators.h"

#include "llvm/ADT/SetVector.h"

namespace ingot::onnx {

static StringRef canonical(StringRef domain) { return domain == "ai.onnx" ? "" : domain; }

static std::string operatorOf(const schema::Node &node) {
  return canonical(node.domain()).empty() ? node.op() : node.domain() + "." + node.op();
}

static std::string placeOf(const schema::Node &node, size_t index) {
  return "#" + std::to_string(index) + " '" +
         (node.name().empty() && !node.outputs().empty() ? node.outputs(0) : node.name()) + "'";
}

static InFlightDiagnostic tooDeep(Location loc) {
  return emitError(loc, "nests graphs and functions more than ")
         << Program::deepest << " deep, or a function calls itself";
}

static bool isSetting(const schema::Graph &graph, StringRef tensor) {
  constexpr std::array shaping{"Clip",  "Dropout", "NonMaxSuppression", "OneHot", "Pad", "Pow",
                               "Range", "Resize",  "Upsample"};
  return llvm::any_of(graph.nodes(), [&](const schema::Node &node) {
    StringRef op = node.op();
    bool takesSettings = llvm::is_contained(shaping, op) || op.contains("uantize") ||
                         op.starts_with("QLinear") || op == "MatMulNBits";
    return (takesSettings && !node.inputs().empty() &&
            llvm::is_contained(llvm::drop_begin(node.inputs()), tensor)) ||
           llvm::any_of(node.attributes(), [&](const auto &attribute) {
             return isSetting(attribute.graph(), tensor);
           });
  });
}

std::string describeNode(const Nodes &nodes, int index) {
  return nodes[index].op() + " " + placeOf(nodes[index], index);
}

Program::Program(const schema::Model &model, DataFiles files, Block &body, MLIRContext *context)
    : model(model), files(std::move(files)), body(body),
      builder(ImplicitLocOpBuilder::atBlockEnd(UnknownLoc::get(context), &body)) {
  for (const schema::Function &function : model.functions())
    functions[{function.domain(), function.name(), function.overload()}] = &function;
}

const schema::Function *Program::callee(const schema::Node &node) const {
  return functions.lookup({node.domain(), node.op(), node.overload()});
}

LogicalResult Program::reportLacks() const {
  Lacks lacks;
  SetVector<const Nodes *> lists;
  lists.insert(&model.graph().nodes());
  for (size_t i = 0; i < lists.size(); ++i) {
    for (auto [index, node] : llvm::enumerate(*lists[i])) {
      if (const schema::Function *function = callee(node))
        lists.insert(&function->nodes());
      else if (!findEntry(operatorOf(node)))
        lacks.add(node.op().empty() ? "a node without an operator" : operatorOf(node),
                  placeOf(node, index));
      for (const schema::Attribute &attribute : node.attributes())
        lists.insert(&attribute.graph().nodes());
    }
  }
  return lacks.report(UnknownLoc::get(builder.getContext()));
}

FailureOr<int64_t> Program::countNodes(const Nodes &nodes, int depth) {
  if (auto known = counts.find(&nodes); known != counts.end())
    return known->second;
  int64_t count = nodes.size();
  for (auto [index, node] : llvm::enumerate(nodes)) {
    SmallVector<const Nodes *> inner;
    if (const schema::Function *function = callee(node))
      inner.push_back(&function->nodes());
    for (const schema::Attribute &attribute : node.attributes())
      if (attribute.has_graph())
        inner.push_back(&attribute.graph().nodes());
    auto loc = [&, i = index] {
      return NameLoc::get(builder.getStringAttr(describeNode(nodes, i)));
    };
    for (const Nodes *list : inner) {
      if (depth >= deepest)
        return tooDeep(loc());
      FailureOr<int64_t> more = countNodes(*list, depth + 1);
      if (failed(more))
        return failure();
      count += *more;
    }
    if (count > mostNodes)
      return emitError(loc(), "the model unfolds into more than a million nodes");
  }
  return counts[&nodes] = count;
}

Graph::Graph(Graph &outer, const Node *call, const schema::Function *function)
    : program(outer.program), opsets(call ? function->opsets() : outer.opsets),
      parent(call ? nullptr : &outer), call(call ? call : outer.call),
      function(call ? function : outer.function), depth(outer.depth + 1) {}

FailureOr<Binding> Graph::read(StringRef name) {
  if (auto found = values.find(name); found != values.end())
    return found->second;
  const schema::Tensor *tensor = initializers.lookup(name);
  if (!tensor && parent)
    return parent->read(name);
  if (!tensor)
    return program.builder.emitError("tensor '") << name << "' is read before anything writes it";
  Value &constant = program.constants[tensor];
  auto start = ImplicitLocOpBuilder::atBlockBegin(program.builder.getLoc(), &program.body);
  if (!constant)
    constant =
        program.options->parameterFor(name, makeConstant(*tensor, program.files, start), [&] {
          return Format::withCode(tensor->type())->isEmulated() ||
                 isSetting(program.model.graph(), name);
        });
  if (!constant)
    return failure();
  return Binding(constant, Format::withCode(tensor->type()));
}

const schema::Attribute *Graph::argument(StringRef name) const {
  if (!call)
    return nullptr;
  if (const schema::Attribute *given = call->find(name))
    return given;
  for (const schema::Attribute &attribute : function->defaults())
    if (attribute.name() == name)
      return &attribute;
  return nullptr;
}

/// Of several imports of a domain, the highest counts.
int64_t Graph::versionOf(StringRef domain) const {
  int64_t version = 0;
  for (const Opsets *list : {&opsets, &program.model.opsets()}) {
    for (const schema::Opset &opset : *list)
      if (canonical(opset.domain()) == canonical(domain))
        version = std::max(version, opset.version());
    if (version > 0)
      break;
  }
  return version;
}

void Graph::inlineCall(Node &node, const schema::Function &callee) {
  if (!node.readInputs(0, Sequences | Bits) ||
      !node.require(node.proto.inputs_size() <= callee.inputs_size() &&
                        node.proto.outputs_size() <= callee.outputs_size(),
                    "no more inputs and outputs than its function has"))
    return;
  Graph body(*this, &node, &callee);
  for (auto [i, name] : llvm::enumerate(callee.inputs()))
    body.write(name, node.binding(i));
  SmallVector<StringRef> outputs;
  for (size_t i : llvm::seq(node.outputCount()))
    outputs.push_back(node.wants(i) ? StringRef(callee.outputs(i)) : "");
  FailureOr<Bindings> results = body.run(callee.nodes(), outputs);
  if (failed(results))
    return node.setFailed();
  for (auto [i, result] : llvm::enumerate(*results))
    node.defineAsIs(result, i);
}

LogicalResult Graph::import(const schema::Node &proto) {
  constexpr int64_t newest = 29;
  // Other operators that changed by opset 7 had attributes or inputs that are refused as unread.
  constexpr std::array redefined{
      "BatchNormalization", "Dropout", "GRU", "LSTM", "PRelu", "RNN", "Selu"};
  int64_t oldest = llvm::is_contained(redefined, proto.op()) ? 7 : 1;
  Node node(*this, proto, versionOf(proto.domain()));
  const Entry *entry = findEntry(operatorOf(proto));
  if (const schema::Function *callee = program.callee(proto))
    inlineCall(node, *callee);
  else if (!entry)
    return failure();
  else if (canonical(proto.domain()).empty() && (node.opset < oldest || node.opset > newest))
    node.fail("is of opset " + Twine(node.opset) + ", and Ingot reads it in " + Twine(oldest) +
              " to " + Twine(newest) + ": convert the model with onnx.version_converter");
  else if (node.readInputs(entry->required, entry->takes)) {
    entry->import(node);
    node.refuseUnread();
  }
  for (auto [i, name] : llvm::enumerate(proto.outputs()))
    if (node.wants(i) && !values.contains(name) && !initializers.contains(name))
      node.fail("cannot give its output " + Twine(i) + ", '" + name + "'");
  return failure(failed(ExtentScope::verify(program.builder.getLoc())) || node.failed());
}

FailureOr<Bindings> Graph::run(const Nodes &nodes, ArrayRef<StringRef> outputs) {
  ImplicitLocOpBuilder &builder = program.builder;
  if (depth > Program::deepest)
    return tooDeep(builder.getLoc());
  Order order(nodes, outputs);
  needed = std::move(order.needed);
  Location outer = builder.getLoc();
  for (int i : order.nodes) {
    builder.setLoc(NameLoc::get(builder.getStringAttr(describeNode(nodes, i))));
    if (failed(import(nodes[i])))
      return builder.setLoc(outer), failure();
  }
  builder.setLoc(outer);
  Bindings results;
  for (StringRef name : outputs) {
    FailureOr<Binding> result = name.empty() ? Binding() : read(name);
    if (failed(result))
      return failure();
    results.push_back(*result);
  }
  return results;
}

FailureOr<Bindings> Graph::run(const schema::Graph &graph) {
  for (const schema::SparseTensor &tensor : graph.sparse_initializers()) {
    Value dense = makeConstant(tensor, program.files, program.builder);
    if (!dense)
      return failure();
    write(tensor.values().name(), {dense, Format::withCode(tensor.values().type())});
  }
  for (const schema::Tensor &tensor : graph.initializers())
    write(tensor.name(), tensor);
  return run(graph.nodes(), namesOf(graph.outputs()));
}

FailureOr<Bindings> Graph::runNested(const schema::Graph &graph, ArrayRef<Binding> arguments) {
  // Initialisers may be listed as further inputs.
  if (std::ssize(arguments) > graph.inputs_size())
    return program.builder.emitError("needs a graph with ") << arguments.size() << " inputs";
  Graph nested(*this, nullptr, nullptr);
  for (auto [port, argument] : llvm::zip(graph.inputs(), arguments))
    nested.write(port.name(), argument);
  return nested.run(graph);
}

} // namespace ingot::onnx
