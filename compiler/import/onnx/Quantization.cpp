#include "compiler/import/onnx/Quantization.h"

#include "compiler/import/onnx/Blocks.h"
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

bool isSingle(Value tensor) { return product(shapeOf(tensor)) == 1; }

/// The value of all the elements, if they are known and equal.
std::optional<double> commonValue(Node &node, Value tensor) {
  SmallVector<double> values = node.knownReals(tensor);
  return !values.empty() && llvm::all_equal(values) ? std::optional(values[0]) : std::nullopt;
}

/// The specification lets a scale be negative, and exporters give weights that are all 0 a scale
/// of 0. Nothing can be divided by that.
void checkScales(Node &node, Value scales, bool divides) {
  if (!scales || !scales.getDefiningOp<ConstantOp>())
    return;
  for (double scale : node.knownReals(scales))
    if (!std::isfinite(scale) || (divides && scale == 0))
      return node.fail("has a scale that is " + Twine(scale == 0 ? "0" : "not a finite number"));
}

/// Gives a scale or a zero point rank 0, or the rank of `tensor`.
Value align(Node &node, Value parameter, Value tensor, int64_t axis, int64_t block = 0) {
  if (node.failed() || isSingle(parameter))
    return node.reshape(parameter, {});
  axis = node.axis(axis, rankOf(tensor));
  if (!node.require(rankOf(parameter) == rankOf(tensor) || (rankOf(parameter) == 1 && !block),
                    "scales and zero points of rank 1, or of their tensor's rank"))
    return {};
  Shape shape(rankOf(tensor), 1);
  if (block != 0) {
    Shape parts(shapeOf(parameter)), multiples(parts.size() + 1, 1);
    parts.insert(parts.begin() + axis + 1, 1);
    multiples[axis + 1] = block;
    Value repeated = node.move<TileOp>(node.reshape(parameter, parts), multiples);
    shape.assign(shapeOf(parameter));
    shape[axis] *= node.failed() ? 1 : block;
    parameter = node.slice(node.reshape(repeated, shape), axis, 0, shapeOf(tensor)[axis]);
  } else if (rankOf(parameter) == 1) {
    shape[axis] = shapeOf(parameter)[0];
    parameter = node.reshape(parameter, shape);
  }
  // This fails unless the parameter fits.
  node.broadcast(parameter, shapeOf(tensor));
  return parameter;
}

/// The dialect's type for these parameters, if it has one.
Type uniformType(Node &node, Value scale, Value zero) {
  if (node.failed() || !isSingle(scale) || !isSingle(zero) ||
      elementOf(zero).getIntOrFloatBitWidth() > 16)
    return {};
  std::optional<double> quantum = commonValue(node, scale), origin = commonValue(node, zero);
  if (!quantum || !origin || !isValidScale(*quantum))
    return {};
  return quantizedType(elementOf(zero), *quantum, static_cast<int64_t>(*origin));
}

Value centered(Node &node, const Quantized &tensor) {
  Type i32 = node.builder.getI32Type();
  Value stored = node.cast(tensor.stored, i32);
  return node.sub(stored, node.cast(tensor.zero, i32));
}

/// A factor of scale 1 whose zero point is `zero`.
Value asFactor(Node &node, Value stored, double zero) {
  if (node.failed())
    return {};
  return node.reinterpret(stored,
                          quantizedType(elementOf(stored), 1.0, static_cast<int64_t>(zero)));
}

/// A zero point that no type can hold is subtracted first.
Value asWideFactor(Node &node, const Quantized &tensor) {
  return asFactor(node, node.cast(centered(node, tensor), node.builder.getI16Type()), 0);
}

/// Whether the parameters are the same for all the terms of each sum.
bool factorsOut(const Product &product, const Quantized &input, const Quantized &weights) {
  auto holds = [&](Value ofInput, Value ofWeights) {
    if (product.channelAxis)
      return isSingle(ofInput) &&
             (isSingle(ofWeights) ||
              shapeOf(ofWeights)[*product.channelAxis] == ingot::product(shapeOf(ofWeights)));
    if (isSingle(ofInput) && isSingle(ofWeights))
      return true;
    return rankOf(weights.stored) > 1 && (isSingle(ofInput) || shapeOf(ofInput).back() == 1) &&
           (isSingle(ofWeights) || shapeOf(ofWeights).end()[-2] == 1);
  };
  return storageOf(input.stored).isInteger(8) && storageOf(weights.stored).isInteger(8) &&
         holds(input.scale, weights.scale) && holds(input.zero, weights.zero);
}

