// Operators that call other subgraphs, which are imported in place.
#include "compiler/import/common/Terms.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {
namespace {

/// Imports a subgraph at the builder's place. `arguments` stand for the node's last inputs, and are
/// null for resources, as are such results.
Values call(Node &node, int32_t index, ArrayRef<Value> arguments, size_t resultCount) {
  constexpr int deepest = 32;
  Graph callee(node.graph.program, node.graph.subgraph(index), &node.graph);
  const auto &inputs = list(callee.table.inputs()), &outputs = list(callee.table.outputs());
  int depth = 0;
  for (const Graph *graph = &node.graph; graph; graph = graph->caller)
    ++depth;
  if (!node.require(depth < deepest, "subgraphs that do not call each other without end") ||
      !node.require(inputs.size() == arguments.size() && outputs.size() == resultCount,
                    "subgraph " + Twine(index) + " to have " + Twine(arguments.size()) +
                        " inputs and " + Twine(resultCount) + " outputs"))
    return Values(resultCount);
  for (uint32_t i : llvm::seq(inputs.size())) {
    int32_t passed = node.table.inputs()->Get(node.table.inputs()->size() - inputs.size() + i);
    callee.write(inputs[i], arguments[i]);
    if (node.graph.handles.contains(passed))
      callee.handles[inputs[i]] = node.graph.handles[passed];
  }
  ImplicitLocOpBuilder &builder = callee.program.builder;
  Location loc = builder.getLoc();
  if (failed(callee.importOperators()))
    node.setFailed();
  builder.setLoc(loc);
  Values results(resultCount);
  for (uint32_t i : llvm::seq(outputs.size()))
    if (!node.failed() && !callee.handles.contains(outputs[i]) &&
        !(results[i] = callee.read(outputs[i])))
      node.setFailed();
  return results;
}

/// The resource variables that pass through a loop or a branch, beside its tensors: all of them, if
/// its subgraphs assign any.
class Variables {
public:
  explicit Variables(Node &node) : node(node), states(node.graph.program.states) {
    const Program &program = node.graph.program;
    auto assigns = [&](uint32_t index) {
      return llvm::any_of(list(node.graph.subgraph(index).operators()), [&](const auto *op) {
        return program.file.code(*op) == schema::Builtin::ASSIGN_VARIABLE;
      });
    };
    if (!program.resources.empty() &&
        llvm::any_of(program.file.reachableFrom(program.file.callees(node.table)), assigns))
      for (const auto &resource : program.resources)
        indices.push_back(resource.second);
    llvm::sort(indices);
  }

  size_t size() const { return indices.size(); }
  Values get() const {
    return llvm::map_to_vector(indices, [&](size_t i) { return states[i].current; });
  }
  /// Takes the last of `values`.
  void set(ArrayRef<Value> values) {
    for (auto [i, value] : llvm::zip_equal(indices, values.take_back(size())))
      states[i].current = value;
  }

