// The values of a graph's names, as its nodes are imported in order.
#pragma once

#include "compiler/import/common/ImportOptions.h"
#include "compiler/import/common/Random.h"
#include "compiler/import/onnx/Node.h"
#include "compiler/import/onnx/Order.h"
#include "compiler/import/onnx/Tensors.h"

namespace ingot::onnx {

using Opsets = google::protobuf::RepeatedPtrField<schema::Opset>;

/// Such as "Conv #12 'name'". A node without a name goes by its first output.
std::string describeNode(const Nodes &nodes, int index);

/// What all of a model's graphs are imported into.
struct Program {
  static constexpr int64_t mostNodes = 1'000'000, mostRepeats = 50'000, deepest = 64;

  Program(const schema::Model &model, DataFiles files, Block &body, MLIRContext *context);

  /// The local function that a node calls, if any.
  const schema::Function *callee(const schema::Node &node) const;
  /// Reports, in one message, every operator in the model that cannot be imported.
  LogicalResult reportLacks() const;
  /// How many nodes these stand for, with a function's counted at each call and a graph's once.
  /// Fails past the limits, long before an import would reach them.
  FailureOr<int64_t> countNodes(const Nodes &nodes, int depth = 0);

  const schema::Model &model;
  DataFiles files;
  /// For its parameters.
  const ImportOptions *options = nullptr;
  Block &body;
  ImplicitLocOpBuilder builder;
  RandomSource random{body};
  /// How many more nodes may be imported beyond those that `countNodes` knows of.
  int64_t repeatsLeft = mostRepeats;
  /// The entries of the tables that have been worked out.
  int64_t tableEntries = 0;
  /// Those initialisers that have been read. They lie at the start of the body.
  DenseMap<const schema::Tensor *, Value> constants;

private:
  DenseMap<std::tuple<StringRef, StringRef, StringRef>, const schema::Function *> functions;
  DenseMap<const Nodes *, int64_t> counts;
};

/// One import of the main graph, of a graph in an attribute, or of a function's body.
class Graph {
public:
  explicit Graph(Program &program) : program(program), opsets(program.model.opsets()) {}

  /// Gives a name a value in this scope.
  void write(StringRef name, Binding value) { values[name] = std::move(value); }
  void write(StringRef name, const schema::Tensor &tensor) { initializers[name] = &tensor; }
  /// Fails after a diagnostic. An initialiser is imported when it is first read.
  FailureOr<Binding> read(StringRef name);
  bool needs(StringRef name) const { return needed.contains(name); }

  /// Imports a graph whose inputs have been written, and gives its outputs.
  FailureOr<Bindings> run(const schema::Graph &graph);
  /// Imports a graph that lies inside this one.
  FailureOr<Bindings> runNested(const schema::Graph &graph, ArrayRef<Binding> arguments);

  /// What a reference to an attribute of the enclosing function stands for, or null.
  const schema::Attribute *argument(StringRef name) const;

  Program &program;

private:
  /// A nested graph, or with a `call` the body of a function.
  Graph(Graph &outer, const Node *call, const schema::Function *function);

  FailureOr<Bindings> run(const Nodes &nodes, ArrayRef<StringRef> outputs);
  LogicalResult import(const schema::Node &proto);
  void inlineCall(Node &node, const schema::Function &callee);
  int64_t versionOf(StringRef domain) const;

  const Opsets &opsets;
  /// The graph whose names this one sees.
  Graph *parent = nullptr;
  const Node *call = nullptr;
  const schema::Function *function = nullptr;
  int depth = 0;
  DenseMap<StringRef, Binding> values;
  DenseMap<StringRef, const schema::Tensor *> initializers;
  DenseSet<StringRef> needed;
};

LogicalResult parse(StringRef bytes, schema::Model &model, Location loc);

/// An input that has an initialiser is a constant, unless the options give it a value.
SmallVector<const schema::Port *> inputsOf(const schema::Graph &graph,
                                           const ImportOptions &options);

} // namespace ingot::onnx