/// Lays a value for each output channel, or for all, so that it broadcasts to the result.
Value perChannel(Node &node, const Product &kind, Value values, Value weights) {
  if (node.failed() || !kind.channelAxis || isSingle(values))
    return values;
  Shape shape(std::max<int64_t>(rankOf(weights) - 1, 1), 1);
  shape.front() = product(shapeOf(values));
  return node.reshape(values, shape);
}

/// The real value of one unit of the sums.
Value unitOf(Node &node, const Product &kind, const Quantized &input, const Quantized &weights) {
  Type f32 = node.builder.getF32Type();
  Value scales = node.cast(perChannel(node, kind, weights.scale, weights.stored), f32);
  if (!node.failed() && rankOf(input.stored) == 1 && rankOf(scales) > 1) {
    // The product of a vector has no axis for its one row.
    ShapeRef shape = shapeOf(scales);
    scales = node.reshape(scales, joined(shape.drop_back(2), product(shape.take_back(2))));
  }
  return node.mul(node.cast(input.scale, f32), scales);
}

/// A real bias in units of the sums, or null unless it is a whole number of them.
Value integerBias(Node &node, Value bias, Value unit) {
  SmallVector<double> reals = node.knownReals(bias), units = node.knownReals(unit);
  if (reals.empty() || (units.size() != 1 && units.size() != reals.size()))
    return {};
  std::vector<int32_t> quanta;
  for (auto [i, real] : llvm::enumerate(reals)) {
    double exact = real / units[i % units.size()], whole = std::round(exact);
    if (!(std::abs(exact - whole) <= 1e-6 * std::abs(exact) && std::abs(whole) < 0x1p30))
      return {};
    quanta.push_back(static_cast<int32_t>(whole));
  }
  return node.constant<int32_t>(std::ssize(quanta), node.builder.getI32Type(), quanta);
}

Value zeroOrDefault(Node &node, size_t place, Type storage) {
  return node.input(place) ? node.input(place) : node.scalar(0, storage);
}

/// Since opset 23 the division is in the type that `precision` names, or else in the scale's.
void importQuantizeLinear(Node &node) {
  checkScales(node, node.input(1), /*divides=*/true);
  const Format &named =
      node.intAttr("output_dtype", 0) ? node.typeAttr("output_dtype") : Format::named("uint8");
  const Format &format = node.input(2) ? node.formatOf(2) : named;
  const Format &precision =
      node.intAttr("precision", 0) ? node.typeAttr("precision") : node.formatOf(1);
  bool saturate = node.flag("saturate", true);
  auto aligned = [&](Value parameter) {
    return Array(node, align(node, parameter, node.input(), node.intAttr("axis", 1),
                             node.intAttr("block_size", 0)));
  };
  Type f32 = node.builder.getF32Type(), carrier = format.carrier(f32.getContext());
  Array x = operand(node), scale = aligned(node.input(1)),
        zero = aligned(zeroOrDefault(node, 2, carrier));
  if (node.opset >= 23 && precision.kind == Format::Float && precision.bits != 32 &&
      precision.bits > 8) {
    auto rounded = [&](const Array &y) {
      return precision.isWide() ? convert(y, precision) : roundTo(y, precision).widened();
    };
    x = rounded(x);
    x = rounded(x / rounded(scale));
    x = (precision.isWide() ? x.apply(UnaryKind::Round) : x).cast(f32);
    scale = x.constant(1);
  }
  if (!format.isEmulated())
    return node.defineAsIs(quantize(node, x, scale, zero));
  x = x.cast(f32) / scale.cast(f32);
  if (format.kind == Format::Float)
    return node.defineAsIs({convert(node.input(2) ? x + zero : x, format, saturate), &format});
  node.require(format.bits <= 16, "a result of at most 16 bits");
  double span = std::ldexp(1, static_cast<int>(format.bits)),
         least = format.kind == Format::Signed ? -span / 2 : 0;
  x = x.apply(UnaryKind::Round) + zero.cast(f32);
  node.defineAsIs({where(least < x, minimum(x, least + span - 1), least).cast(carrier), &format});
}

