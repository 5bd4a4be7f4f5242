// Convolutions in one to three dimensions.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/onnx/Function.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Quantization.h"
#include "compiler/import/onnx/Window.h"
#include "compiler/passes/decompose/Phases.h"

namespace ingot::onnx {
namespace {

/// The input, the weights and the result have their channels last.
Value convolve(Node &node, Window window, Value input, Value weights, Value bias, Type element) {
  int64_t rank = window.rank() + 2;
  window.liftToPlane();
  input = liftToPlane(node, input);
  weights = liftToPlane(node, weights);
  if (node.failed())
    return {};
  auto create = [&]<typename Op>(Value filters) {
    return lowerToRank(node,
                       node.create<Op>(element, input, filters, bias, window.strides,
                                       window.dilations, window.borders()),
                       rank);
  };
  if (rank == 5)
    return create.operator()<Conv3DOp>(weights);
  if (shapeOf(weights).back() == 1 && shapeOf(input).back() > 1)
    return create.operator()<DepthwiseConv2DOp>(node.transpose(weights, {3, 1, 2, 0}));
  return create.operator()<Conv2DOp>(weights);
}

Product convolution(Node &node, Value images = {}, size_t weightsAt = 1) {
  Window window = Window::ofWeights(node, images ? images : node.input(), node.input(weightsAt));
  window.padToSame();
  auto apply = [&node, window](Value input, Value weights, Value bias, Type element) -> Value {
    int64_t groups = node.intAttr("group", 1);
    if (node.failed() ||
        !node.require(llvm::isUInt<31>(groups) && shapeOf(weights)[1] * groups == shapeOf(input)[1],
                      "weights for " + Twine(shapeOf(input)[1]) + " channels in " + Twine(groups) +
                          " groups, not " + describe(shapeOf(weights))))
      return {};
    input = node.channelsLast(input);
    return node.channelsFirst(
        convolve(node, window, input, node.channelsLast(weights), bias, element));
  };
  return {apply, 0};
}

void importConv(Node &node) {
  node.define(convolution(node)(node, node.binding(0), node.binding(1), node.input(2)));
}

void importFusedConv(Node &node) {
  Array result(node, convolution(node)(node, node.binding(0), node.binding(1), node.input(2)));
  if (node.input(3))
    result = result + operand(node, 3);
  node.ignore("activation_params");
  if (!node.has("activation"))
    return node.define(result);
  Function function = Function::named(node, node.stringAttr("activation"));
  for (auto [i, value] : llvm::enumerate(node.floatsAttr("activation_params")))
    (i == 0 ? function.alpha : function.beta) = value;
  node.define(function(result));
}

void importConvInteger(Node &node) {
  Quantized input = readQuantized(node, 0, noInput, 2, 1);
  Quantized weights = readQuantized(node, 1, noInput, 3, 0);
  node.define(convolution(node).sums(node, input, weights));
}

void importQLinearConv(Node &node) {
  bool isLast = node.flag("channels_last");
  Quantized input = readQuantized(node, 0, 1, 2, 1), weights = readQuantized(node, 3, 4, 5, 0);
  input.stored = isLast ? node.channelsFirst(input.stored) : input.stored;
  Value result = convolution(node, input.stored, 3).reals(node, input, weights, node.input(8));
  defineQuantized(node, isLast ? node.channelsLast(result) : result, 6, node.input());
}

/// A plain convolution for each kind of phase gives its phases as further channels.
class TransposedConvolution {
public:
  explicit TransposedConvolution(Node &node)
      : node(node), window(Window::ofWeights(node, node.input(), node.input(1))),
        groups(node.intAttr("group", 1)) {}

