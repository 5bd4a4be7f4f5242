// Sequences and optionals. Each is a list of values at compile time, and costs nothing at run time.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

Values sequenceOf(Node &node) {
  std::optional<Values> sequence = node.binding(0).sequence;
  node.require(sequence.has_value(), "a sequence as its first input");
  return sequence.value_or(Values());
}

void defineSequence(Node &node, Values tensors) {
  Binding binding;
  binding.sequence = std::move(tensors);
  node.define(binding);
}

/// The position in input `i`, from 0 to `last`, which is also the default.
std::optional<int64_t> positionOf(Node &node, size_t i, int64_t length, int64_t last) {
  int64_t given = node.input(i) ? node.integer(i, "position") : last;
  int64_t position = given < 0 ? given + length : given;
  if (!node.require(position >= 0 && position <= last,
                    "a position in a sequence of " + Twine(length) + ", not " + Twine(given)))
    return std::nullopt;
  return position;
}

void importSequenceConstruct(Node &node) {
  node.ignore("dtype");
  defineSequence(node, node.allInputs());
}

void importSequenceLength(Node &node) {
  node.defineAsIs(integer(node, std::ssize(sequenceOf(node))));
}

/// Tensors of one shape may be chosen among at run time.
void importSequenceAt(Node &node) {
  Values all = sequenceOf(node);
  if (!all.empty() && llvm::all_equal(ValueRange(all).getTypes()) && !node.known(node.input(1))) {
    Array place = operand(node, 1).reshape({});
    place = where(place < 0, place + static_cast<double>(all.size()), place);
    return node.define(stack(arraysOf(node, all), 0).take(0, place));
  }
  if (std::optional<int64_t> place = positionOf(node, 1, std::ssize(all), std::ssize(all) - 1))
    node.define(all[*place]);
}

void importSequenceInsert(Node &node) {
  Values all = sequenceOf(node);
  node.require(node.input(1) != nullptr, "a tensor to insert");
  if (std::optional<int64_t> place = positionOf(node, 2, std::ssize(all), std::ssize(all)))
    all.insert(all.begin() + *place, node.input(1));
  defineSequence(node, all);
}

void importSequenceErase(Node &node) {
  Values all = sequenceOf(node);
  if (std::optional<int64_t> place = positionOf(node, 1, std::ssize(all), std::ssize(all) - 1))
    all.erase(all.begin() + *place);
  defineSequence(node, all);
}

void importSplitToSequence(Node &node) {
  constexpr int64_t mostParts = 1 << 16;
  Array x = operand(node);
  int64_t axis = x.axis(node.intAttr("axis", 0)), extent = x.extent(axis);
  Shape sizes = node.input(1) ? node.integers(1, "sizes") : Shape{1};
  if (operand(node, 1).rank() == 0 && requireSizes(node, sizes, "size", 1))
    sizes = evenSizes(extent, sizes[0], lesser(ceilDiv(extent, sizes[0]), mostParts + 1));
  node.require(std::ssize(sizes) <= mostParts, "at most " + Twine(mostParts) + " parts");
  bool keeps = node.flag("keepdims", true) || node.input(1);
  Values parts;
  for (const Array &part : split(x, axis, sizes))
    parts.push_back(keeps ? part : part.at(axis, 0));
  defineSequence(node, parts);
}

void importConcatFromSequence(Node &node) {
  Arrays parts = arraysOf(node, sequenceOf(node));
  if (node.require(!parts.empty(), "a sequence that is not empty"))
    node.define((node.flag("new_axis") ? stack : concat)(parts, node.intAttr("axis")));
}

/// A tensor among the inputs goes to every call of the body.
void importSequenceMap(Node &node) {
  size_t length = sequenceOf(node).size();
  Bindings inputs, outputs(node.outputCount());
  for (size_t i : llvm::seq(node.inputCount())) {
    const Binding &input = inputs.emplace_back(node.binding(i));
    node.require(!input.sequence || input.sequence->size() == length, "sequences of one length");
  }
  for (Binding &output : outputs)
    output.sequence.emplace();
  node.ignore("body");
  for (size_t k = 0; k < length && !node.failed(); ++k) {
    Bindings arguments = inputs;
    for (Binding &argument : arguments)
      if (std::optional<Values> all = std::exchange(argument.sequence, std::nullopt))
        argument.tensor = (*all)[k];
    Bindings results = node.inlineGraph("body", arguments);
    node.require(results.size() == outputs.size(), "a body with an output for each of its own");
    for (auto [output, result] : llvm::zip(outputs, results)) {
      node.require(result.tensor != nullptr, "a body that gives tensors");
      output.sequence->push_back(result.tensor);
      output.format = result.format;
      output.isApproximate = output.isApproximate || result.isApproximate;
    }
  }
  for (auto [i, output] : llvm::enumerate(outputs))
    node.defineAsIs(output, i);
}

void importOptional(Node &node) {
  node.ignore("type");
  node.defineAsIs(node.binding(0));
}

void importOptionalHasElement(Node &node) {
  bool has = node.input() || node.binding(0).sequence;
  node.defineAsIs(node.scalar(has ? 1 : 0, node.builder.getI1Type()));
}

} // namespace

ArrayRef<Entry> sequenceOperators() {
  static constexpr Entry entries[] = {
      {"ConcatFromSequence", importConcatFromSequence, 1, Sequences | Bits},
      {"Optional", importOptional, 0, Sequences | Bits},
      {"OptionalGetElement", importOptional, 1, Sequences | Bits},
      {"OptionalHasElement", importOptionalHasElement, 0, Sequences | Bits},
      {"SequenceAt", importSequenceAt, 2, Sequences | Bits},
      {"SequenceConstruct", importSequenceConstruct, 1, Bits},
      {"SequenceEmpty", importSequenceConstruct, 0, Bits},
      {"SequenceErase", importSequenceErase, 1, Sequences | Bits},
      {"SequenceInsert", importSequenceInsert, 2, Sequences | Bits},
      {"SequenceLength", importSequenceLength, 1, Sequences | Bits},
      {"SequenceMap", importSequenceMap, 1, Sequences | Bits},
      {"SplitToSequence", importSplitToSequence, 1, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
