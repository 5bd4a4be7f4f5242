#include "compiler/import/tflite/Convolutions.h"

#include "compiler/import/common/Blocks.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Weights.h"

#include "llvm/Support/Endian.h"

namespace ingot::tflite {

Shape explicitPadding(Node &node, schema::Padding mode, ShapeRef image, ArrayRef<int64_t> window,
                      ArrayRef<int64_t> strides, ArrayRef<int64_t> dilations) {
  Shape padding(2 * strides.size(), 0);
  if (mode == schema::Padding::VALID ||
      !node.require(mode == schema::Padding::SAME, "SAME or VALID padding") ||
      !node.require(*llvm::min_element(strides) > 0, "positive strides"))
    return padding;
  for (size_t i : llvm::seq(strides.size())) {
    Extent extent = image[1 + i];
    Extent reach = (ceilDiv(extent, strides[i]) - 1) * strides[i] + (window[i] - 1) * dilations[i];
    Extent total = greater(reach + 1 - extent, 0);
    padding[2 * i] = total / 2;
    padding[2 * i + 1] = total - total / 2;
  }
  return padding;
}

Value biasOf(Node &node, size_t i) {
  Value bias = node.input(i);
  Extent count = bias ? product(shapeOf(bias)) : Extent(0);
  return count ? node.reshape(bias, count) : Value();
}

Value clampedBy(Node &node, Activation activation, Value x) {
  if (!node.require(activation != Activation::Tanh, "an activation that clamps") ||
      activation == Activation::None)
    return x;
  auto bound = [&](float value) { return node.attributes().getF32FloatAttr(value); };
  if (activation == Activation::Relu1)
    return node.move<ClampOp>(x, bound(-1), bound(1));
  return node.move<ClampOp>(x, bound(0), activation == Activation::Relu6 ? bound(6) : FloatAttr());
}

namespace {

/// int16 convolutions sum in 64 bits, unless they declare a bias of int32.
template <typename Options>
Rounding convolutionRounding(Value input, const Options &options) {
  if constexpr (requires { options.bias_type(); })
    if (options.bias_type() == schema::TensorType::INT32)
      return Rounding::Twice;
  return isQuantized(input, 16) ? Rounding::Coarse : Rounding::Twice;
}

/// Of hybrid convolutions, only dense ones with a single scale quantise symmetrically.
InputQuantization imageQuantization(Value input, Value weights, bool dense) {
  bool symmetric = !isFloat(input) || isFloat(weights) ||
                   (dense && llvm::all_equal(Quantization(weights).scales));
  return symmetric ? InputQuantization::Symmetric : InputQuantization::Asymmetric;
}

bool requireRanks(Node &node, Value input, Value weights, int64_t rank) {
  return node.require(rankOf(input) == rank && rankOf(weights) == rank,
                      "an input and weights of rank " + Twine(rank));
}

template <typename Op, typename Options>
void importConvolution(Node &node) {
  const auto &options = node.options<Options>();
  Value input = node.input(0);
  Value weights = std::is_same_v<Op, Conv2DOp> ? signedWeights(node, 1) : node.input(1);
  if (node.failed() || !requireRanks(node, input, weights, 4))
    return;
  Shape strides{options.stride_h(), options.stride_w()};
  Shape dilations{options.dilation_h(), options.dilation_w()};
  Shape padding = explicitPadding(node, options.padding(), shapeOf(input),
                                  shapeOf(weights).slice(1, 2), strides, dilations);
  bool dense = std::is_same_v<Op, Conv2DOp> && shapeOf(input)[3] == shapeOf(weights)[3];
  node.emit<Op>(input, weights, biasOf(node), strides, dilations, padding,
                node.activation(options.activation()), convolutionRounding(input, options),
                imageQuantization(input, weights, dense));
}

/// The weights have their outputs last.
void importConv3D(Node &node) {
  const auto &options = node.options<schema::Conv3DOptions>();
  Value input = node.input(0), weights = node.input(1);
  if (!requireRanks(node, input, weights, 5))
    return;
  Shape strides{options.stride_d(), options.stride_h(), options.stride_w()};
  Shape dilations{options.dilation_d(), options.dilation_h(), options.dilation_w()};
  Shape padding = explicitPadding(node, options.padding(), shapeOf(input), shapeOf(weights),
                                  strides, dilations);
  weights = node.move<TransposeOp>(weights, Shape{4, 0, 1, 2, 3});
  node.emit<Conv3DOp>(input, weights, biasOf(node), strides, dilations, padding,
                      node.activation(options.activation()));
}

/// The padding is that of a convolution from the result to the input.
void importTransposeConv(Node &node) {
  const auto &options = node.options<schema::TransposeConvOptions>();
  Shape shape = node.extents(0, "output shape");
  Value weights = node.input(1), input = node.input(2);
  if (!requireRanks(node, input, weights, 4) ||
      !node.require(shape.size() == 4 && node.agree(shape[0], shapeOf(input)[0]) &&
                        node.agree(shape[3], shapeOf(weights)[0]),
                    "an output shape with the input's batch and the weights' outputs"))
    return;
  Shape strides{options.stride_h(), options.stride_w()};
  Shape padding = explicitPadding(node, options.padding(), shape, shapeOf(weights).slice(1, 2),
                                  strides, {1, 1});
  node.emit<TransposeConv2DOp>(
      input, weights, biasOf(node, 3), strides, Shape{padding[0], padding[2]},
      Shape{shape[1], shape[2]}, node.activation(options.activation()),
      convolutionRounding(input, options), imageQuantization(input, weights, /*dense=*/false));
}

/// MediaPipe's options are three int32: 1 for SAME or 2 for VALID, then the strides, width first.
void importTransposeConvBias(Node &node) {
  ArrayRef<uint8_t> bytes = node.graph.program.file.customOptions(node.table);
  Value input = node.input(0), weights = node.input(1);
  auto option = [&](size_t i) -> int32_t {
    return llvm::support::endian::read<int32_t>(bytes.data() + 4 * i, llvm::endianness::little);
  };
  if (!requireRanks(node, input, weights, 4) ||
      !node.require(bytes.size() >= 12 && (option(0) == 1 || option(0) == 2) && option(1) > 0 &&
                        option(2) > 0,
                    "SAME or VALID padding and positive strides") ||
      !node.require(llvm::all_of(bytes.drop_front(12), [](uint8_t byte) { return byte == 0; }),
                    "no options after its strides"))
    return;
  Shape strides{option(2), option(1)}, offsets, size;
  for (size_t i : {0, 1}) {
    int64_t last = shapeOf(input)[1 + i] - 1, window = shapeOf(weights)[1 + i];
    int64_t cropped = option(0) == 1 ? std::max<int64_t>(window - last % strides[i] - 1, 0) : 0;
    offsets.push_back(cropped / 2);
    size.push_back(last * strides[i] + window - cropped);
  }
  node.emit<TransposeConv2DOp>(input, weights, biasOf(node), strides, offsets, size);
}

/// From `[outer, places, taps, inner]` to `[outer, extent, inner]`: place i and tap k add to
/// `i * stride + k * dilation - offset`. Taps that fall between two places move together.
Value overlapAdd(Node &node, Value x, int64_t stride, int64_t dilation, int64_t offset,
                 int64_t extent) {
  if (node.failed())
    return {};
  ShapeRef shape = shapeOf(x);
  int64_t together = dilation == 1 ? stride : 1, covered = shape[1] * stride;
  Value sum, zero = node.scalar(0);
  for (int64_t tap = 0; tap < shape[2] && !node.failed(); tap += together) {
    int64_t count = lesser(together, shape[2] - tap), before = tap * dilation - offset;
    Value part = padOrCrop(node, node.slice(x, 2, tap, count), 2, 0, stride - count, zero);
    part = node.reshape(part, {shape[0], covered, shape[3]});
    part = padOrCrop(node, part, 1, before, extent - covered - before, zero);
    sum = sum ? node.add(sum, part) : part;
  }
  return sum;
}

/// A matrix product, then col2im. The weights are `[depth, height, width, outputs, inputs]`.
void importTransposeConv3D(Node &node) {
  constexpr int64_t mostTaps = 1 << 10;
  const auto &options = node.options<schema::Conv3DOptions>();
  SmallVector<int64_t> shape = node.integers(0, "output shape");
  Value weights = node.input(1), input = node.input(2);
  Shape strides{options.stride_d(), options.stride_h(), options.stride_w()};
  Shape dilations{options.dilation_d(), options.dilation_h(), options.dilation_w()};
  if (!requireRanks(node, input, weights, 5) ||
      !node.require(shape.size() == 5 && shape[0] == shapeOf(input)[0] &&
                        shape[4] == shapeOf(weights)[3],
                    "an output shape with the input's batch and the weights' outputs") ||
      !node.require(*llvm::min_element(joined(strides, dilations)) > 0 &&
                        *llvm::max_element(shapeOf(weights).take_front(3)) <= mostTaps &&
                        product(shapeOf(weights)) > 0,
                    "positive strides and dilations, and 1 to " + Twine(mostTaps) +
                        " taps an axis"))
    return;
  ShapeRef from = shapeOf(input), taps = shapeOf(weights);
  Shape padding = explicitPadding(node, options.padding(), shape, taps, strides, dilations);
  Value x = node.move<FullyConnectedOp>(
      input, node.reshape(weights, {product(taps.drop_back()), taps.back()}), Value());
  x = node.reshape(x, {from[0] * from[1], from[2], from[3], taps[0], taps[1], taps[2], taps[3]});
  x = node.transpose(x, {0, 3, 1, 4, 2, 5, 6});
  // The width comes first, so that each sum has its finished axes inside it.
  for (int64_t i : {2, 1, 0}) {
    if (node.failed())
      return;
    int64_t outer = product(from.take_front(1 + i)) * product(taps.take_front(i));
    x = node.reshape(x, {outer, from[1 + i], taps[i], product(ShapeRef(shape).drop_front(2 + i))});
    x = overlapAdd(node, x, strides[i], dilations[i], padding[2 * i], shape[1 + i]);
  }
  x = node.reshape(x, shape);
  if (Value bias = biasOf(node, 3))
    x = node.add(x, node.reshape(bias, shape[4]));
  node.define(clampedBy(node, node.activation(options.activation()), x));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> convolutionOperators() {
  constexpr unsigned weighted = Float32 | Bytes | Int16 | Hybrid;
  static constexpr Entry table[] = {
      {CONV_2D, importConvolution<Conv2DOp, schema::Conv2DOptions>, 2, weighted},
      {DEPTHWISE_CONV_2D, importConvolution<DepthwiseConv2DOp, schema::DepthwiseConv2DOptions>, 2,
       weighted},
      {CONV_3D, importConv3D, 2, Float32},
      {TRANSPOSE_CONV, importTransposeConv, 3, weighted, 2},
      {CUSTOM, importTransposeConvBias, 2, Float32, 0, "Convolution2DTransposeBias"},
      {CONV_3D_TRANSPOSE, importTransposeConv3D, 3, Float32, /*data=*/2},
  };
  return table;
}

} // namespace ingot::tflite
