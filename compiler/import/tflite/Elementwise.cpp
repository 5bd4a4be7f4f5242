#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Tensors.h"
#include "compiler/passes/decompose/Decompose.h"

#include <cmath>

namespace ingot::tflite {
namespace {

template <typename Op>
void importUnary(Node &node) {
  node.emit<Op>(node.input(0));
}

/// Whether TFLite takes the scale of an int16 tensor for a power of two.
bool isShiftable(Type type) {
  double octaves = std::log2(Quantization(type).scale());
  return isa<quant::QuantizedType>(type) && storageType(type).isInteger(16) &&
         std::abs(octaves - std::round(octaves)) < 1e-3;
}

/// Such a tensor under exactly that scale.
Type snapped(Type type) {
  Quantization old(type);
  return quantizedType(storageType(type), std::exp2(std::round(std::log2(old.scale()))),
                       old.zero());
}

/// Arithmetic on int32 pays no heed to a scale. On narrower integers without one, it wraps.
template <typename Op, typename Options>
void importArithmetic(Node &node) {
  Type type = node.outputType();
  Value lhs = node.input(0), rhs = node.input(1);
  if (type && storageType(type).isInteger(32)) {
    type = storageType(type);
    lhs = node.reinterpret(lhs, type);
    rhs = node.reinterpret(rhs, type);
  }
  const auto &options = node.options<Options>();
  Activation activation = node.activation(options.activation());
  if (!node.failed() && isPlainInteger(lhs) && byteWidth(elementOf(lhs)) < 4) {
    Type i32 = node.attributes().getI32Type();
    node.require(elementOf(rhs) == elementOf(lhs) && type == elementOf(lhs), "tensors of one type");
    Value wide = node.create<Op>(i32, node.cast(lhs, i32), node.cast(rhs, i32), activation);
    return node.define(node.cast(wide, type));
  }
  if constexpr (!std::is_same_v<Op, MulOp>) {
    if (!node.failed() && node.table.options() && options.by_shifts() && isShiftable(type) &&
        isShiftable(elementOf(lhs)) && isShiftable(elementOf(rhs))) {
      lhs = node.reinterpret(lhs, snapped(elementOf(lhs)));
      rhs = node.reinterpret(rhs, snapped(elementOf(rhs)));
      return node.define(node.create<Op>(snapped(type), lhs, rhs, activation, true));
    }
  }
  node.define(node.create<Op>(type, lhs, rhs, activation));
}

void importMul(Node &node) {
  if (!isComplex(node.inputTensor(0)))
    return importArithmetic<MulOp, schema::MulOptions>(node);
  node.require(node.options<schema::MulOptions>().activation() == schema::Activation::NONE,
               "no activation on complex numbers");
  Value a = node.input(0), b = node.imaginaryInput(0), c = node.input(1),
        d = node.imaginaryInput(1);
  Value ac = node.mul(a, c), bd = node.mul(b, d), ad = node.mul(a, d), bc = node.mul(b, c);
  Value real = node.sub(ac, bd);
  node.defineComplex(real, node.add(ad, bc));
}

/// Compares stored values, whatever their scales.
template <typename Op>
void importExtremum(Node &node) {
  Value lhs = node.reinterpret(node.input(0), node.outputType());
  node.emit<Op>(lhs, node.reinterpret(node.input(1), node.outputType()));
}

constexpr int unbounded = INT32_MAX;

template <int min, int max>
void importClamp(Node &node) {
  Builder &builder = node.graph.program.builder;
  node.emit<ClampOp>(node.input(0), builder.getF32FloatAttr(min),
                     max == unbounded ? FloatAttr()
                                      : builder.getF32FloatAttr(static_cast<float>(max)));
}

/// The scales and zero points of each channel, as floats that broadcast to a tensor of `rank`.
std::pair<Value, Value> channelsOf(Node &node, const Quantization &channels, int64_t rank) {
  Shape shape = joined(std::ssize(channels.scales),
                       Shape(std::max<int64_t>(rank - 1 - *channels.axis, 0), 1));
  auto floats = [&](const auto &numbers) {
    return node.constant<float>(shape, node.attributes().getF32Type(),
                                llvm::to_vector_of<float>(numbers));
  };
  return {floats(channels.scales), floats(channels.zeros)};
}

/// Only a constant's type can have a scale for each channel. Any other such result stays plain.
void importQuantize(Node &node) {
  Type type = node.outputType();
  if (!type || !isPerChannelType(type))
    return importUnary<QuantizeOp>(node);
  Type storage = storageType(type), f32 = node.attributes().getF32Type();
  auto [scales, zeros] = channelsOf(node, Quantization(type), rankOf(node.input(0)));
  Type whole = quantizedType(node.attributes().getI16Type(), 1, 0);
  Value rounded = node.create<QuantizeOp>(whole, node.div(node.input(0), scales));
  Value stored = node.add(node.create<DequantizeOp>(f32, rounded), zeros);
  IntRange range = packedRange(node.outputTensor().type()).value_or(rangeOf(storage));
  stored = node.maximum(stored, node.scalar(static_cast<double>(range.min)));
  stored = node.cast(node.minimum(stored, node.scalar(static_cast<double>(range.max))), storage);
  if (node.failed() || !node.require(shapeOf(stored) == shapeOf(node.input(0)),
                                     "a scale for each channel of its input"))
    return;
  if (ElementsAttr known = evaluateOperators(stored))
    stored = node.create<ConstantOp>(type, known);
  node.graph.write(node.table.outputs()->Get(0), stored);
}

void importDequantize(Node &node) {
  Value input = node.input(0);
  if (isFloat(input))
    return importUnary<CastOp>(node);
  Type declared = isQuantized(input) ? Type() : elementType(node.inputTensor(0), input.getLoc());
  if (!declared || !isPerChannelType(declared))
    return importUnary<DequantizeOp>(node);
  auto [scales, zeros] = channelsOf(node, Quantization(declared), rankOf(input));
  node.define(node.mul(node.sub(node.cast(input, node.attributes().getF32Type()), zeros), scales));
}

/// The range is moved until 0 is one of its levels.
void importFakeQuant(Node &node) {
  const auto &options = node.options<schema::FakeQuantOptions>();
  if (!node.require(options.bits() >= 1 && options.bits() <= 16, "1 to 16 bits"))
    return;
  auto first = static_cast<float>(options.narrow_range());
  auto last = static_cast<float>((1 << options.bits()) - 1);
  float scale = (options.max() - options.min()) / (last - first);
  if (!node.require(isValidScale(scale), "a max above its min"))
    return;
  float zero = std::round(std::clamp(first - options.min() / scale, first, last));
  Value least = node.scalar((first - zero) * scale), most = node.scalar((last - zero) * scale);
  Value x = node.minimum(node.maximum(node.input(0), least), most);
  Type i16 = node.attributes().getI16Type();
  Value level = node.create<QuantizeOp>(quantizedType(i16, 1, INT16_MIN),
                                        node.mul(node.sub(x, least), node.scalar(1 / scale)));
  level = node.reinterpret(level, quantizedType(i16, scale, INT16_MIN));
  node.define(node.add(node.create<DequantizeOp>(node.outputType(), level), least));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> elementwiseOperators() {
  constexpr unsigned numbers = Float32 | Bytes | Int16 | Int32 | Int64;
  static constexpr Entry table[] = {
      {ADD, importArithmetic<AddOp, schema::AddOptions>, 2, numbers | Float16},
      {SUB, importArithmetic<SubOp, schema::SubOptions>, 2, numbers},
      {MUL, importMul, 2, numbers | Float16 | Complex},
      {MAXIMUM, importExtremum<MaximumOp>, 2, Any & ~Bool},
      {MINIMUM, importExtremum<MinimumOp>, 2, Any & ~Bool},
      {RELU, importClamp<0, unbounded>, 1, Float32 | Bytes | Int16},
      {RELU6, importClamp<0, 6>, 1, Float32 | Bytes | Int16},
      {RELU_0_TO_1, importClamp<0, 1>, 1, Float32 | Bytes},
      {RELU_N1_TO_1, importClamp<-1, 1>, 1, Float32 | Bytes},
      {LOGISTIC, importUnary<LogisticOp>, 1, Float | Bytes | Int16},
      {TANH, importUnary<TanhOp>, 1, Float | Bytes | Int16},
      {QUANTIZE, importQuantize, 1, Float32 | Bytes | Int16 | Int32},
      {FAKE_QUANT, importFakeQuant, 1, Float32},
      {DEQUANTIZE, importDequantize, 1, Float16 | Bytes | Int16},
  };
  return table;
}

} // namespace ingot::tflite