  /// For what runs more or less often than the model. The variables start as the last of `values`,
  /// and what they become is appended to the results.
  Values inRegion(ArrayRef<Value> values, function_ref<Values()> import) {
    Values before = llvm::map_to_vector(states, std::mem_fn(&State::current)), outside = get();
    set(values);
    Values results = import();
    results.append(get());
    set(outside);
    for (auto [i, state] : llvm::enumerate(states))
      if (i >= before.size() || state.current != before[i])
        node.fail("assigns variable '" + state.name +
                  "' in a subgraph, which needs a resource variable that has a value before");
    return results;
  }

private:
  Node &node;
  SmallVector<State> &states;
  SmallVector<size_t> indices;
};

Values inputsFrom(Node &node, size_t first) {
  return llvm::map_to_vector(llvm::seq<size_t>(first, list(node.table.inputs()).size()),
                             [&](size_t i) { return node.input(i); });
}

void defineAll(Node &node, ArrayRef<Value> results) {
  for (auto [i, result] : llvm::enumerate(results))
    if (node.require(result != nullptr, "a tensor as result " + Twine(i)))
      node.define(result, i);
}

Value asCondition(Node &node, Value tensor) {
  node.require(tensor && elementOf(tensor).isInteger(1) && product(shapeOf(tensor)) == 1,
               "one bool as its condition");
  return node.reshape(tensor, {});
}

std::optional<bool> knownTruth(Value condition) {
  ElementsAttr known = evaluateOperators(condition);
  return known ? std::optional(ElementBytes(known).at<uint8_t>(0) != 0) : std::nullopt;
}

/// `value`, which must keep the shape of `model` whatever the data.
Value conform(Node &node, Value value, Value model, size_t i) {
  if (!node.require(value && model, "a tensor as result " + Twine(i)))
    return {};
  if (!node.agree(shapeOf(value), shapeOf(model)))
    node.fail("the shape of result " + Twine(i) + " depends on data: it may be " +
              describe(shapeOf(model)) + " or " + describe(shapeOf(value)));
  return node.reinterpret(value, elementOf(model));
}

void importComposite(Node &node) {
  int32_t index = node.options<schema::CompositeOptions>().decomposition();
  defineAll(node, call(node, index, inputsFrom(node, 0), node.outputCount()));
}

/// Calls the branch of the first condition that holds, or else the last. One that is known not to
/// run is not imported, so its shapes need not fit.
Values callBranch(Node &node, ArrayRef<Value> conditions, ShapeRef branches) {
  auto import = [&](bool holds) {
    return holds ? call(node, static_cast<int32_t>(branches.front()), inputsFrom(node, 1),
                        node.outputCount())
                 : callBranch(node, conditions.drop_front(), branches.drop_front());
  };
  if (std::optional<bool> holds = conditions.empty() ? true : knownTruth(conditions.front()))
    return import(*holds);

  ImplicitLocOpBuilder &builder = node.graph.program.builder;
  Variables variables(node);
  SmallVector<Type> types(node.outputCount() + variables.size(), conditions.front().getType());
  auto op = IfOp::create(builder, types, conditions.front());
  Values results;
  for (auto [holds, region] : llvm::zip_equal(std::array{true, false}, op->getRegions())) {
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&region);
    Values yielded =
        variables.inRegion(variables.get(), [&, first = holds] { return import(first); });
    if (results.empty())
      results = yielded;
    for (auto [i, value] : llvm::enumerate(yielded))
      value = conform(node, value, results[i], i);
    if (node.failed())
      return Values(node.outputCount());
    YieldOp::create(builder, yielded);
  }
  for (auto [result, yielded] : llvm::zip_equal(op.getResults(), results))
    result.setType(yielded.getType());
  variables.set(Values(op.getResults()));
  return op.getResults().take_front(node.outputCount());
}

void importIf(Node &node) {
  const auto &options = node.options<schema::IfOptions>();
  Value condition = asCondition(node, node.input(0));
  if (!node.failed())
    defineAll(node,
              callBranch(node, condition, {options.then_subgraph(), options.else_subgraph()}));
}

/// An index that numbers no branch takes the last.
void importCase(Node &node) {
  constexpr size_t mostBranches = 64;
  Shape branches = toShape(node.options<schema::CaseOptions>().branches());
  if (!node.require(!branches.empty() && branches.size() <= mostBranches,
                    "1 to " + Twine(mostBranches) + " branches"))
    return;
  Value index = node.scalarInput(0);
  Values conditions = llvm::map_to_vector(llvm::seq(branches.size() - 1), [&](size_t i) {
    return node.compare(Comparison::Equal, index, node.like(index, static_cast<double>(i)));
  });
  if (!node.failed())
    defineAll(node, callBranch(node, conditions, branches));
}

class LoopImporter {
public:
  explicit LoopImporter(Node &node)
      : node(node), builder(node.graph.program.builder),
        options(node.options<schema::WhileOptions>()), variables(node),
        values(inputsFrom(node, 0)) {}

  void run() {
    if (!node.require(node.outputCount() == values.size(), "an output for each input"))
      return;
    values.append(variables.get());
    Value condition = test(values);
    if (node.failed())
      return;
    if (knownTruth(condition).value_or(true))
      repeat(condition);
    variables.set(values);
    for (auto [i, value] : llvm::enumerate(ArrayRef(values).take_front(node.outputCount()))) {
      int32_t input = node.table.inputs()->Get(i);
      if (node.graph.handles.contains(input))
        node.graph.handles[node.table.outputs()->Get(i)] = node.graph.handles.lookup(input);
      else if (node.require(value != nullptr, "a tensor for every input"))
        node.define(value, i);
    }
  }

private:
  /// An entry for each carried value.
  using Counters = SmallVector<std::optional<Counter>>;

  Values callWith(int32_t index, ArrayRef<Value> all, size_t resultCount) {
    return variables.inRegion(
        all, [&] { return call(node, index, all.drop_back(variables.size()), resultCount); });
  }

  Value test(ArrayRef<Value> all) {
    Values results = callWith(options.condition(), all, 1);
    node.require(ArrayRef(results).drop_front() == all.take_back(variables.size()),
                 "a condition that assigns no variable");
    return asCondition(node, results.front());
  }

  /// What the body hands on untouched is not carried, so that constants stay known.
  void findCarried() {
    const schema::Subgraph &body = node.graph.subgraph(options.body());
    for (auto [i, input, output] :
         llvm::zip(llvm::seq(node.outputCount()), list(body.inputs()), list(body.outputs())))
      if (input != output &&
          node.require(values[i] != nullptr, "a tensor for each value that changes"))
        carried.push_back(i);
    llvm::append_range(carried, llvm::seq(node.outputCount(), values.size()));
  }

