#include "codegen/generate/BlockWeights.h"

#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot {

int64_t bitsOfWeights(prim::BlockContractOp op) {
  prim::ConstantOp constant = prim::constantUnder(op.getWeights());
  if (!constant || prim::resolve(op.getWeights()).layout.fill)
    return 8;
  ElementBytes data(constant.getValue());
  int magnitudes = 0;
  for (char byte : data.bytes())
    magnitudes |= static_cast<int8_t>(byte) < 0 ? ~byte & 0x7f : byte;
  return magnitudes < 2 ? 2 : magnitudes < 8 ? 4 : 8;
}

void packBlocksAlongDepth(prim::BlockContractOp op) {
  if (!elementOf(op.getWeights()).isInteger(8))
    return;
  prim::PrimBuilder builder(op);
  int64_t bits = bitsOfWeights(op), count = 32 / bits;
  auto members = llvm::map_to_vector(llvm::seq(count), [&](int64_t first) {
    return builder.slice(op.getWeights(), 1, first, shapeOf(op.getWeights())[1] / count, count);
  });
  op.getWeightsMutable().assign(builder.map(members, builder.getI32Type(), [&](ArrayRef<Expr> w) {
    Expr word = w.back();
    for (Expr weight : llvm::reverse(w.drop_back()))
      word = (word << bits) | (weight & llvm::maxUIntN(bits));
    return word;
  }));
}

} // namespace ingot
