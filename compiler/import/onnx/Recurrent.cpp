// LSTM, GRU and RNN. An LSTM with the usual options is `ingot.lstm`; all others are a scan.
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Function.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Quantization.h"

namespace ingot::onnx {
namespace {

/// The activations of each direction in turn. Each takes the next parameters, if it has any.
SmallVector<Function> readActivations(Node &node, ArrayRef<StringRef> usual, int64_t directions) {
  SmallVector<StringRef> names = node.stringsAttr("activations");
  for (bool isUsual = names.empty(); isUsual && names.size() < usual.size() * directions;)
    llvm::append_range(names, usual);
  node.require(names.size() >= usual.size() * directions, "activations for each direction");
  SmallVector<float> alphas = node.floatsAttr("activation_alpha");
  SmallVector<float> betas = node.floatsAttr("activation_beta");
  SmallVector<Function> chosen;
  for (ArrayRef<float> alpha = alphas, beta = betas; StringRef name : names) {
    Function &function = chosen.emplace_back(Function::named(node, name));
    if (function.alpha && !alpha.empty())
      function.alpha = alpha.consume_front();
    if (function.beta && !beta.empty())
      function.beta = beta.consume_front();
  }
  return chosen;
}

enum Input { Data, Weights, Recurrences, Biases, Lengths, FirstState, Peepholes = 7, Scales };

/// One direction of a layer. Sequences are `[steps, batch, n]`, in the order in which they are run.
/// Results are the hidden state at each step, then the last states.
class Direction {
public:
  Direction(Node &node, int64_t index, int64_t gates, ArrayRef<Function> activations,
            const Array &data, Arrays states, const Array &active)
      : node(node), index(index), gates(gates), cells(states.front().extent(-1)),
        activations(activations), data(data), states(std::move(states)), active(active),
        isQuantized(isPlainInteger(node.input(Weights))) {}

  Arrays rnn() {
    return recur(linear(data, Weights, bias(0) + bias(1)),
                 [&](ArrayRef<Array> now, const Array &x) {
                   return Arrays{activate(0, linear(now[0], Recurrences) + x)};
                 });
  }

  /// The gates are z, r and h.
  Arrays gru() {
    bool resetsLast = node.flag("linear_before_reset");
    return recur(linear(data, Weights, bias(0)), [&](ArrayRef<Array> now, const Array &x) {
      Array h = now[0], sums = linear(h, Recurrences, bias(1), 0, resetsLast ? 3 : 2);
      Array keep = activate(0, gate(x, 0) + gate(sums, 0));
      Array reset = activate(0, gate(x, 1) + gate(sums, 1));
      Array past =
          resetsLast ? reset * gate(sums, 2) : linear(reset * h, Recurrences, bias(1), 2, 1);
      Array candidate = activate(1, gate(x, 2) + past);
      return Arrays{candidate + keep * (h - candidate)};
    });
  }

  /// The gates are i, o, f and c.
  Arrays lstm() {
    bool isCoupled = node.flag("input_forget");
    auto names = llvm::map_to_vector(activations, [](auto f) { return StringRef(f.name); });
    if (!isCoupled && !active && !isQuantized && !node.has("clip") &&
        names == SmallVector<StringRef>{"Sigmoid", "Tanh", "Tanh"})
      return usualLstm();
    return recur(
        linear(data, Weights, bias(0) + bias(1)), [&](ArrayRef<Array> now, const Array &x) {
          Array sums = linear(now[0], Recurrences) + x;
          auto open = [&](int64_t k, const Array &cell) {
            Array sum = gate(sums, k);
            return activate(0, node.input(Peepholes) ? gate(own(Peepholes), k) * cell + sum : sum);
          };
          Array take = open(0, now[1]), keep = isCoupled ? 1 - take : open(2, now[1]);
          Array candidate = activate(1, gate(sums, 3)), cell = keep * now[1];
          cell = cell + take * candidate;
          Array out = open(1, cell);
          return Arrays{out * activate(2, cell, /*clips=*/false), cell};
        });
  }

private:
  Array own(size_t input) const { return operand(node, input).real().at(0, index); }
  Array gate(const Array &all, int64_t k) const { return all.slice(-1, k * cells, cells); }