void importDequantizeLinear(Node &node) {
  Value stored = node.input();
  auto aligned = [&](Value parameter) {
    return Array(node, align(node, parameter, stored, node.intAttr("axis", 1),
                             node.intAttr("block_size", 0)));
  };
  checkScales(node, node.input(1), /*divides=*/false);
  const Format &format =
      node.intAttr("output_dtype", 0) ? node.typeAttr("output_dtype") : node.formatOf(1);
  Array scale = aligned(node.input(1)), zero = aligned(zeroOrDefault(node, 2, elementOf(stored)));
  Binding result;
  if (isFloat(stored))
    result = (operand(node) - zero) * scale.real();
  else
    result = dequantize(
        node, {stored, format.isEmulated() ? scale.real() : convert(scale, format), zero});
  if (format.isEmulated() || isFloat(stored))
    result = {convert({node, result.tensor}, format), &format};
  const Format &integers = node.formatOf(0);
  if (int64_t block = node.intAttr("block_size", 0);
      !node.failed() && block > 0 && !format.isEmulated() && stored.getDefiningOp<ConstantOp>() &&
      !isFloat(stored) && integers.bits <= 8 && rankOf(stored) == 2 && rankOf(node.input(1)) == 2 &&
      shapeOf(node.input(1))[1] == shapeOf(stored)[1] && node.axis(node.intAttr("axis", 1), 2) == 0)
    result.blocks = {
        {stored, node.input(1), zeroOrDefault(node, 2, elementOf(stored))},
        block,
        integers.kind == Format::Signed ? 0 : std::ldexp(0.5, static_cast<int>(integers.bits))};
  node.defineAsIs(result);
}

void importDynamicQuantizeLinear(Node &node) {
  auto [stored, scale, zero] = quantizeDynamically(node, node.input());
  for (auto [i, result] : llvm::enumerate(Values{stored, scale, zero}))
    node.define(result, i);
}

} // namespace

Quantized readQuantized(Node &node, size_t stored, size_t scale, size_t zero, int64_t axis) {
  Value tensor = node.input(stored);
  if (!node.require(tensor && isPlainInteger(tensor), "integers as input " + Twine(stored)))
    return {};
  checkScales(node, node.input(scale), /*divides=*/false);
  Value scales = align(node, node.input(scale) ? node.input(scale) : node.scalar(1), tensor, axis);
  Value zeros = align(node, zeroOrDefault(node, zero, elementOf(tensor)), tensor, axis);
  if (!node.failed())
    node.require(elementOf(zeros) == elementOf(tensor), "a zero point of its tensor's type");
  return {tensor, scales, zeros};
}

Binding dequantize(Node &node, const Quantized &tensor) {
  if (node.failed() ||
      !node.require(isPlainInteger(tensor.stored) && isFloat(tensor.scale) &&
                        elementOf(tensor.zero) == elementOf(tensor.stored),
                    "integers, a float scale, and a zero point of the integers' type"))
    return {};
  Type real = elementOf(tensor.scale), f32 = node.builder.getF32Type();
  Binding result;
  if (Type uniform = uniformType(node, tensor.scale, tensor.zero))
    result.tensor = node.create<DequantizeOp>(real, node.reinterpret(tensor.stored, uniform));
  else
    result.tensor = node.create<MulOp>(real, node.cast(centered(node, tensor), f32), tensor.scale);
  result.source = tensor;
  return result;
}

Value quantize(Node &node, Value real, Value scale, Value zero) {
  if (node.failed() ||
      !node.require(isPlainInteger(zero) && elementOf(zero).getIntOrFloatBitWidth() <= 16,
                    "a result of 8-bit or 16-bit integers"))
    return {};
  Type f32 = node.builder.getF32Type(), storage = elementOf(zero);
  real = node.cast(real, f32);
  if (Type uniform = uniformType(node, scale, zero))
    return node.reinterpret(node.create<QuantizeOp>(uniform, real, /*tiesToEven=*/true), storage);
  Value quanta = node.unary(UnaryKind::Round, node.div(real, node.cast(scale, f32)));
  Value whole = node.add(quanta, node.cast(zero, f32));
  return node.reinterpret(
      node.create<QuantizeOp>(quantizedType(storage, 1, 0), whole, /*tiesToEven=*/true), storage);
}

void defineQuantized(Node &node, Value real, size_t first, Value like) {
  if (!node.require(node.input(first) && like, "a scale as input " + Twine(first)))
    return;
  checkScales(node, node.input(first), /*divides=*/true);
  Value scale = node.reshape(node.input(first), {});
  Value zero = node.reshape(zeroOrDefault(node, first + 1, elementOf(like)), {});
  node.define(quantize(node, real, scale, zero));
}

