// If, Loop and Scan. What is known at compile time is decided then.
#include "compiler/import/onnx/Control.h"

#include "compiler/import/onnx/Graph.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

Values valuesOf(ArrayRef<Array> arrays) { return llvm::to_vector_of<Value>(arrays); }

Arrays tensorsOf(Node &node, ArrayRef<Binding> bindings) {
  return llvm::map_to_vector(bindings, [&](const Binding &binding) {
    node.require(binding.tensor != nullptr, "tensors, not sequences, where data decides the path");
    return Array(node, binding.tensor);
  });
}

/// Gives each tensor the format of its model. What a loop carries may have become approximate.
Bindings bindingsLike(ArrayRef<Binding> models, ArrayRef<Array> arrays, bool areCarried = false) {
  Bindings bindings;
  for (auto [model, array] : llvm::zip(models, arrays)) {
    Binding &binding = bindings.emplace_back(array, model.format);
    binding.isApproximate =
        model.isApproximate || (areCarried && model.format && model.format->isDouble());
  }
  return bindings;
}

void defineAll(Node &node, ArrayRef<Binding> results) {
  for (auto [i, result] : llvm::enumerate(results))
    node.defineAsIs(result, i);
}

Array asCondition(Node &node, Value tensor) {
  Array condition(node, tensor);
  node.require(condition.isBool() && condition.size() == 1, "one bool as its condition");
  return condition.reshape({});
}

std::optional<bool> knownTruth(const Array &condition) {
  ElementsAttr known = condition.node().known(condition);
  return known ? std::optional(ElementBytes(known).at<uint8_t>(0) != 0) : std::nullopt;
}

/// Checks that `values` starts with tensors like `models`.
bool requireAlike(Node &node, ArrayRef<Array> values, ArrayRef<Array> models) {
  node.require(values.size() >= models.size(), "a graph with more outputs");
  for (auto [value, model] : llvm::zip(values, models)) {
    if (!node.agree(value.shape(), model.shape()))
      node.fail("has a result whose shape depends on data or on the iteration: it may be " +
                describe(model.shape()) + " or " + describe(value.shape()));
    node.require(value.element() == model.element(), "results that keep their element types");
  }
  return !node.failed();
}

/// A region that is filled first, since its results decide what op it belongs to.
class Draft {
public:
  Draft(Node &node, ArrayRef<Array> like, function_ref<Arrays(ArrayRef<Array>)> fill) : node(node) {
    if (node.failed())
      return;
    OpBuilder::InsertionGuard guard(node.builder);
    Block *block = node.builder.createBlock(&region);
    for (Value model : like)
      arguments.emplace_back(node, block->addArgument(model.getType(), node.builder.getLoc()));
    results = fill(arguments);
  }

  /// Lengthens a result wherever it is shorter than `shape`.
  void padTo(Array &result, ShapeRef shape) {
    OpBuilder::InsertionGuard guard(node.builder);
    node.builder.setInsertionPointToEnd(&region.front());
    for (auto [axis, extent] : llvm::enumerate(shape))
      result = result.pad(axis, 0, greater(extent - result.extent(axis), 0));
  }

  /// Yields the results from `place`.
  void moveTo(Region &place) {
    place.takeBody(region);
    OpBuilder end = OpBuilder::atBlockEnd(&place.front());
    YieldOp::create(end, node.builder.getLoc(), valuesOf(results));
  }

  Node &node;
  Region region;
  Arrays arguments, results;
};

Arrays resultsOf(Node &node, Operation *op) {
  return llvm::map_to_vector(node.finish(op, op->getName().verifyInvariants(op)),
                             [&](Value result) { return Array(node, result); });
}

Arrays makeScan(Draft &body, ArrayRef<Array> carried, ArrayRef<Array> sequences, Extent steps) {
  Node &node = body.node;
  if (!requireAlike(node, body.results, carried))
    return {};
  // These are the results if there are no steps, and otherwise show their types.
  Arrays results(carried);
  for (const Array &entry : llvm::drop_begin(body.results, carried.size()))
    results.push_back(entry.constant(0).broadcast(joined(steps, entry.shape())));
  if (node.failed() || steps == 0)
    return node.failed() ? Arrays() : results;
  Values operands = valuesOf(carried), models = valuesOf(results);
  llvm::append_range(operands, sequences);
  auto op = ScanOp::create(node.builder, TypeRange(models), operands, steps, carried.size());
  body.moveTo(op.getRegion());
  return resultsOf(node, op);
}

