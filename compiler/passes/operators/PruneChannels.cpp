// Removes channels that training has left dead. Only integers are pruned: in floats, a weight of
// zero still hands on a NaN.
#include "compiler/passes/decompose/Decompose.h"
#include "compiler/passes/operators/Passes.h"
#include "compiler/passes/operators/Rewrite.h"

#include "llvm/ADT/BitVector.h"

namespace ingot {
namespace {

/// The elements of a known tensor of bytes or of i32, by their place along one axis.
class Slices {
public:
  Slices(Value tensor, ElementsAttr elements, int64_t axis)
      : tensor(tensor), bytes(elements), axis(axis), extent(shapeOf(tensor)[axis]),
        inner(product(shapeOf(tensor).drop_front(axis + 1))),
        outer(product(shapeOf(tensor).take_front(axis))), zero(zeroOf(tensor)),
        width(byteWidth(storageOf(tensor))), isUnsigned(storageOf(tensor).isUnsignedInteger()) {}

  /// Element `i` in row-major order, less the zero point.
  int64_t at(int64_t i) const {
    if (width == 4)
      return bytes.at<int32_t>(i);
    return (isUnsigned ? int64_t{bytes.at<uint8_t>(i)} : int64_t{bytes.at<int8_t>(i)}) - zero;
  }

  bool isZero(int64_t slice) const {
    return llvm::all_of(llvm::seq(outer * inner), [&](int64_t i) {
      return at((i / inner * extent + slice) * inner + i % inner) == 0;
    });
  }

  /// A constant of these slices alone.
  Value take(Rewriter &b, ShapeRef kept) const {
    std::vector<char> taken;
    for (int64_t i : llvm::seq(outer))
      for (int64_t slice : kept)
        llvm::append_range(
            taken, bytes.bytes().slice((i * extent + slice) * inner * width, inner * width));
    Type element = elementOf(tensor);
    if (Quantization all(element); all.axis == axis)
      element = quantizedType(storageOf(tensor),
                              llvm::map_to_vector(kept, [&](int64_t i) { return all.scales[i]; }),
                              Shape(kept.size(), zero), static_cast<int>(axis));
    Shape shape(shapeOf(tensor));
    shape[axis] = std::ssize(kept);
    return b.create<ConstantOp>(element, makeElements(tensorType(shape, storageOf(tensor)), taken));
  }

private:
  Value tensor;
  ElementBytes bytes;
  int64_t axis, extent, inner, outer, zero, width;
  bool isUnsigned;
};

/// A convolution of bytes, with known weights and one group or a multiplier of one.
template <typename Op>
struct Layer {
  static constexpr int64_t outputAxis = std::is_same_v<Op, Conv2DOp> ? 0 : 3;

  Op op;
  ElementsAttr weights, bias;

  static std::optional<Layer> match(Op op) {
    if (!op || !isQuantized(op.getInput(), 8) || !isQuantized(op.getWeights(), 8) ||
        !isQuantized(op, 8) || shapeOf(op.getInput())[3] != shapeOf(op.getWeights())[3] ||
        !isKnown(op.getWeights()))
      return std::nullopt;
    Value bias = op.getBias();
    if (bias && (!storageOf(bias).isInteger(32) || !isKnown(bias)))
      return std::nullopt;
    Layer layer{op, evaluateOperators(op.getWeights()), bias ? evaluateOperators(bias) : nullptr};
    return layer.weights && (!bias || layer.bias) ? std::optional(layer) : std::nullopt;
  }

  bool pads() {
    return llvm::any_of(op.getPadding(), [](int64_t size) { return size != 0; });
  }
  Slices filters() { return {op.getWeights(), weights, outputAxis}; }

  /// One pixel of results, from a window of constants.
  Value probe(Rewriter &b, Value window, Value taps) {
    Values operands(op->getOperands());
    operands[0] = window;
    operands[1] = taps;
    Type pixel = tensorType({1, 1, 1, shapeOf(op)[3]}, elementOf(op));
    auto copy = cast<Op>(b.copy(op, operands, pixel));
    copy.setDilations({1, 1});
    copy.setPadding({0, 0, 0, 0});
    return copy;
  }

  /// The layer on `input`, with only the `kept` outputs.
  Value narrowed(Rewriter &b, Value input, ShapeRef kept) {
    Values operands{input, filters().take(b, kept)};
    if (bias)
      operands.push_back(Slices(op.getBias(), bias, 0).take(b, kept));
    Shape shape = joined(shapeOf(op).drop_back(), std::ssize(kept));
    Operation *copy = b.copy(op, operands, tensorType(shape, elementOf(op)));
    copy->setLoc(op.getLoc());
    return copy->getResult(0);
  }
};

/// A convolution's results, which may pass through a depthwise one, and have one reader.
struct Source {
  Layer<Conv2DOp> dense;
  std::optional<Layer<DepthwiseConv2DOp>> depthwise;