  Value import() {
    if (node.failed() || !findSizes())
      return {};
    input = node.channelsLast(node.input());
    Value result = crop(interleave(joinPhases({})));
    return node.channelsFirst(result);
  }

private:
  bool findSizes() {
    ShapeRef weights = shapeOf(node.input(1));
    Shape extra = node.intsAttr("output_padding", Shape(window.rank(), 0));
    Shape given = node.intsAttr("output_shape");
    if (given.size() == weights.size())
      given.erase(given.begin(), given.begin() + 2);
    auto fits = [&](ShapeRef list) {
      return std::ssize(list) == window.rank() && llvm::all_of(list, llvm::isUInt<31>);
    };
    if (!node.require(groups > 0 && weights[0] == shapeOf(node.input())[1] &&
                          weights[0] % groups == 0,
                      "weights for each input channel, in whole groups") ||
        !node.require(fits(extra) && (given.empty() || fits(given)),
                      "an output_padding and output_shape with an entry for each axis"))
      return false;
    constexpr int64_t mostConvolutions = 1 << 10;
    for (int64_t convolutions = 1; int64_t i : llvm::seq(window.rank())) {
      int64_t stride = window.strides[i];
      Extent whole = (window.extents[i] - 1) * stride + window.span(i) + extra[i];
      if (!given.empty())
        window.split(i, greater(whole - given[i], 0));
      else if (window.padding == Window::SameUpper || window.padding == Window::SameLower)
        window.split(i, greater(whole - window.extents[i] * stride, 0));
      sizes.push_back(given.empty() ? whole - window.before[i] - window.after[i] : given[i]);
      if (!node.require(sizes[i] > 0, "a result of a possible size") ||
          !node.require(whole.isOpen() || llvm::isUInt<31>(whole), "a result of a possible size"))
        return false;
      // Only those places q that the cropped result has a part of are computed.
      firsts.push_back(greater(window.before[i], 0) / stride);
      places.push_back(ceilDiv(window.before[i] + sizes[i], stride) - firsts[i]);
      kinds.push_back(phasesOf(window.size[i], stride, window.dilations[i]));
      convolutions *= std::ssize(kinds[i]);
      if (!node.require(convolutions <= mostConvolutions, "smaller strides beside its dilations"))
        return false;
    }
    return true;
  }

  /// `[batch * q... * groups, phases..., outputs]`, for the chosen phases along the first axes and
  /// all along the others.
  Value joinPhases(const SmallVector<Phases> &chosen) {
    if (std::ssize(chosen) == window.rank())
      return computePhases(chosen);
    Values parts;
    for (Phases next : kinds[chosen.size()]) {
      SmallVector<Phases> more = chosen;
      more.push_back(next);
      parts.push_back(joinPhases(more));
    }
    return node.concat(parts, 1 + std::ssize(chosen));
  }

  Value computePhases(ArrayRef<Phases> chosen) {
    Window plain = window;
    Shape counts, skipped;
    for (auto [i, phases] : llvm::enumerate(chosen)) {
      counts.push_back(phases.count);
      plain.size[i] = phases.taps;
      plain.strides[i] = 1;
      plain.dilations[i] = phases.dilation;
      plain.before[i] = greater(phases.reach() - firsts[i], 0);
      plain.after[i] = greater(firsts[i] + places[i] - phases.lag - window.extents[i], 0);
      skipped.push_back(firsts[i] + plain.before[i] - phases.reach());
    }
    Extent batch = shapeOf(node.input())[0], outputs = shapeOf(node.input(1))[1];
    Shape shape = joined(joined(batch, places), groups * product(counts) * outputs);
    Type element = elementOf(node.input());
    Value sums = product(plain.size) == 0
                     ? node.broadcast(node.scalar(0, element), shape)
                     : convolve(node, plain, input, phaseWeights(chosen), {}, element);
    sums = addBias(sums, product(counts));
    for (int64_t i : llvm::seq(product(plain.size) == 0 ? 0 : window.rank()))
      sums = node.slice(sums, 1 + i, skipped[i], places[i]);
    return node.reshape(sums, joined(joined(batch * product(places) * groups, counts), outputs));
  }

