#include "compiler/import/tflite/Weights.h"

#include "compiler/import/common/Blocks.h"
#include "compiler/import/tflite/Tensors.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {

Value asSignedBytes(Node &node, Value weights) {
  if (node.failed() || !weights || !isQuantized(weights) ||
      !storageOf(weights).isUnsignedInteger(8))
    return weights;
  Quantization old(weights);
  if (!node.require(llvm::all_of(old.zeros, [](int32_t zero) { return zero == 0; }),
                    "8-bit weights without a zero point for its float data"))
    return {};
  Type i8 = node.attributes().getI8Type();
  Type element = old.axis ? quantizedType(i8, old.scales, Shape(old.scales.size(), 0), *old.axis)
                          : quantizedType(i8, old.scale(), 0);
  if (ElementsAttr known = evaluateOperators(weights))
    return node.create<ConstantOp>(
        element, makeElements(tensorTypeOf(weights).clone(i8), ElementBytes(known).bytes()));
  return node.reinterpret(node.cast(node.reinterpret(weights, storageOf(weights)), i8), element);
}

Value signedWeights(Node &node, size_t i) {
  return isFloat(node.input(0)) ? asSignedBytes(node, node.input(i)) : node.input(i);
}

Value scalesOfBlocks(Node &node, size_t i) {
  const schema::Blockwise &blocks = *blocksOf(node.inputTensor(i));
  Value stored = node.input(i);
  int64_t block = blocks.block(), tensors = list(node.graph.table.tensors()).size();
  Shape stated = toShape(blocks.block_shape());
  // Writers that have no zero points leave the index at 0, or set it to -1.
  if (!node.require(rankOf(stored) == 2 && block > 0 && shapeOf(stored)[1] % block == 0 &&
                        (stated.empty() || stated == Shape{1, block}),
                    "a matrix whose rows divide into blocks of " + Twine(block)) ||
      !node.require(blocks.zero_points() <= 0, "blocks without zero points") ||
      !node.require(blocks.scales() >= 0 && blocks.scales() < tensors,
                    "a tensor of scales for its blocks"))
    return {};
  std::string lack =
      unsupportedFeature(node.graph.program.file, node.graph.tensor(blocks.scales()));
  if (!node.require(lack.empty(), "scales that it can read, not " + lack))
    return {};
  Value scales = node.graph.read(blocks.scales());
  if (!scales)
    node.setFailed();
  if (node.failed() || !node.require(isFloat(scales), "floats as the scales of its blocks"))
    return {};
  return node.reshape(scales, {shapeOf(stored)[0], shapeOf(stored)[1] / block});
}

Value dequantizeBlocks(Node &node, size_t i, Value rows) {
  Value scales = scalesOfBlocks(node, i), stored = node.input(i);
  if (node.failed())
    return {};
  int64_t depth = shapeOf(stored)[1];
  stored = node.reshape(stored, joined(shapeOf(scales), blocksOf(node.inputTensor(i))->block()));
  stored = node.take(stored, 0, rows);
  scales = node.take(node.reshape(scales, joined(shapeOf(scales), 1)), 0, rows);
  Type f32 = node.attributes().getF32Type();
  Value real = node.mul(node.cast(stored, f32), node.cast(scales, f32));
  return node.failed() ? Value() : node.reshape(real, joined(shapeOf(real).drop_back(2), depth));
}

Value unshuffle(Node &node, Value weights) {
  int64_t outputs = shapeOf(weights)[0], depth = shapeOf(weights)[1];
  if (!node.require(storageOf(weights).isUnsignedInteger(8) && zeroOf(weights) == 128 &&
                        outputs % 4 == 0 && depth % 16 == 0,
                    "shuffled uint8 weights in whole tiles, with the zero point 128"))
    return {};
  Value bytes = node.reinterpret(weights, storageOf(weights));
  bytes = node.binary(BinaryKind::BitXor, bytes, node.like(bytes, 128));
  bytes = shuffle(node, bytes, {outputs / 4, depth / 16, 4, 16}, {0, 2, 1, 3}, {outputs, depth});
  return node.reinterpret(bytes, elementOf(weights));
}

} // namespace ingot::tflite
