// Matrix products, pools and softmax.
#include "compiler/import/tflite/Convolutions.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Tensors.h"
#include "compiler/import/tflite/Weights.h"

namespace ingot::tflite {
namespace {

/// A hybrid product may end in a tanh.
void importFullyConnected(Node &node) {
  const auto &options = node.options<schema::FullyConnectedOptions>();
  Value input = node.input(0);
  Value scales = blocksOf(node.inputTensor(1)) ? scalesOfBlocks(node, 1) : Value();
  Value weights =
      scales ? node.cast(node.input(1), node.attributes().getI8Type()) : signedWeights(node, 1);
  if (node.failed() ||
      !node.require(rankOf(weights) == 2 && shapeOf(weights)[1] > 0, "a matrix of weights"))
    return;
  int64_t depth = shapeOf(weights)[1];
  if (!options.keep_num_dims())
    input = node.reshape(input, {product(shapeOf(input)) / depth, depth});
  Rounding rounding = isQuantized(weights, 16) ? Rounding::Coarse : Rounding::Once;
  if (options.weights_format() != 0 &&
      node.require(options.weights_format() == 1, "a known format of weights")) {
    weights = unshuffle(node, weights);
    rounding = Rounding::Twice;
  }
  Activation activation = node.activation(options.activation());
  bool endsInTanh =
      activation == Activation::Tanh && isFloat(node.input(0)) && !isFloat(node.input(1));
  if (scales) {
    Value sums = node.create<BlockMatMulOp>(node.outputType(), input, weights, scales, Value());
    sums = biasOf(node) ? node.add(sums, biasOf(node)) : sums;
    return node.define(endsInTanh ? node.move<TanhOp>(sums) : clampedBy(node, activation, sums));
  }
  Value result = node.create<FullyConnectedOp>(node.outputType(), input, weights, biasOf(node),
                                               endsInTanh ? Activation::None : activation, rounding,
                                               inputQuantization(options));
  node.define(endsInTanh ? node.move<TanhOp>(result) : result);
}

void importBatchMatMul(Node &node) {
  const auto &options = node.options<schema::BatchMatMulOptions>();
  auto form = [](bool adjoint) { return adjoint ? MatrixForm::Transposed : MatrixForm::Plain; };
  Type type = node.outputType();
  // An int32 result holds the sums themselves.
  if (type && storageType(type).isInteger(32))
    type = storageType(type);
  Rounding rounding = isQuantized(node.input(0), 16) ? Rounding::Coarse : Rounding::Twice;
  node.define(node.create<BatchMatMulOp>(type, node.input(0), node.input(1), form(options.adj_x()),
                                         form(options.adj_y()), rounding,
                                         inputQuantization(options)));
}

template <typename Op>
Value pool(Node &node, Value input, Activation activation) {
  const auto &options = node.options<schema::Pool2DOptions>();
  if (!node.require(rankOf(node.input(0)) == 4, "an input of rank 4"))
    return {};
  Shape window{options.window_h(), options.window_w()};
  Shape strides{options.stride_h(), options.stride_w()};
  Shape padding = explicitPadding(node, options.padding(), shapeOf(input), window, strides, {1, 1});
  return node.move<Op>(input, window, strides, padding, activation);
}

/// Pools stored values, whatever their scales.
template <typename Op>
void importPool(Node &node) {
  Value input = node.reinterpret(node.input(0), node.outputType());
  node.define(
      pool<Op>(node, input, node.activation(node.options<schema::Pool2DOptions>().activation())));
}

void importL2Pool(Node &node) {
  Activation activation = node.activation(node.options<schema::Pool2DOptions>().activation());
  Value squares = node.unary(UnaryKind::Square, node.input(0));
  Value mean = pool<AveragePool2DOp>(node, squares, Activation::None);
  node.define(clampedBy(node, activation, node.unary(UnaryKind::Sqrt, mean)));
}

/// A quantised result spans 0 to 1, whatever scale it declares.
void importSoftmax(Node &node) {
  Type type = node.outputType();
  if (isa_and_present<quant::QuantizedType>(type))
    type = isQuantized(node.input(0), 16) ? quantizedType(storageType(type), 0x1p-15, 0)
                                          : probabilityType(storageType(type));
  APFloat beta(node.options<schema::SoftmaxOptions>().beta());
  node.define(node.create<SoftmaxOp>(type, node.input(0), beta));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> layerOperators() {
  static constexpr Entry table[] = {
      {FULLY_CONNECTED, importFullyConnected, 2, Float32 | Bytes | Int16 | Hybrid},
      {BATCH_MATMUL, importBatchMatMul, 2, Float | Bytes | Int16 | Hybrid},
      {AVERAGE_POOL_2D, importPool<AveragePool2DOp>, 1, Float32 | Bytes | Int16},
      {MAX_POOL_2D, importPool<MaxPool2DOp>, 1, Float32 | Bytes | Int16},
      {L2_POOL_2D, importL2Pool, 1, Float32},
      {SOFTMAX, importSoftmax, 1, Float | Bytes | Int16},
  };
  return table;
}

} // namespace ingot::tflite
