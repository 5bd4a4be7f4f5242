#include "compiler/import/onnx/Blocks.h"

#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

/// The fields of each byte along the last axis, from its low bits up, less `bias`, as i8.
Array unpackFields(const Array &bytes, int64_t bits, int64_t bias) {
  Node &node = bytes.node();
  Type i8 = node.builder.getI8Type();
  if (!node.require(bytes.element().isUnsignedInteger(8) && bytes.rank() > 0,
                    "fields packed in uint8"))
    return bytes;
  int64_t count = 8 / bits, mask = (1 << bits) - 1;
  Shape shape = bytes.shape();
  shape.back() *= count;
  // A model's weights are too many for each step of the arithmetic to be stored.
  if (auto constant = Value(bytes).getDefiningOp<ConstantOp>()) {
    ElementBytes stored(constant.getValue());
    std::vector<int8_t> fields(product(shape));
    for (int8_t *next = fields.data(); char byte : stored.bytes())
      for (int64_t i = 0; i < count; ++i)
        *next++ = static_cast<int8_t>((byte >> i * bits & mask) - bias);
    return bytes.with(node.constant<int8_t>(shape, i8, fields));
  }
  Array wide = bytes.widened().unsqueeze(-1);
  Array shifts = counting(node, count) * static_cast<double>(bits);
  Array fields =
      combine(BinaryKind::ShiftRight, wide, shifts) & wide.constant(static_cast<double>(mask));
  return (fields - static_cast<double>(bias)).cast(i8).reshape(shape);
}

/// A zero point for each of `shape`'s blocks, less the bias, as floats.
Array unpackZeros(const Array &stored, ShapeRef shape, int64_t bits) {
  int64_t bias = 1 << (bits - 1);
  Type f32 = stored.node().builder.getF32Type();
  if (stored.isFloat())
    return stored.cast(f32).reshape(shape) - static_cast<double>(bias);
  Array rows = stored.reshape(joined(shape.drop_back(), ceilDiv(shape.back() * bits, 8)));
  return unpackFields(rows, bits, bias).slice(-1, 0, shape.back()).cast(f32);
}

bool requireBlocks(Node &node, int64_t bits, int64_t block) {
  return node.require(llvm::is_contained({2, 4, 8}, bits), "2, 4 or 8 bits") &&
         node.require(block >= 16 && block <= INT32_MAX && llvm::isPowerOf2_64(block),
                      "a block_size that is a power of two, from 16");
}

void importMatMulNBits(Node &node) {
  enum { Input, Weights, Scales, Zeros, Groups, Bias };
  int64_t depth = node.intAttr("K"), outputs = node.intAttr("N");
  int64_t bits = node.intAttr("bits", 4), block = node.intAttr("block_size");
  bool mayRound = node.intAttr("accuracy_level", 0) == 4;
  Array x = operand(node, Input);
  if (!requireSizes(node, {depth, outputs}, "K and N", 1) || !requireBlocks(node, bits, block) ||
      !node.require(x.isFloat() && node.agree(x.extent(-1), depth),
                    "floats whose last extent is K"))
    return;
  Shape blocks{outputs, ceilDiv(depth, block)};
  Extent padded = blocks[1] * block;
  Array weights =
      unpackFields(operand(node, Weights), bits, 1 << (bits - 1)).reshape({outputs, padded});
  Array zeros = node.input(Zeros) ? unpackZeros(operand(node, Zeros), blocks, bits) : x.with({});
  Array y = x.with(
      node.create<BlockMatMulOp>(node.builder.getF32Type(), x.pad(-1, 0, padded - depth), weights,
                                 operand(node, Scales).reshape(blocks), zeros, mayRound));
  node.define((node.input(Bias) ? y + operand(node, Bias).real() : y).castLike(x));
}

