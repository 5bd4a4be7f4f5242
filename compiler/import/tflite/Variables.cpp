// Resource variables. A handle is only a name, so each read sees the last value assigned to it.
#include "compiler/import/tflite/Operators.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {
namespace {

void importVarHandle(Node &node) {
  const auto &options = node.options<schema::VarHandleOptions>();
  StringRef container = text(options.container());
  if (node.require(node.outputCount() == 1, "one output"))
    node.graph.handles[node.table.outputs()->Get(0)] =
        (container + (container.empty() ? "" : "/") + text(options.shared_name())).str();
}

std::string variableName(Node &node) {
  const auto &inputs = list(node.table.inputs());
  if (!node.require(inputs.size() > 0 && node.graph.handles.contains(inputs[0]),
                    "the result of a VAR_HANDLE as input 0"))
    return {};
  return node.graph.handles[inputs[0]];
}

State *findState(Program &program, StringRef name) {
  auto found = program.resources.find(name);
  return found == program.resources.end() ? nullptr : &program.states[found->second];
}

void importRead(Node &node) {
  std::string name = variableName(node);
  State *state = findState(node.graph.program, name);
  if (!state)
    return node.fail("reads variable '" + name + "' before anything assigns it");
  node.define(state->current);
}

void importAssign(Node &node) {
  Program &program = node.graph.program;
  std::string name = variableName(node);
  Value value = node.input(1);
  if (!node.require(value != nullptr, "a tensor as input 1"))
    return;
  if (!program.resources.contains(name))
    program.states[program.resources[name] = program.addState(name, value.getType(), {})]
        .isResource = true;
  State &state = *findState(program, name);
  node.require(shapeOf(value) == shapeOf(state.argument),
               "variable '" + name + "' to keep its shape " + describe(shapeOf(state.argument)));
  state.current = node.reinterpret(value, elementOf(state.argument));
}

/// What the subgraph assigns becomes the variables' initial values.
void importCallOnce(Node &node) {
  Program &program = node.graph.program;
  const schema::Subgraph &callee =
      node.graph.subgraph(node.options<schema::CallOnceOptions>().subgraph());
  if (!node.require(!node.graph.caller && &callee != &node.graph.table,
                    "to call another subgraph from the main one"))
    return;
  SmallVector<State> before = program.states;
  Location loc = program.builder.getLoc();
  if (failed(Graph(program, callee, &node.graph).importOperators()))
    return node.setFailed();
  program.builder.setLoc(loc);
  for (auto [i, state] : llvm::enumerate(program.states)) {
    if (i < before.size()) {
      node.require(state.current == before[i].current,
                   "to be the first to assign variable '" + state.name + "'");
      continue;
    }
    state.initial = evaluateOperators(std::exchange(state.current, state.argument));
    node.require(state.initial != nullptr,
                 "to know the first value of variable '" + state.name + "' at compile time");
  }
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> variableOperators() {
  static constexpr Entry table[] = {
      {VAR_HANDLE, importVarHandle, 0, 0},
      {READ_VARIABLE, importRead, 0, 0},
      {ASSIGN_VARIABLE, importAssign, 0, Any, /*data=*/1},
      {CALL_ONCE, importCallOnce, 0, 0},
  };
  return table;
}

} // namespace ingot::tflite