Arrays makeWhile(Draft &body, const Array &starts, ArrayRef<Array> carried) {
  Node &node = body.node;
  if (node.failed())
    return Arrays(carried);
  Values operands = valuesOf(carried);
  auto op = WhileOp::create(node.builder, TypeRange(operands), starts, operands);
  body.moveTo(op.getRegion());
  return resultsOf(node, op);
}

/// A branch that is known not to run is not imported, so its shapes need not fit.
void importIf(Node &node) {
  node.ignore({"then_branch", "else_branch"});
  Array condition = asCondition(node, node.input());
  if (std::optional<bool> holds = knownTruth(condition))
    return defineAll(node, node.inlineGraph(*holds ? "then_branch" : "else_branch", {}));
  // The op gives each tensor of a sequence as a result of its own.
  auto branch = [&](StringRef name, Bindings &results) {
    return Draft(node, {}, [&](auto) {
      Bindings tensors;
      for (const Binding &result : results = node.inlineGraph(name, {}))
        llvm::append_range(tensors, result.sequence.value_or(Values{result.tensor}));
      return tensorsOf(node, tensors);
    });
  };
  Bindings results, others;
  Draft first = branch("then_branch", results), second = branch("else_branch", others);
  for (auto [result, other] : llvm::zip(results, others)) {
    auto length = [](const Binding &b) { return b.sequence ? std::ssize(*b.sequence) : -1; };
    node.require(length(result) == length(other) && result.format == other.format,
                 "branches that give the same types, and sequences of the same lengths");
    result.isApproximate = result.isApproximate || other.isApproximate;
  }
  SmallVector<std::array<Shape, 2>> shapes;
  for (auto [a, b] : llvm::zip(first.results, second.results)) {
    auto [own, other] = shapes.emplace_back(std::array{a.shape(), b.shape()});
    if (own.size() == other.size()) {
      first.padTo(a, other);
      second.padTo(b, a.shape());
    }
  }
  if (!requireAlike(node, second.results, first.results))
    return;
  Values models = valuesOf(first.results);
  auto op = IfOp::create(node.builder, TypeRange(models), condition);
  first.moveTo(op.getThenRegion());
  second.moveTo(op.getElseRegion());
  Arrays tensors = resultsOf(node, op);
  for (auto [tensor, both] : llvm::zip(tensors, shapes))
    for (auto [axis, own, other] : llvm::enumerate(both[0], both[1]))
      if (own != other)
        tensor = tensor.slice(
            axis, 0,
            node.extentOf(where(condition, integer(node, own), other), 0, tensor.extent(axis)));
  for (ArrayRef<Array> next = tensors; Binding &result : results) {
    result.source.reset();
    result.blocks.reset();
    for (Value &tensor : result.sequence ? MutableArrayRef<Value>(*result.sequence) : result.tensor)
      tensor = next.consume_front();
  }
  defineAll(node, results);
}

/// A short loop is unrolled, so its shapes may change and its counter may decide them. So is one
/// that has to be run in order to count its iterations.
class LoopImporter {
public:
  explicit LoopImporter(Node &node)
      : node(node), limit(operand(node)), yes(node, node.scalar(1, node.builder.getI1Type())),
        condition(node.input(1) ? asCondition(node, node.input(1)) : yes) {
    node.ignore("body");
    for (size_t i = 2; i < node.inputCount(); ++i)
      carried.push_back(node.binding(i));
    entries.resize(std::max(node.outputCount(), carried.size()) - carried.size());
    if (limit && node.known(limit))
      most = std::max<int64_t>(node.integer(0, "trip count"), 0);
  }

  void run() {
    constexpr int64_t longestShort = 16, longestUnrolled = 4096;
    // Short loops in each other multiply, so they leave half to those that have no other way.
    bool isShort = most && *most > 0 && *most <= longestShort &&
                   node.graph.program.repeatsLeft > Program::mostRepeats / 2;
    if (!isShort && llvm::all_of(carried, [](const Binding &b) { return b.tensor; }) && roll())
      return;
    while (!node.failed() && most != done && knownTruth(condition) != false) {
      if (knownTruth(condition) != true || (limit && !most) || done == longestUnrolled) {
        if (!roll())
          rollCounted();
        return;
      }
      unrollOnce();
    }
    defineAll(node, carried);
    for (auto [i, list] : llvm::enumerate(entries))
      if (node.require(!list.empty(), "an iteration from which its scan outputs take their shapes"))
        node.defineAsIs(bindingsLike(latest[carried.size() + i], stack(list, 0)).front(),
                        carried.size() + i);
  }

private:
  Array number(int64_t value) const {
    return {node, node.scalar(static_cast<double>(value), node.builder.getI64Type())};
  }