Quantized quantizeDynamically(Node &node, Value real) {
  if (node.failed() || !node.require(elementOf(real).isF32(), "floats to quantise"))
    return {};
  Type f32 = node.builder.getF32Type(), byte = node.builder.getIntegerType(8, false);
  auto axes = llvm::to_vector(llvm::seq(rankOf(real)));
  Value nothing = node.scalar(0);
  Value least =
      node.move<MinimumOp>(node.create<ReduceOp>(f32, Reduction::Min, real, axes), nothing);
  Value most =
      node.move<MaximumOp>(node.create<ReduceOp>(f32, Reduction::Max, real, axes), nothing);
  Value isFlat = node.create<CompareOp>(node.builder.getI1Type(), Comparison::Equal, least, most);
  Value one = node.scalar(1), span = node.sub(most, least);
  Value scale = node.create<SelectOp>(f32, isFlat, one, node.div(span, node.scalar(255)));
  Value below = node.unary(UnaryKind::Neg, least);
  Value zero = quantize(node, below, scale, node.scalar(0, byte));
  return {quantize(node, real, scale, zero), scale, zero};
}

Value Product::sums(Node &node, const Quantized &input, const Quantized &weights,
                    Value bias) const {
  if (node.failed() || !node.require(factorsOut(*this, input, weights),
                                     "8-bit operands, quantised alike along the axes that it sums"))
    return {};
  Type i32 = node.builder.getI32Type();
  std::optional<double> inputZero = commonValue(node, input.zero);
  std::optional<double> weightZero = commonValue(node, weights.zero);
  if (!weightZero) {
    Value wide = asWideFactor(node, input);
    return apply(wide, asWideFactor(node, weights), bias, i32);
  }
  Value factors = asFactor(node, weights.stored, *weightZero);
  if (inputZero)
    return apply(asFactor(node, input.stored, *inputZero), factors, bias, i32);
  if (channelAxis || rankOf(input.stored) == 0)
    return apply(asWideFactor(node, input), factors, bias, i32);
  // The sum of (x - z) w is that of x w, less z times that of w. The input stays 8 bits wide.
  Shape row = joined(Shape(rankOf(input.stored) > 1, 1), shapeOf(input.stored).back());
  Value ones = node.broadcast(node.scalar(1, elementOf(input.stored)), row);
  Value totals = apply(asFactor(node, ones, 0), factors, {}, i32);
  Value excess = node.mul(node.cast(input.zero, i32), totals);
  return node.sub(apply(asFactor(node, input.stored, 0), factors, bias, i32), excess);
}

Value Product::reals(Node &node, const Quantized &input, const Quantized &weights,
                     Value bias) const {
  // Only what is ready before the product can join its kernel.
  Value unit = unitOf(node, *this, input, weights);
  return node.mul(node.cast(sums(node, input, weights, bias), node.builder.getF32Type()), unit);
}

Value Product::operator()(Node &node, const Binding &input, const Binding &weights,
                          Value bias) const {
  if (node.failed())
    return {};
  Type element = elementOf(input.tensor);
  if (weights.blocks && !channelAxis && isFloat(input.tensor)) {
    Value result = multiplyBlocks({node, input.tensor}, *weights.blocks);
    return bias ? node.add(result, bias) : result;
  }
  if (!input.source || !weights.source || !factorsOut(*this, *input.source, *weights.source))
    return apply(input.tensor, weights.tensor, bias, element);
  Value quanta;
  if (bias && isSingle(input.source->scale))
    quanta = integerBias(node, bias, unitOf(node, *this, *input.source, *weights.source));
  Value result = reals(node, *input.source, *weights.source, quanta);
  if (bias && !quanta)
    result = node.add(result, perChannel(node, *this, bias, weights.tensor));
  return node.cast(result, element);
}

ArrayRef<Entry> quantizationOperators() {
  static constexpr Entry entries[] = {
      {"DequantizeLinear", importDequantizeLinear, 2},
      {"DynamicQuantizeLinear", importDynamicQuantizeLinear},
      {"QuantizeLinear", importQuantizeLinear, 2},
      {"com.microsoft.DequantizeLinear", importDequantizeLinear, 2},
      {"com.microsoft.QuantizeLinear", importQuantizeLinear, 2},
  };
  return entries;
}

} // namespace ingot::onnx