  /// Of the input's product, or of the recurrent one.
  Array bias(int64_t which) const {
    if (!node.input(Biases))
      return data.constant(0).broadcast(gates * cells);
    return own(Biases).reshape({2, gates * cells}).at(0, which);
  }

  Array activate(size_t which, Array x, bool clips = true) const {
    if (clips && node.has("clip"))
      x = x.clamp(-node.floatAttr("clip"), node.floatAttr("clip"));
    return activations[which](x);
  }

  /// Multiplies by the matrices of `count` gates, or of all.
  Array linear(const Array &x, Input matrix, Value addend = {}, int64_t first = 0,
               int64_t count = 0) const {
    auto rows = [&](const Array &all) {
      return all.slice(0, first * cells, (count ? count : gates) * cells);
    };
    if (!isQuantized)
      return x.with(node.create<FullyConnectedOp>(x.element(), x, rows(own(matrix)),
                                                  addend ? Value(rows(x.with(addend))) : addend));
    auto parameter = [&](size_t offset) {
      Array values = operand(node, Scales + 2 * (matrix - Weights) + offset).at(0, index);
      return values.rank() ? values.unsqueeze(0) : values;
    };
    Quantized weights{operand(node, matrix).at(0, index), parameter(0), parameter(1)};
    Value sums = matrixProduct(node).reals(node, quantizeDynamically(node, x), weights);
    return x.with(addend ? node.add(sums, addend) : sums);
  }

  Arrays usualLstm() {
    auto apart = [&](const Array &all, ArrayRef<int64_t> order) {
      return llvm::map_to_vector(
          order, [&](int64_t k) -> Value { return all.slice(0, k * cells, cells); });
    };
    Shape order{0, 2, 3, 1};
    Values weights = apart(own(Weights), order), recurrent = apart(own(Recurrences), order);
    Values biases = apart(bias(0) + bias(1), order);
    Values peepholes = node.input(Peepholes) ? apart(own(Peepholes), {0, 2, 1}) : Values();
    Values results = node.createMany<LstmOp>(
        SmallVector<Type>(3, data.element()), data, states[0], states[1], weights, recurrent,
        biases, peepholes, ValueRange(), Value(), Value(), Value(), ValueRange(), Activation::Tanh,
        APFloat(0.0F), APFloat(0.0F), InputQuantization::Symmetric, nullptr, nullptr);
    return llvm::map_to_vector(results, [&](Value result) { return data.with(result); });
  }

  /// A step beyond a sequence's length keeps the states and gives zeros.
  Arrays recur(const Array &fromData, function_ref<Arrays(ArrayRef<Array>, const Array &)> step) {
    Arrays sequences{fromData};
    if (active)
      sequences.push_back(active);
    auto body = [&](ArrayRef<Array> now) {
      Arrays next = step(now, now[states.size()]);
      next.push_back(active ? where(now.back(), next[0], 0) : Array(next[0]));
      for (size_t i : llvm::seq(active ? states.size() : 0))
        next[i] = where(now.back(), next[i], now[i]);
      return next;
    };
    Arrays results = node.failed() ? Arrays() : scan(node, states, sequences, body);
    results.resize(states.size() + 1, data.with({}));
    std::rotate(results.begin(), results.end() - 1, results.end());
    return results;
  }