  /// From `[groups * inputs, outputs, size...]` to `[groups * phases * outputs, taps..., inputs]`.
  Value phaseWeights(ArrayRef<Phases> chosen) {
    Value weights = node.input(1);
    Shape shape(shapeOf(weights));
    int64_t inputs = shape[0] / groups, outputs = shape[1];
    Shape parts{groups, inputs, outputs}, phaseAxes, tapAxes, made{groups * outputs};
    for (auto [i, phases] : llvm::enumerate(chosen)) {
      int64_t outer = product(ShapeRef(shape).take_front(2 + i)), extent = shape[2 + i];
      int64_t inner = product(ShapeRef(shape).drop_front(3 + i));
      int64_t length = phases.taps * phases.tapGap;
      weights = node.reshape(weights, {outer, extent, inner});
      weights = node.move<PadOp>(weights, Shape(3, 0),
                                 Shape{0, greater(phases.firstTap + length - extent, 0), 0});
      weights = node.reshape(node.slice(weights, 1, phases.firstTap, length),
                             {outer, phases.taps, phases.tapGap, inner});
      weights = node.slice(weights, 2, 0, phases.count);
      shape[2 + i] = phases.taps * phases.count;
      tapAxes.push_back(std::ssize(parts));
      phaseAxes.push_back(std::ssize(parts) + 1);
      parts.append({phases.taps, phases.count});
      made.front() *= phases.count;
      made.push_back(phases.taps);
    }
    if (node.failed())
      return {};
    Shape order = joined(joined(joined(0, phaseAxes), joined(2, tapAxes)), 1);
    return node.reverse(shuffle(node, weights, parts, order, joined(made, inputs)),
                        llvm::to_vector(llvm::seq<int64_t>(1, 1 + window.rank())));
  }

  Value addBias(Value phases, int64_t count) {
    if (!node.input(2) || node.failed())
      return phases;
    int64_t outputs = shapeOf(node.input(1))[1];
    Value repeated =
        node.broadcast(node.reshape(node.input(2), {groups, 1, outputs}), {groups, count, outputs});
    return node.add(phases, node.reshape(repeated, shapeOf(phases).back()));
  }

  /// From what `joinPhases` gives to `[batch, places..., groups * outputs]`.
  Value interleave(Value phases) {
    if (node.failed())
      return {};
    int64_t rank = window.rank(), outputs = shapeOf(node.input(1))[1];
    Shape shape = joined(shapeOf(input)[0], places), order{0};
    Shape parts = joined(joined(shape, groups), joined(window.strides, outputs));
    for (int64_t i : llvm::seq(rank)) {
      order.append({1 + i, 2 + rank + i});
      shape[1 + i] *= window.strides[i];
    }
    order.append({1 + rank, 2 + 2 * rank});
    return shuffle(node, phases, parts, order, joined(shape, groups * outputs));
  }

  Value crop(Value whole) {
    for (int64_t i : llvm::seq(window.rank()))
      whole = node.slice(whole, 1 + i, window.before[i] - firsts[i] * window.strides[i], sizes[i]);
    return whole;
  }

  Node &node;
  Window window;
  int64_t groups;
  Value input;
  /// For each axis: the result's extent, the first q and how many, and the kinds of phase.
  Shape sizes, firsts, places;
  SmallVector<SmallVector<Phases>> kinds;
};

void importConvTranspose(Node &node) { node.define(TransposedConvolution(node).import()); }

} // namespace

ArrayRef<Entry> convolutionOperators() {
  static constexpr Entry entries[] = {
      {"Conv", importConv, 2},
      {"ConvInteger", importConvInteger, 2},
      {"ConvTranspose", importConvTranspose, 2},
      {"QLinearConv", importQLinearConv, 8},
      {"com.microsoft.FusedConv", importFusedConv, 2},
      {"com.microsoft.QLinearConv", importQLinearConv, 8},
  };
  return entries;
}

} // namespace ingot::onnx