  /// The next carried values and entries. Sets `next` to the next condition.
  Bindings call(const Array &counter, ArrayRef<Binding> values, Array &next) {
    Bindings arguments{counter, yes};
    arguments.append(values.begin(), values.end());
    Bindings results = node.inlineGraph("body", arguments);
    size_t count = carried.size() + entries.size();
    if (!node.require(results.size() > count, "a body with an output for each of its own"))
      return Bindings(count);
    next = node.input(1) || !limit ? asCondition(node, results.front().tensor) : yes;
    latest.assign(results.begin() + 1, results.begin() + 1 + count);
    return latest;
  }

  void unrollOnce() {
    Bindings results = call(number(done++), carried, condition);
    for (auto [list, entry] :
         llvm::zip_equal(entries, tensorsOf(node, ArrayRef(results).drop_front(carried.size()))))
      list.push_back(entry);
    carried.assign(results.begin(), results.begin() + carried.size());
  }

  /// Makes the remaining iterations an op, unless the shapes of the results then depend on data.
  bool roll() {
    constexpr int64_t longestScan = 1 << 20;
    Arrays values = tensorsOf(node, carried), like = values;
    like.push_back(number(done));
    Array next = yes;
    Draft body(node, like, [&](ArrayRef<Array> now) {
      return tensorsOf(node,
                       call(now.back(), bindingsLike(carried, now, /*areCarried=*/true), next));
    });
    if (node.failed())
      return true;
    if (done == 0 && most && *most <= longestScan && knownTruth(condition) == true &&
        knownTruth(next) == true) {
      Array counters = counting(node, *most).castLike(like.back());
      defineAll(node, bindingsLike(latest, makeScan(body, values, counters, *most)));
      return true;
    }
    if (entries.empty() && requireAlike(node, body.results, values))
      defineAll(node, bindingsLike(latest, finishLoop(body, like, next)));
    return entries.empty();
  }

  /// For scan outputs of a length that depends on data. Unless the limit alone gives it, the loop
  /// runs once without them to count its iterations.
  void rollCounted() {
    Arrays values = tensorsOf(node, carried), like = values;
    like.push_back(number(done));
    Array next = yes;
    auto fill = [&](ArrayRef<Array> now) {
      return tensorsOf(node,
                       call(now.back(), bindingsLike(carried, now, /*areCarried=*/true), next));
    };
    Draft counter(node, like, fill);
    Array end = limit ? maximum(limit.reshape({}), Extent(done)) : limit;
    if (!limit || knownTruth(condition) != true || knownTruth(next) != true) {
      counter.results.truncate(std::min(values.size(), counter.results.size()));
      if (!requireAlike(node, counter.results, values))
        return;
      end = finishLoop(counter, like, next).back();
    }
    Extent steps = node.extentOf(end - Extent(done), 0,
                                 most ? std::min<int64_t>(*most - done, INT32_MAX) : INT32_MAX);
    Draft body(node, like, fill);
    Arrays results =
        makeScan(body, values, counting(node, steps).castLike(like.back()) + Extent(done), steps);
    for (auto [result, earlier] :
         llvm::zip(llvm::drop_begin(results, std::min(values.size(), results.size())), entries))
      if (!earlier.empty())
        result = concat({stack(earlier, 0), result}, 0);
    defineAll(node, bindingsLike(latest, results));
  }

  Array goesOn(const Array &holds, const Array &counter) const {
    return limit ? combine(BinaryKind::And, holds, counter < limit.reshape({})) : holds;
  }

  /// The last of `values` is the counter.
  Arrays finishLoop(Draft &body, ArrayRef<Array> values, const Array &next) {
    {
      OpBuilder::InsertionGuard guard(node.builder);
      node.builder.setInsertionPointToEnd(&body.region.front());
      body.results.push_back(body.arguments.back() + 1);
      body.results.insert(body.results.begin(), goesOn(next, body.results.back()));
    }
    return makeWhile(body, goesOn(condition, values.back()), values);
  }