  Node &node;
  int64_t index, gates, cells;
  ArrayRef<Function> activations;
  Array data;
  Arrays states;
  /// Whether each step is within its sequence's length. Null if all are.
  Array active;
  /// The matrices of a dynamically quantised layer are transposed.
  bool isQuantized;
};

Array activeSteps(const Array &data) {
  Node &node = data.node();
  SmallVector<double> lengths = node.knownReals(node.input(Lengths));
  auto isWhole = [&](double length) { return data.extent(0) == static_cast<int64_t>(length); };
  if (!node.input(Lengths) || (!lengths.empty() && llvm::all_of(lengths, isWhole)))
    return data.with({});
  Array steps = counting(node, data.extent(0)).unsqueeze(1).unsqueeze(2);
  Array given = operand(node, Lengths).castLike(steps).reshape({data.extent(1), 1});
  return steps < given.checked((0 <= given) & (given <= data.extent(0)));
}

void importLayer(Node &node, Arrays (Direction::*run)(), int64_t gates, size_t stateCount,
                 ArrayRef<StringRef> usual) {
  size_t way = node.choice("direction", {"forward", "reverse", "bidirectional"});
  int64_t directions = way == 2 ? 2 : 1, batchAxis = node.flag("layout") ? 0 : 1;
  SmallVector<Function> activations = readActivations(node, usual, directions);
  Array data = operand(node).real().moveAxis(batchAxis, 1),
        recurrences = operand(node, Recurrences);
  int64_t cells = recurrences.extent(recurrences.isFloat() ? 2 : 1);
  Shape expected{directions, gates * cells, cells};
  if (!recurrences.isFloat())
    std::swap(expected[1], expected[2]);
  if (!node.require(data.rank() == 3, "a sequence of rank 3") ||
      !node.require(data.extent(0) > 0, "a sequence of at least one step") ||
      !node.require(recurrences.shape() == expected && cells > 0 &&
                        node.intAttr("hidden_size", cells) == cells,
                    "recurrent weights for its directions, gates and hidden_size"))
    return;
  Array active = activeSteps(data);
  SmallVector<Arrays> results(1 + stateCount);
  for (int64_t index : llvm::seq(directions)) {
    auto inOrder = [&](const Array &sequence) {
      return sequence && (way == 1 || index == 1) ? sequence.reverse(0) : sequence;
    };
    Arrays states;
    for (size_t input : llvm::seq<size_t>(FirstState, FirstState + stateCount))
      states.push_back((node.input(input) ? operand(node, input).real().at(1 - batchAxis, index)
                                          : data.constant(0))
                           .broadcast({data.extent(1), cells}));
    // A row without steps gives zeros as its last states.
    for (Array &state : states)
      state = active ? where(active.at(0, 0), state, 0) : state;
    Direction direction(node, index, gates,
                        ArrayRef(activations).slice(index * usual.size(), usual.size()),
                        inOrder(data), states, inOrder(active));
    for (auto [i, result] : llvm::enumerate((direction.*run)()))
      results[i].push_back(i == 0 ? inOrder(result) : result);
  }
  // Directions are joined beside the cells, which is how the next layer takes them.
  for (auto [i, parts] : llvm::enumerate(results)) {
    Array joint = i == 0 ? stack(parts, 2).moveAxis(2, 1) : stack(parts, 0);
    node.define(Value((batchAxis ? joint : joint.moveAxis(-2, 0)).castLike(operand(node))), i);
  }
}

template <Arrays (Direction::*run)(), int64_t gates>
void importFloatLayer(Node &node) {
  static constexpr std::array<StringRef, 3> usual{"Sigmoid", "Tanh", "Tanh"};
  if (node.require(isFloat(node.input(Weights)) && isFloat(node.input(Recurrences)),
                   "weights of floats"))
    importLayer(node, run, gates, gates == 4 ? 2 : 1,
                gates == 1 ? ArrayRef(usual).take_back() : ArrayRef(usual).take_front(gates - 1));
}

void importDynamicQuantizeLstm(Node &node) {
  bool isComplete = isPlainInteger(node.input(Weights)) && isPlainInteger(node.input(Recurrences));
  for (size_t input : llvm::seq<size_t>(Scales, Scales + 4))
    isComplete = isComplete && node.input(input);
  if (node.require(isComplete, "integer weights, with scales and zero points"))
    importLayer(node, &Direction::lstm, 4, 2, {"Sigmoid", "Tanh", "Tanh"});
}

} // namespace

ArrayRef<Entry> recurrentOperators() {
  static constexpr Entry entries[] = {
      {"GRU", importFloatLayer<&Direction::gru, 3>, 3},
      {"LSTM", importFloatLayer<&Direction::lstm, 4>, 3},
      {"RNN", importFloatLayer<&Direction::rnn, 1>, 3},
      {"com.microsoft.DynamicQuantizeLSTM", importDynamicQuantizeLstm, 3},
  };
  return entries;
}

} // namespace ingot::onnx
