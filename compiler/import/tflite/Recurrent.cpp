#include "compiler/import/common/Blocks.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Weights.h"

namespace ingot::tflite {
namespace {

/// How a sequence is laid out and walked. The dialect's operators go forward along the first axis.
struct Direction {
  bool timeMajor = true, backward = false;

  Value enter(Node &node, Value sequence) const { return reverse(node, exchange(node, sequence)); }
  Value leave(Node &node, Value sequence) const { return exchange(node, reverse(node, sequence)); }

private:
  Value exchange(Node &node, Value x) const {
    return timeMajor || !x ? x : node.move<TransposeOp>(x, ArrayRef<int64_t>{1, 0, 2});
  }
  Value reverse(Node &node, Value x) const {
    if (!backward || !x || !node.require(rankOf(x) == 3, "a sequence of rank 3"))
      return x;
    return node.slice(x, 0, shapeOf(x)[0] - 1, shapeOf(x)[0], -1);
  }
};

/// An empty tensor stands for an omitted one.
Value optional(Node &node, size_t i) {
  return node.input(i) && product(shapeOf(node.input(i))) != 0 ? signedWeights(node, i) : Value();
}

/// A layer's input, and the auxiliary one with the index of its first weights.
struct Feed {
  Value input, auxiliary = {};
  size_t auxiliaryWeights = 0;
};

/// A state tensor may have any shape that holds its elements.
Value stateFor(Node &node, size_t i, Value input) {
  if (!node.require(node.input(i) && input && rankOf(input) >= 2 && shapeOf(input).end()[-2] > 0,
                    "an input with a batch axis, and a state as input " + Twine(i)))
    return {};
  int64_t batch = shapeOf(input).end()[-2];
  return node.reshape(node.input(i), {batch, product(shapeOf(node.input(i))) / batch});
}

/// The inputs for the gates i, f, g and o, of which only the first may be omitted alone.
Values gates(Node &node, size_t first, size_t count = 4) {
  Values present;
  for (size_t i : llvm::seq(first, first + count))
    if (Value given = optional(node, i))
      present.push_back(given);
  bool firstAlone = present.size() == count - 1 && !optional(node, first);
  node.require(present.empty() || present.size() == count || firstAlone,
               "all or none of inputs " + Twine(first + 1) + " to " + Twine(first + count - 1));
  return present;
}

/// Where an LSTM's inputs lie.
struct LstmInputs {
  size_t weights = 1, states = 18;
  std::optional<size_t> norm = 20;
};

template <typename Options>
Value lstm(Node &node, const Options &options, Feed feed, Direction direction, LstmInputs at = {}) {
  Value input = direction.enter(node, feed.input);
  Value auxiliary = direction.enter(node, feed.auxiliary);
  Value h = stateFor(node, at.states, input), c = stateFor(node, at.states + 1, input);
  Values weights = gates(node, at.weights), recurrent = gates(node, at.weights + 4);
  Values peephole = gates(node, at.weights + 8, 3), biases = gates(node, at.weights + 11);
  Values norm = at.norm ? gates(node, *at.norm) : Values();
  Values auxiliaryWeights = auxiliary ? gates(node, feed.auxiliaryWeights) : Values();
  // A float or hybrid LSTM may give only the diagonals of its recurrent matrices.
  for (Value &matrix : recurrent)
    if (rankOf(matrix) == 1 && isFloat(node.input(0)))
      matrix = withDiagonal(node, matrix);
  if (weights.size() == 3 && peephole.size() == 3)
    peephole.erase(peephole.begin());
  if (node.failed())
    return {};

  Activation activation = node.activation(options.activation());
  DenseF32ArrayAttr gateScales;
  TypeAttr hidden;
  if (!isFloat(input)) {
    // LiteRT's integer kernel always takes tanh.
    activation = Activation::Tanh;
    node.require(list(node.table.intermediates()).size() == 5, "the 5 intermediates of 8x8_16");
    SmallVector<float> scales;
    for (size_t gate : llvm::seq<size_t>(4 - norm.size(), 4))
      if (Type type = node.intermediateType(gate); isa_and_present<quant::QuantizedType>(type))
        scales.push_back(static_cast<float>(Quantization(type).scale()));
    gateScales = norm.empty() ? nullptr : DenseF32ArrayAttr::get(input.getContext(), scales);
    hidden = node.intermediateType(4) ? TypeAttr::get(node.intermediateType(4)) : nullptr;
  }
  Values results = node.createMany<LstmOp>(
      {elementOf(h), elementOf(h), elementOf(c)}, input, h, c, weights, recurrent, biases, peephole,
      norm, optional(node, at.weights + 15), optional(node, at.weights + 16), auxiliary,
      auxiliaryWeights, activation, APFloat(options.cell_clip()),
      APFloat(options.projection_clip()), inputQuantization(options), gateScales, hidden);
  node.update(at.states, results[1]);
  node.update(at.states + 1, results[2]);
  return direction.leave(node, results[0]);
}

/// The float form of the BASIC kernel has one matrix, whose rows are in the order i, g, f, o.
Values basicFloatLstm(Node &node) {
  Value x = node.input(0), h = node.input(1), matrix = node.input(2), c = node.input(4);
  if (!node.require(rankOf(x) == 2 && rankOf(h) == 2, "an input and states of rank 2"))
    return Values(2);
  int64_t width = shapeOf(x)[1], cells = shapeOf(h)[1];
  node.require(shapeOf(matrix) == Shape{4 * cells, width + cells} &&
                   shapeOf(node.input(3)) == Shape{4 * cells},
               "weights and a bias for four gates");
  Values weights, recurrent, biases;
  for (int64_t gate : {0, 2, 1, 3}) {
    Value rows = node.slice(matrix, 0, gate * cells, cells);
    weights.push_back(node.slice(rows, 1, 0, width));
    recurrent.push_back(node.slice(rows, 1, width, cells));
    biases.push_back(node.slice(node.input(3), 0, gate * cells, cells));
  }
  Values results = node.createMany<LstmOp>(
      {elementOf(h), elementOf(h), elementOf(c)}, x, h, c, weights, recurrent, biases, ValueRange(),
      ValueRange(), Value(), Value(), Value(), ValueRange(), Activation::Tanh, APFloat(0.0F),
      APFloat(0.0F), InputQuantization::Symmetric, nullptr, nullptr);
  return {results[0], results[2]};
}

/// The last two outputs are scratch space. States that are variables are updated in place.
void importBasicLstm(Node &node, const schema::LSTMOptions &options) {
  if (!node.require(node.allInputs().size() == 5 && options.cell_clip() == 0 &&
                        options.projection_clip() == 0 &&
                        options.activation() == schema::Activation::TANH,
                    "five inputs, tanh and no clip for the BASIC kernel"))
    return;
  Value h = node.input(1), c = node.input(4);
  Values results =
      isFloat(h) ? basicFloatLstm(node)
                 : node.createMany<QuantizedLstmOp>({elementOf(h), elementOf(c)}, node.input(0), h,
                                                    c, node.input(2), node.input(3));
  for (auto [output, state] : {std::pair(0, 1), std::pair(1, 4)}) {
    node.define(results[output], output);
    if (node.graph.tensor(node.table.inputs()->Get(state)).is_variable())
      node.update(state, results[output]);
  }
}

void importLstm(Node &node) {
  const auto &options = node.options<schema::LSTMOptions>();
  if (options.kernel() == schema::LstmKernel::BASIC)
    importBasicLstm(node, options);
  else if (node.require(options.kernel() == schema::LstmKernel::FULL, "the FULL or BASIC kernel"))
    node.define(lstm(node, options, {node.input(0)}, {}));
}

void importSequenceLstm(Node &node) {
  const auto &options = node.options<schema::UnidirectionalSequenceLSTMOptions>();
  node.define(lstm(node, options, {node.input(0)}, {options.time_major()}));
}

/// With weights of its own, the auxiliary input feeds both directions. Without, it is the backward
/// direction's only input.
std::array<Feed, 2> feeds(Node &node, size_t auxiliary, size_t weightsEach) {
  Value input = node.input(0), other = optional(node, auxiliary);
  if (!optional(node, auxiliary + weightsEach))
    return {Feed{input}, Feed{other ? other : input}};
  node.require(other != nullptr, "an auxiliary input for its auxiliary weights");
  return {Feed{input, other, auxiliary + 1}, Feed{input, other, auxiliary + 1 + weightsEach}};
}

void defineDirections(Node &node, Value forward, Value backward, bool merge) {
  if (merge)
    return node.emit<ConcatOp>(Values{forward, backward}, 2);
  node.define(forward, 0);
  node.define(backward, 1);
}

void importBidirectionalLstm(Node &node) {
  const auto &options = node.options<schema::BidirectionalSequenceLSTMOptions>();
  auto [first, second] = feeds(node, 39, 4);
  Value forward = lstm(node, options, first, {options.time_major(), false}, {1, 35, std::nullopt});
  Value backward =
      lstm(node, options, second, {options.time_major(), true}, {18, 37, std::nullopt});
  defineDirections(node, forward, backward, options.merge_outputs());
}

/// The weights, recurrent weights, bias and state lie from input `first` on.
template <typename Options>
Value rnn(Node &node, const Options &options, Feed feed, Direction direction, size_t first = 1) {
  Value input = direction.enter(node, feed.input);
  Value auxiliary = direction.enter(node, feed.auxiliary);
  Value state = stateFor(node, first + 3, input);
  if (node.failed())
    return {};
  Value weights = signedWeights(node, first), recurrent = signedWeights(node, first + 1);
  Values results = node.createMany<RnnOp>(
      {elementOf(state), elementOf(state)}, input, state, weights, recurrent, node.input(first + 2),
      auxiliary, auxiliary ? signedWeights(node, feed.auxiliaryWeights) : Value(),
      node.activation(options.activation()), inputQuantization(options));
  node.update(first + 3, results[1]);
  return direction.leave(node, results[0]);
}

void importRnn(Node &node) {
  node.define(rnn(node, node.options<schema::RNNOptions>(), {node.input(0)}, {}));
}

void importSequenceRnn(Node &node) {
  const auto &options = node.options<schema::SequenceRNNOptions>();
  node.define(rnn(node, options, {node.input(0)}, {options.time_major()}));
}

void importBidirectionalRnn(Node &node) {
  const auto &options = node.options<schema::BidirectionalSequenceRNNOptions>();
  auto [first, second] = feeds(node, 9, 1);
  Value forward = rnn(node, options, first, {options.time_major(), false}, 1);
  Value backward = rnn(node, options, second, {options.time_major(), true}, 5);
  defineDirections(node, forward, backward, options.merge_outputs());
}

void importSvdf(Node &node) {
  const auto &options = node.options<schema::SVDFOptions>();
  Value input = node.input(0), features = signedWeights(node, 1), times = signedWeights(node, 2);
  if (node.failed() || !node.require(rankOf(input) == 2 && rankOf(times) == 2 && node.input(4),
                                     "an input and time weights of rank 2, and a state"))
    return;
  Value state = node.reshape(node.input(4), joined(shapeOf(input)[0], shapeOf(times)));
  // LiteRT's integer kernel asks for RELU, and then applies no activation.
  Activation activation = isFloat(input) ? node.activation(options.activation()) : Activation::None;
  Values results = node.createMany<SvdfOp>({node.outputType(), elementOf(node.input(4))}, input,
                                           state, features, times, optional(node, 3),
                                           options.rank(), activation, inputQuantization(options));
  node.update(4, results[1]);
  node.define(results[0]);
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> recurrentOperators() {
  static constexpr Entry table[] = {
      {LSTM, importLstm, 1, Float | Bytes | Hybrid},
      {UNIDIRECTIONAL_SEQUENCE_LSTM, importSequenceLstm, 1, Float | Int8 | Hybrid},
      {BIDIRECTIONAL_SEQUENCE_LSTM, importBidirectionalLstm, 1, Float32 | Hybrid},
      {RNN, importRnn, 5, Float32 | Hybrid},
      {UNIDIRECTIONAL_SEQUENCE_RNN, importSequenceRnn, 5, Float32 | Hybrid},
      {BIDIRECTIONAL_SEQUENCE_RNN, importBidirectionalRnn, 9, Float32 | Hybrid},
      {SVDF, importSvdf, 3, Float32 | Int8 | Hybrid},
  };
  return table;
}

} // namespace ingot::tflite
