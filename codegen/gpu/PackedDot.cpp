#include "codegen/gpu/PackedDot.h"

#include "codegen/generate/Parameters.h"

namespace ingot::gpu {

int32_t inEachByte(int64_t value) {
  return static_cast<int32_t>(static_cast<uint8_t>(value) * 0x01010101U);
}

/// Whether a function of bytes moves by 1 along the last axis, and by whole words otherwise.
static bool countsWords(const prim::Linear &linear) {
  auto isWhole = [](Extent bytes) { return bytes % wordBytes == 0; };
  return linear.strides.back() == 1 && isWhole(linear.constant) &&
         llvm::all_of(ShapeRef(linear.strides).drop_back(), isWhole);
}

static void countWords(prim::Linear &linear) {
  linear.constant /= wordBytes;
  for (Extent &stride : llvm::drop_end(linear.strides))
    stride /= wordBytes;
}

bool suitsDot(const Problem &problem, const GpuProfile &gpu) {
  auto keepsWordsWhole = [](const prim::Guard &guard) {
    return guard.position.strides.back() == 0 ||
           (countsWords(guard.position) && guard.extent % wordBytes == 0);
  };
  return gpu.hasDot && problem.depth.back() % wordBytes == 0 &&
         llvm::all_of(llvm::seq(2), [&](int i) {
           const Tensor &factor = problem.factors[i];
           Type element = elementOf(factor.buffer);
           return element.isInteger(8) && !factor.blocks &&
                  rangeOf(element).contains({problem.zeroPoint(i), problem.zeroPoint(i)}) &&
                  factor.alignment % wordBytes == 0 && countsWords(factor.layout.offset) &&
                  llvm::all_of(factor.layout.guards, keepsWordsWhole);
         });
}

PackedDot::PackedDot(KernelBuilder &builder, Problem &problem, int64_t rows, int64_t columns)
    : rows(rows), columns(columns) {
  problem.depth.back() /= wordBytes;
  for (auto [i, factor] : llvm::enumerate(problem.factors)) {
    int32_t flip = elementOf(factor.buffer).isUnsignedInteger() == (i == 0) ? 0 : inEachByte(0x80);
    forms[i] = {flip, inEachByte(problem.zeroPoint(i)) ^ flip};

    factor.buffer = kernel::ViewOp::create(builder, bufferType(builder.getI32Type()), factor.buffer,
                                           builder.valueOf(0));
    factor.alignment /= wordBytes;
    prim::Layout &layout = factor.layout;
    layout.shape.back() /= wordBytes;
    countWords(layout.offset);
    for (prim::Guard &guard : layout.guards) {
      if (guard.position.strides.back() != 0) {
        countWords(guard.position);
        guard.extent /= wordBytes;
      }
    }
    if (layout.fill)
      layout.fill = builder.getI32IntegerAttr(inEachByte(cast<IntegerAttr>(layout.fill).getInt()));
  }
}

void PackedDot::accumulate(MutableArrayRef<Expr> sums, Exprs xs, Exprs ws) const {
  if (extraFor(0))
    xs.push_back(xs.front().constant(int64_t{forms[0].zero}));
  if (extraFor(1))
    ws.push_back(ws.front().constant(int64_t{forms[1].zero}));
  for (auto [i, sum] : llvm::enumerate(sums))
    sum = xs[i / ws.size()].apply<kernel::DotOp>(ws[i % ws.size()].value(), sum.value(), wordBytes);
}

Exprs PackedDot::withoutZeroPoints(ArrayRef<Expr> sums) const {
  auto inRow = [&](int64_t i, int64_t j) {
    ArrayRef<Expr> row = sums.drop_front(i * (columns + extraFor(1)));
    return extraFor(1) ? row[j] - row[columns] : row[j];
  };
  Exprs results;
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j)
      results.push_back(extraFor(0) ? inRow(i, j) - inRow(rows, j) : inRow(i, j));
  return results;
}

} // namespace ingot::gpu
