#include "codegen/cpu/pack/Blocks.h"

#include "codegen/cpu/microtiles/MicroTile.h"
#include "codegen/generate/BlockWeights.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Blobs.h"

#include <cfloat>

namespace ingot::cpu {
namespace {

using Form = DotInstruction::Form;

DotInstruction instructionFor(prim::BlockContractOp op, const Target &target, int64_t bits) {
  const DotInstruction *bytes = target.dotOf(4);
  // A narrow instruction's sums of 16 bits cannot take whole bytes.
  if (!op.getMayRound() || !bytes || bytes->form == Form::AlongDepth ||
      (bytes->sum == DotInstruction::Sum::Narrow && bits == 8))
    return *target.dotOf(1);
  const DotInstruction *matrix = target.findDot([](auto &dot) { return dot.form == Form::Matrix; });
  return matrix && maybe(shapeOf(op.getLhs())[0] > 1) ? *matrix : *bytes;
}

/// The operands of `prim.packed_block_contract` that stand for its floats.
struct RoundedBlocks {
  Value bytes, units, starts;
};

RoundedBlocks roundBlocks(prim::PrimBuilder &builder, Value lhs, Extent blocks, int64_t bias) {
  using kernel::Combiner;
  Type f32 = builder.getF32Type(), i32 = builder.getI32Type();
  Shape each{shapeOf(lhs)[0], blocks, 1};
  Value x = builder.reshape(lhs, {each[0], blocks, shapeOf(lhs)[1] / blocks});
  // Among the bits of magnitudes, those of a NaN are the greatest.
  Value sizes = builder.map(x, i32, [](auto v) { return bitcast(v[0]) & INT32_MAX; });
  // A block that is not finite makes all its products NaN.
  Value units = builder.reduce(Combiner::Max, sizes, 1, f32, {}, [](auto v) {
    Expr peak = bitcast(v[0]);
    return max(peak, 256 * FLT_MIN) / 127 + (peak - peak);
  });
  Value inverses = builder.map(units, f32, [](auto v) { return 1 / v[0]; });
  Value bytes = builder.map({x, builder.reshape(inverses, each)}, builder.getI8Type(), [](auto v) {
    return toI32(roundHalfEven(min(max(v[0] * v[1], -127), 127)));
  });
  Value starts =
      builder.reduce(Combiner::Sum, bytes, 1, i32, {}, [&](auto v) { return v[0] * -bias; });
  return {builder.reshape(bytes, shapeOf(lhs)), units, starts};
}

Value packWords(prim::PrimBuilder &builder, const ElementBytes &values, ShapeRef matrix,
                int64_t width, int64_t bits, int64_t bias, bool inMatrices) {
  int64_t columns = matrix[0], depth = matrix[1], fields = 8 / bits, rows = depth * bits / 32;
  Shape shape{ceilDiv(columns, width), rows, width};
  const char *all = values.bytes().data();
  std::vector<char> bytes(product(shape) * 4);
  for (int64_t column = 0; column < columns; ++column) {
    char *panel = &bytes[column / width * rows * width * 4];
    for (int64_t group = 0; group < depth / 4; ++group) {
      // Where `packed_contract` would have this group, in words.
      int64_t place = inMatrices ? (group / 2 * width + column % width) * 2 + group % 2
                                 : group * width + column % width;
      int64_t row = place / width;
      char *word = panel + (row / fields * width + place % width) * 4;
      for (int64_t i = 0; i < 4; ++i) {
        auto field = (all[column * depth + group * 4 + i] + bias) & ((1 << bits) - 1);
        word[i] = static_cast<char>(word[i] | field << (row % fields * bits));
      }
    }
  }
  return builder.constant(takeElements(tensorType(shape, builder.getI32Type()), std::move(bytes)));
}

} // namespace

void packBlocks(func::FuncOp model, const Target &target) {
  // A layer's queries, keys and values are products of one tensor.
  DenseMap<std::tuple<Block *, Value, int64_t, int64_t>, RoundedBlocks> rounded;
  for (Operation *each : prim::tensorOps(model)) {
    auto op = dyn_cast<prim::BlockContractOp>(each);
    prim::ConstantOp weights = op ? prim::constantUnder(op.getWeights()) : nullptr;
    if (!weights || !elementOf(weights).isInteger(8) || !prim::resolve(op.getWeights()).isWhole())
      continue;
    prim::PrimBuilder builder(op);
    Value lhs = op.getLhs();
    if (!prim::resolve(lhs).layout.guards.empty() || !elementOf(lhs).isF32())
      lhs = builder.copy(lhs, builder.getF32Type());
    int64_t bits = bitsOfWeights(op), blocks = shapeOf(op.getScales())[1];
    DotInstruction dot = instructionFor(op, target, bits);
    int64_t bias = dot.group() == 1 || (bits == 8 && dot.operands == DotInstruction::Operands::I8)
                       ? 0
                       : 1 << (bits - 1);
    RoundedBlocks &left = rounded[{op->getBlock(), lhs, blocks, dot.group() == 1 ? -1 : bias}];
    if (Shape each{shapeOf(lhs)[0], blocks}; dot.group() == 1)
      left = {lhs, builder.broadcast(builder.scalar(builder.getF32Type(), 1), each),
              builder.broadcast(builder.scalar(builder.getI32Type(), 0), each)};
    else if (!left.bytes)
      left = roundBlocks(builder, lhs, blocks, bias);

    int64_t width = 2 * target.lanes, panels = ceilDiv(shapeOf(op.getScales())[0], width);
    Value scales = builder.view(op.getScales(), {panels, blocks, width},
                                {builder.axis(0) * width + builder.axis(2), builder.axis(1)},
                                builder.getF32FloatAttr(0));
    scales = builder.copy(scales, elementOf(scales));
    Value words = packWords(builder, ElementBytes(weights.getValue()), shapeOf(op.getWeights()),
                            width, bits, bias, dot.form == Form::Matrix);
    auto packed = prim::PackedBlockContractOp::create(builder, op.getResultTypes(), left.bytes,
                                                      words, scales, left.units, left.starts,
                                                      op.getOperandList(), bits, dot.name);
    packed.getRegion().takeBody(op.getRegion());
    op->replaceAllUsesWith(packed);
    op.erase();
  }
}

} // namespace ingot::cpu