  Values pickCarried(ArrayRef<Value> all) const {
    return llvm::map_to_vector(carried, [&](size_t i) { return all[i]; });
  }

  Values withCarried(ValueRange some) const {
    Values all = values;
    for (auto [i, value] : llvm::zip_equal(carried, some))
      all[i] = value;
    return all;
  }

  void repeat(Value condition) {
    findCarried();
    if (node.failed())
      return;
    Values first = pickCarried(values);
    auto loop = WhileOp::create(builder, ValueRange(first).getTypes(), condition, first);
    fillBody(loop);
    if (node.failed())
      return;
    Counters counters;
    for (auto [start, now, next] :
         llvm::zip_equal(first, loop.getBody()->getArguments(),
                         loop.getBody()->back().getOperands().drop_front()))
      counters.push_back(asCounter(start, now, next));
    std::optional<int64_t> count = countIterations(loop, counters);
    Values last = count ? replaceByScan(loop, counters, *count) : Values(loop.getResults());
    if (!node.failed())
      values = withCarried(last);
  }

  /// The counters end as constants, so that shapes may follow from them.
  Values replaceByScan(WhileOp loop, const Counters &counters, int64_t count) {
    auto scan =
        ScanOp::create(builder, loop.getResultTypes(), loop.getCarried(), count, carried.size());
    scan.getRegion().takeBody(loop.getRegion());
    scan.getBody()->back().eraseOperand(0);
    loop.erase();
    for (Operation &op :
         llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(*scan.getBody()))))
      if (op.use_empty())
        op.erase();
    Values last(scan.getResults());
    for (auto [value, counter] : llvm::zip_equal(last, counters))
      if (counter)
        value =
            node.reshape(node.iota(1, elementOf(value), counter->first + count * counter->stride),
                         shapeOf(value));
    return last;
  }

  void fillBody(WhileOp loop) {
    OpBuilder::InsertionGuard guard(builder);
    Block *body = builder.createBlock(&loop.getRegion(), {}, loop.getResultTypes(),
                                      SmallVector<Location>(carried.size(), loop.getLoc()));
    Values next = callWith(options.body(), withCarried(body->getArguments()), node.outputCount());
    for (size_t i : carried)
      next[i] = conform(node, next[i], values[i], i);
    if (node.failed())
      return;
    Values yielded = pickCarried(next);
    yielded.insert(yielded.begin(), test(next));
    if (!node.failed())
      YieldOp::create(builder, yielded);
  }

  bool isConditionElementwise() const {
    using enum schema::Builtin;
    auto isElementwise = [&](const schema::Operator *op) {
      return llvm::is_contained({LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, EQUAL, NOT_EQUAL,
                                 LOGICAL_AND, LOGICAL_OR, LOGICAL_NOT, ADD, SUB, MUL, CAST},
                                node.graph.program.file.code(*op));
    };
    return llvm::all_of(list(node.graph.subgraph(options.condition()).operators()), isElementwise);
  }

  /// Evaluates the condition for many iterations at once, by giving it a vector for each counter.
  std::optional<int64_t> countIterations(WhileOp loop, const Counters &counters) {
    constexpr int64_t fewest = 1 << 8, most = 1 << 16;
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(&loop.getBody()->back());
    for (int64_t count = fewest; count <= most && isConditionElementwise(); count *= 16) {
      Values trial(loop.getBody()->getArguments());
      for (auto [value, counter] : llvm::zip_equal(trial, counters))
        if (counter)
          value = node.iota(count, elementOf(value), counter->first, counter->stride);
      Value holds = callWith(options.condition(), withCarried(trial), 1).front();
      ElementsAttr known = node.failed() ? ElementsAttr() : evaluateOperators(holds);
      if (!known)
        break;
      ElementBytes truths(known);
      if (const char *end = llvm::find(truths.bytes(), 0); end != truths.bytes().end())
        return end - truths.bytes().begin();
    }
    return std::nullopt;
  }

  Node &node;
  ImplicitLocOpBuilder &builder;
  const schema::WhileOptions &options;
  Variables variables;
  /// The operands, then the variables; and at last the results.
  Values values;
  /// The places in `values` of those that change.
  SmallVector<size_t> carried;
};

void importWhile(Node &node) { LoopImporter(node).run(); }

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> controlOperators() {
  static constexpr Entry table[] = {
      {IF, importIf, 1, 0},
      {STABLEHLO_CASE, importCase, 1, 0},
      {WHILE, importWhile, 0, 0},
      {STABLEHLO_COMPOSITE, importComposite, 0, 0},
  };
  return table;
}

} // namespace ingot::tflite
