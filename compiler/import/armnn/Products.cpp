// Convolutions and matrix products.
#include "compiler/import/armnn/Layers.h"
#include "compiler/import/armnn/Tensors.h"

namespace ingot::armnn {
namespace {

/// The operands of a weighted sum, and the type in which it is computed.
struct Product {
  Value input, weights, bias;
  Type result;
};

/// The weights or bias in the layer itself, or else its input `i`.
Operand parameter(Node &node, const schema::ConstTensor *stored, size_t i, StringRef role) {
  return stored || !node.input(i) ? node.stored(stored, role) : node.operand(i);
}

/// An integer bias with no scale of its own is in units of the input's times the weights'.
SmallVector<double> biasScales(Operand bias, ArrayRef<double> units) {
  SmallVector<double> scales = scalesOf(*bias.info);
  return llvm::all_of(scales, isValidScale) ? scales : SmallVector<double>(units);
}

bool areClose(ArrayRef<double> scales, ArrayRef<double> units) {
  constexpr double roundingError = 1e-5;
  return llvm::equal(scales, units,
                     [&](double a, double b) { return std::abs(a - b) <= roundingError * b; });
}

Value realBias(Node &node, Value bias, ArrayRef<double> scales) {
  SmallVector<float> factors(scales.begin(), scales.end());
  Type f32 = node.attributes().getF32Type();
  return node.move<MulOp>(node.real(bias), node.constant<float>(std::ssize(factors), f32, factors));
}

/// Bytes are multiplied as integers. Other types, and a bias in other units than the sum's, go
/// through floats. `weights` has the dialect's layout, with its outputs along `axis`.
Product makeProduct(Node &node, Value input, Operand weights, int64_t axis, Operand bias) {
  Product product{input, node.withScales(weights, axis), bias.value, node.outputType()};
  if (node.failed())
    return {};
  SmallVector<double> units(Quantization(product.weights).scales);
  for (double &unit : units)
    unit *= scaleOf(input);
  bool integerBias = bias.value && isPlainInteger(bias.value);
  if (bias.value)
    product.bias = node.reshape(bias.value, ingot::product(shapeOf(bias.value)));
  if (isQuantized(input, 8) && isQuantized(product.weights, 8) &&
      isa<quant::QuantizedType>(product.result) &&
      (!bias.value || (integerBias && areClose(biasScales(bias, units), units))))
    return product;
  if (bias.value)
    product.bias = integerBias ? realBias(node, product.bias, biasScales(bias, units))
                               : node.real(product.bias);
  return {node.real(input), node.real(product.weights), product.bias,
          node.attributes().getF32Type()};
}

template <typename Table>
Operand biasOf(Node &node, const Table &table) {
  return table.options()->has_bias() ? parameter(node, table.bias(), 2, "bias") : Operand();
}

/// The weights of a dense convolution have its data's layout, with outputs in place of the batch.
template <typename Table>
Product denseProduct(Node &node, const Table &table) {
  schema::Layout layout = table.options()->layout();
  Operand weights = parameter(node, table.weights(), 1, "weights");
  weights.value = node.enter(weights.value, layout);
  return makeProduct(node, node.enter(node.input(), layout), weights, 0, biasOf(node, table));
}

template <typename Op>
void convolve(Node &node, const schema::ConvolutionOptions &options, const Product &product) {
  Shape strides{options.stride_y(), options.stride_x()};
  Shape dilations{options.dilation_y(), options.dilation_x()};
  Shape padding{options.top(), options.bottom(), options.left(), options.right()};
  Value result = node.create<Op>(product.result, product.input, product.weights, product.bias,
                                 strides, dilations, padding);
  node.define(node.leave(result, options.layout()));
}

void importConvolution(Node &node) {
  const schema::Convolution &table = *node.table.kind_as_Convolution2d();
  convolve<Conv2DOp>(node, *table.options(), denseProduct(node, table));
}

void importDepthwise(Node &node) {
  const schema::Convolution &table = *node.table.kind_as_DepthwiseConvolution2d();
  Operand weights = parameter(node, table.weights(), 1, "weights");
  if (node.failed() || !node.require(rankOf(weights.value) == 4, "weights of rank 4"))
    return;
  if (node.file.hasOldDepthwiseWeights()) {
    ArrayRef<int64_t> old = shapeOf(weights.value);
    weights.value = node.reshape(node.transpose(weights.value, {2, 3, 1, 0}),
                                 {1, old[2], old[3], old[1] * old[0]});
  }
  Value input = node.enter(node.input(), table.options()->layout());
  convolve<DepthwiseConv2DOp>(node, *table.options(),
                              makeProduct(node, input, weights, 3, biasOf(node, table)));
}

void importTransposeConvolution(Node &node) {
  const schema::TransposeConvolution &table = *node.table.kind_as_TransposeConvolution2d();
  const auto &options = *table.options();
  Product product = denseProduct(node, table);
  if (node.failed() || !node.require(rankOf(product.input) == 4 && rankOf(product.weights) == 4,
                                     "an input and weights of rank 4"))
    return;
  Shape strides{options.stride_y(), options.stride_x()}, offsets{options.top(), options.left()};
  Shape crops{options.bottom(), options.right()}, size;
  for (size_t i : {0, 1})
    size.push_back((shapeOf(product.input)[1 + i] - 1) * strides[i] +
                   shapeOf(product.weights)[1 + i] - offsets[i] - crops[i]);
  // The file does not keep an output shape that was given in the descriptor, except as the
  // result's.
  if (std::optional<Shape> stored = node.storedOutputShape(); stored && stored->size() == 4)
    size = Shape(ShapeRef(*stored).slice(node.hasChannelsFirst(options.layout()) ? 2 : 1, 2));
  Value result = node.create<TransposeConv2DOp>(product.result, product.input, product.weights,
                                                product.bias, strides, offsets, size);
  node.define(node.leave(result, options.layout()));
}

/// The weights are [depth, height, width, inputs, outputs] in both layouts.
void importConvolution3d(Node &node) {
  const auto &options = *node.table.kind_as_Convolution3d()->options();
  Operand weights = node.operand(1);
  weights.value = node.moveAxis(weights.value, -1, 0);
  Operand bias = options.has_bias() ? parameter(node, nullptr, 2, "bias") : Operand();
  Product product = makeProduct(node, node.enter(node.input(), options.layout()), weights, 0, bias);
  Shape strides{options.stride_z(), options.stride_y(), options.stride_x()};
  Shape dilations{options.dilation_z(), options.dilation_y(), options.dilation_x()};
  Shape padding{options.front(),  options.back(), options.top(),
                options.bottom(), options.left(), options.right()};
  Value result = node.create<Conv3DOp>(product.result, product.input, product.weights, product.bias,
                                       strides, dilations, padding);
  node.define(node.leave(result, options.layout()));
}

void importFullyConnected(Node &node) {
  const schema::FullyConnected &table = *node.table.kind_as_FullyConnected();
  Operand weights = parameter(node, table.weights(), 1, "weights");
  if (node.failed() ||
      !node.require(rankOf(weights.value) == 2 && product(shapeOf(weights.value)) > 0,
                    "a matrix of weights"))
    return;
  int64_t depth = shapeOf(weights.value)[table.options()->transposed() ? 1 : 0];
  if (!table.options()->transposed())
    weights.value = node.transpose(weights.value, {1, 0});
  Value rows = node.reshape(node.input(), {product(shapeOf(node.input())) / depth, depth});
  Product sum = makeProduct(node, rows, weights, 0, biasOf(node, table));
  node.define(node.create<FullyConnectedOp>(sum.result, sum.input, sum.weights, sum.bias));
}

void importBatchMatMul(Node &node) {
  const auto &options = *node.table.kind_as_BatchMatMul()->options();
  auto form = [&](bool transposed, bool adjoint) {
    node.require(!transposed || !adjoint, "at most one of transpose and adjoint for an operand");
    return adjoint ? MatrixForm::Adjugate : transposed ? MatrixForm::Transposed : MatrixForm::Plain;
  };
  Product product = makeProduct(node, node.input(0), node.operand(1), 0, {});
  if (options.adjoint_x() || options.adjoint_y())
    product = {
        node.real(product.input), node.real(product.weights), {}, node.attributes().getF32Type()};
  node.define(node.create<BatchMatMulOp>(product.result, product.input, product.weights,
                                         form(options.transpose_x(), options.adjoint_x()),
                                         form(options.transpose_y(), options.adjoint_y()),
                                         Rounding::Twice, InputQuantization::Symmetric,
                                         !node.hasChannelsFirst(options.layout_x()),
                                         !node.hasChannelsFirst(options.layout_y())));
}

using schema::Kind;

} // namespace

ArrayRef<Entry> productLayers() {
  static constexpr Entry table[] = {
      {Kind::Convolution2d, importConvolution, 1, /*plainInputs=*/1},
      {Kind::DepthwiseConvolution2d, importDepthwise, 1, /*plainInputs=*/1},
      {Kind::TransposeConvolution2d, importTransposeConvolution, 1, /*plainInputs=*/1},
      {Kind::Convolution3d, importConvolution3d, 2, /*plainInputs=*/1},
      {Kind::FullyConnected, importFullyConnected, 1, /*plainInputs=*/1},
      {Kind::BatchMatMul, importBatchMatMul, 2},
  };
  return table;
}

} // namespace ingot::armnn