/// The table stays packed, and only the rows that are taken become floats.
void importGatherBlockQuantized(Node &node) {
  enum { Table, Indices, Scales, Zeros };
  Array table = operand(node, Table), scales = operand(node, Scales), zeros = operand(node, Zeros);
  int64_t bits = node.intAttr("bits", 4), block = node.intAttr("block_size", 128);
  int64_t along = table.axis(node.intAttr("gather_axis", 0));
  int64_t blocked = table.axis(node.intAttr("quantize_axis", 1));
  const Format &format = node.formatOf(Table);
  bool isPacked = format.bits == 8;
  if (!requireBlocks(node, bits, block) ||
      !node.require(
          isPacked ? along == 0 && blocked == table.rank() - 1 && blocked > 0 : format.bits == 4,
          "4-bit integers, or uint8 with blocks along their last axis and rows to gather") ||
      !node.require(scales.rank() == table.rank(), "scales of its table's rank"))
    return;

  Type f32 = node.builder.getF32Type();
  Array rows = operand(node, Indices);
  rows = where(rows < 0, rows + table.extent(along), rows);
  Extent length = table.extent(blocked) * (isPacked ? 8 / bits : 1);
  node.require(scales.extent(blocked) == ceilDiv(length, block), "a scale for each block");
  auto spread = [&](const Array &ofBlocks) {
    if (along == blocked)
      return ofBlocks.take(along, rows / static_cast<double>(block)).cast(f32);
    int64_t axis = blocked + (blocked > along ? rows.rank() - 1 : 0);
    return ofBlocks.take(along, rows).cast(f32).repeat(axis, block).slice(axis, 0, length);
  };
  if (!isPacked && blocked != along && blocked == table.rank() - 1 && length % 2 == 0) {
    // Such a constant has been read into a byte for each element.
    auto nibbles = [&](int64_t first) {
      Array half = table.slice(-1, first, length / 2, 2).widened();
      return (half + (format.kind == Format::Signed ? 8 : 0)) * (first ? 16 : 1);
    };
    table = (nibbles(0) + nibbles(1)).cast(node.builder.getIntegerType(8, /*isSigned=*/false));
    table = unpackFields(table.take(along, rows), 4, format.kind == Format::Signed ? 8 : 0);
  } else {
    table = table.take(along, rows);
    table = isPacked ? unpackFields(table, bits, 1 << (bits - 1)) : table;
  }
  Array real = table.cast(f32);
  if (zeros)
    real = real - spread(isPacked ? unpackZeros(zeros, scales.shape(), bits) : zeros);
  const Format &result = node.formatOf(Scales);
  node.defineAsIs({convert(real * spread(scales), result), &result});
}

} // namespace

Value multiplyBlocks(const Array &input, const QuantizedBlocks &weights) {
  Node &node = input.node();
  Type f32 = node.builder.getF32Type();
  auto byRow = [&](Value tensor) { return Array(node, tensor).moveAxis(0, 1); };
  Array stored = byRow(weights.stored), scales = byRow(weights.scale);
  Array zeros =
      Array(node, weights.zero).cast(f32).broadcast(shapeOf(weights.scale)).moveAxis(0, 1);
  if (weights.bias != 0) {
    stored = (stored.widened() - weights.bias).cast(node.builder.getI8Type());
    zeros = zeros - weights.bias;
  }
  SmallVector<double> known = node.knownReals(zeros);
  bool isSymmetric = !known.empty() && llvm::none_of(known, std::identity());
  Extent padding = scales.extent(1) * weights.block - stored.extent(1);
  return node.create<BlockMatMulOp>(input.element(), input.pad(-1, 0, padding),
                                    stored.pad(1, 0, padding), scales,
                                    isSymmetric ? Value() : zeros);
}

ArrayRef<Entry> blockOperators() {
  static constexpr Entry entries[] = {
      {"com.microsoft.GatherBlockQuantized", importGatherBlockQuantized, 3},
      {"com.microsoft.MatMulNBits", importMatMulNBits, 3},
  };
  return entries;
}

} // namespace ingot::onnx