  Node &node;
  /// `limit` may be null, and `most` is its value if that is known.
  Array limit, yes, condition;
  std::optional<int64_t> most;
  int64_t done = 0;
  /// `latest` is what the body gave when it was last imported.
  Bindings carried, latest;
  /// For each scan output, what the unrolled iterations gave.
  SmallVector<Arrays, 0> entries;
};

void importLoop(Node &node) { LoopImporter(node).run(); }

/// Entry `i` of a list attribute, or 0 if the list is shorter.
int64_t entryOf(Node &node, StringRef name, size_t i) {
  Shape list = node.intsAttr(name);
  return i < list.size() ? list[i].stored() : 0;
}

/// `inputs` are like `models`. Sets `outputs` to what the results are like.
Arrays runScan(Node &node, Arrays inputs, ArrayRef<Binding> models, Bindings &outputs) {
  node.ignore({"scan_output_axes", "scan_output_directions"});
  int64_t count = node.intAttr("num_scan_inputs");
  if (!node.require(count > 0 && count <= std::ssize(inputs), "a tensor for each scan input"))
    return {};
  size_t states = inputs.size() - count;
  StringRef directions = node.opset < 9 ? "directions" : "scan_input_directions";
  for (auto [i, x] : llvm::enumerate(llvm::drop_begin(inputs, states))) {
    x = x.moveAxis(entryOf(node, "scan_input_axes", i), 0);
    x = entryOf(node, directions, i) != 0 ? x.reverse(0) : x;
  }
  Arrays results =
      scan(node, ArrayRef(inputs).take_front(states), ArrayRef(inputs).take_back(count),
           [&](ArrayRef<Array> now) {
             outputs = node.inlineGraph("body", bindingsLike(models, now, /*areCarried=*/true));
             return tensorsOf(node, outputs);
           });
  for (auto [i, y] : llvm::enumerate(llvm::drop_begin(results, std::min(states, results.size())))) {
    y = entryOf(node, "scan_output_directions", i) != 0 ? y.reverse(0) : y;
    y = y.moveAxis(0, entryOf(node, "scan_output_axes", i));
  }
  return results;
}

/// In opset 8, every tensor starts with a batch axis.
void importScan(Node &node) {
  bool isBatched = node.opset < 9;
  Bindings models, outputs;
  for (size_t i = isBatched ? 1 : 0; i < node.inputCount(); ++i)
    node.require(models.emplace_back(node.binding(i)).tensor != nullptr, "all its inputs");
  if (!node.require(!models.empty(), "inputs"))
    return;
  auto run = [&](ArrayRef<Array> inputs) { return runScan(node, Arrays(inputs), models, outputs); };
  Arrays inputs = tensorsOf(node, models),
         results = isBatched ? scan(node, {}, inputs, run) : run(inputs);
  defineAll(node, bindingsLike(outputs, results));
}

} // namespace

Arrays scan(Node &node, ArrayRef<Array> carried, ArrayRef<Array> sequences,
            function_ref<Arrays(ArrayRef<Array>)> step) {
  Extent steps = sequences.front().extent(0);
  Arrays like(carried);
  for (const Array &sequence : sequences)
    if (node.require(node.agree(sequence.extent(0), steps), "sequences of one length"))
      like.push_back(sequence.constant(0).broadcast(shapeOf(sequence).drop_front()));
  Draft body(node, like, step);
  return makeScan(body, carried, sequences, steps);
}

Arrays repeatWhile(const Array &starts, ArrayRef<Array> carried,
                   function_ref<Arrays(ArrayRef<Array>)> body) {
  Draft draft(starts.node(), carried, body);
  return makeWhile(draft, starts, carried);
}

Arrays repeat(const Array &count, ArrayRef<Array> carried,
              function_ref<Arrays(const Array &, ArrayRef<Array>)> body) {
  Arrays values(carried);
  values.push_back(count.constant(0));
  Arrays results = repeatWhile(0 < count, values, [&](ArrayRef<Array> now) {
    Array counter = now.back() + 1;
    Arrays next{counter < count};
    next.append(body(now.back(), now.drop_back()));
    next.push_back(counter);
    return next;
  });
  results.pop_back();
  return results;
}

ArrayRef<Entry> controlOperators() {
  static constexpr Entry entries[] = {
      {"If", importIf},
      {"Loop", importLoop, 0, Sequences | Bits},
      {"Scan", importScan, 0, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