  static std::optional<Source> match(Value tensor) {
    auto depthwise = Layer<DepthwiseConv2DOp>::match(tensor.getDefiningOp<DepthwiseConv2DOp>());
    Value first = depthwise ? depthwise->op.getInput() : tensor;
    if (!tensor.hasOneUse() || !first.hasOneUse())
      return std::nullopt;
    auto dense = Layer<Conv2DOp>::match(first.getDefiningOp<Conv2DOp>());
    return dense ? std::optional(Source{*dense, depthwise}) : std::nullopt;
  }

  /// For each channel that is the same everywhere, its value less the zero point.
  SmallVector<std::optional<int64_t>> constants(Rewriter &b) {
    int64_t channels = shapeOf(dense.op)[3];
    SmallVector<std::optional<int64_t>> values(channels);
    // Notes the values in `pixel` of those channels that pass the test, and forgets the others.
    auto note = [&](Value pixel, function_ref<bool(int64_t)> isConstant) {
      auto found = llvm::filter_to_vector(llvm::seq(channels), isConstant);
      values.assign(channels, std::nullopt);
      if (ElementsAttr elements = found.empty() ? nullptr : evaluateOperators(pixel))
        for (Slices results(pixel, elements, 3); int64_t channel : found)
          values[channel] = results.at(channel);
    };
    // An input at its zero point leaves only the bias, as a filter of zeros does.
    Value input = dense.op.getInput(), weights = dense.op.getWeights();
    Value silence = b.reshape(b.like(input, zeroOf(input)), {1, 1, 1, 1});
    auto column = tensorType({channels, 1, 1, 1}, storageOf(weights));
    Value pixel =
        dense.probe(b, silence,
                    b.create<ConstantOp>(elementOf(weights),
                                         makeElements(column, std::vector<char>(channels))));
    Slices filters = dense.filters();
    note(pixel, [&](int64_t channel) { return filters.isZero(channel); });
    if (!depthwise)
      return values;
    Value taps = depthwise->op.getWeights();
    Slices windows = depthwise->filters();
    note(depthwise->probe(b, b.broadcast(pixel, shapeOf(taps)), taps), [&](int64_t channel) {
      return windows.isZero(channel) || values[channel] == 0 ||
             (values[channel] && !depthwise->pads());
    });
    return values;
  }
};

/// Drops the input channels that a convolution ignores, and adds constant ones to its bias.
Value dropInputs(Rewriter &b, Operation *op) {
  // Whole vectors are faster than a few channels less.
  constexpr int64_t multiple = 8;
  auto conv = dyn_cast<Conv2DOp>(op);
  auto source = conv ? Source::match(conv.getInput()) : std::nullopt;
  auto reader = source ? Layer<Conv2DOp>::match(conv) : std::nullopt;
  if (!source || !reader)
    return {};
  SmallVector<std::optional<int64_t>> constants = source->constants(b);
  Slices weights(conv.getWeights(), reader->weights, 3);
  int64_t channels = std::ssize(constants), outputs = shapeOf(conv)[3];
  llvm::BitVector isKept(channels);
  for (auto [channel, value] : llvm::enumerate(constants))
    isKept[channel] =
        value != 0 && (!value || reader->pads()) && !weights.isZero(static_cast<int64_t>(channel));
  while (!isKept.all() && (isKept.none() || isKept.count() % multiple != 0))
    isKept.set(isKept.find_first_unset());
  if (isKept.all())
    return {};

  // Sums wrap at 32 bits, so the order of their terms does not matter.
  std::vector<uint32_t> bias(outputs);
  if (reader->bias)
    std::memcpy(bias.data(), ElementBytes(reader->bias).bytes().data(), 4 * bias.size());
  int64_t count = product(shapeOf(conv.getWeights()));
  for (int64_t i : llvm::seq(count))
    if (!isKept[i % channels])
      bias[i / (count / outputs)] += weights.at(i) * constants[i % channels].value_or(0);

  Shape kept(isKept.set_bits_begin(), isKept.set_bits_end());
  Value input = source->dense.narrowed(b, source->dense.op.getInput(), kept);
  if (source->depthwise)
    input = source->depthwise->narrowed(b, input, kept);
  Value start = b.constant<uint32_t>({outputs}, b.attributes().getI32Type(), bias);
  return b.copy(op, {input, weights.take(b, kept), start}, conv.getType())->getResult(0);
}

} // namespace

LogicalResult pruneChannels(func::FuncOp model) { return rewriteOperators(model, {dropInputs}); }

} // namespace ingot
