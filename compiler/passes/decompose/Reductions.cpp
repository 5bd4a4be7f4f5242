#include "compiler/passes/decompose/Output.h"
#include "compiler/passes/decompose/Windows.h"

#include <cfloat>
#include <cmath>

namespace ingot {
namespace {

using kernel::Combiner;

/// `[batch, rows, columns, channels | height, width]`.
template <typename Op>
Value poolWindows(Decomposer &b, Op op, double fill) {
  return Windows(b, op, b.stored(op.getInput()), {1, 1}, fill)
      .view(joined(shapeOf(op)[3], op.getWindow()), 4, b.axis(3));
}

Value decomposeMaxPool(Decomposer &b, MaxPool2DOp op) {
  Output output(op, op.getActivation());
  double least = isFloat(op) ? -FLT_MAX : static_cast<double>(rangeOf(storageOf(op)).min);
  if (storageOf(op).isF16())
    least = -65504;
  return b.reduce(Combiner::Max, poolWindows(b, op, least), 2, storageOf(op), {},
                  [&](auto x) { return isFloat(op) ? output(x[0]) : output.clampStored(x[0]); });
}

/// How many rows, or columns, of the input each window covers.
Value coverage(Decomposer &b, AveragePool2DOp op, int axis) {
  return b.map(b.counting(shapeOf(op)[1 + axis], 2 - axis), b.getI32Type(), [&](auto place) {
    Expr begin = place[0] * op.getStrides()[axis] - op.getPadding()[2 * axis];
    return min(begin + op.getWindow()[axis], shapeOf(op.getInput())[1 + axis]) - max(begin, 0);
  });
}

Value decomposeAveragePool(Decomposer &b, AveragePool2DOp op) {
  Values counts;
  if (llvm::any_of(op.getPadding(), [](Extent padding) { return padding != 0; }))
    counts = {coverage(b, op, 0), coverage(b, op, 1)};
  Output output(op, op.getActivation());
  return b.reduce(Combiner::Sum, poolWindows(b, op, 0), 2, storageOf(op), counts, [&](auto x) {
    Expr sum = x[0], count = counts.empty() ? sum.constant(product(op.getWindow())) : x[1] * x[2];
    if (isFloat(op))
      return output(sum / (count.isFloat() ? count : toF32(count)));
    // Stored values are averaged as they are, with ties away from zero.
    Expr sign = sum >> 31, half = ((count >> 1) ^ sign) - sign;
    return output.clampStored((sum + half) / count);
  });
}

/// Folds 1 / count into the mantissa, keeping as many of its bits as the shift allows.
Multiplier dividedBy(Multiplier m, int64_t count) {
  int bits = std::min(static_cast<int>(llvm::Log2_64(count)), 31 + m.shift);
  return {static_cast<int32_t>((int64_t{m.mantissa} << bits) / count), m.shift - bits};
}

/// `sum` times `dividedBy(m, count)`, rounded twice, for a count that is open.
Expr timesDivided(Expr sum, Multiplier m, Extent count) {
  Expr divisor = sum.constant(count);
  Expr bits = min(31 - countLeadingZeros(divisor), 31 + m.shift), shift = m.shift - bits;
  Expr wide = toI64(divisor);
  Expr mantissa = toI32((wide.constant(int64_t{m.mantissa}) << toI64(bits)) / max(wide, 1));
  return roundingShift(q31Mul(sum << max(shift, 0), mantissa), max(-shift, 0));
}

Value decomposeMean(Decomposer &b, MeanOp op) {
  Value input = op.getInput();
  Value source = b.withAxesLast(b.stored(input), op.getAxes());
  Extent count = product(shapeOf(source).drop_front(rankOf(op)));
  return b.reduce(Combiner::Sum, source, std::ssize(op.getAxes()), storageOf(op), {}, [&](auto x) {
    if (isFloat(op))
      return x[0] / count;
    Output output(op);
    Multiplier whole = Multiplier::nearest(scaleOf(input) / scaleOf(op));
    if (count.isOpen())
      return output(timesDivided(x[0] - count * zeroOf(input), whole, count));
    Multiplier multiplier = dividedBy(whole, count);
    int64_t bound = count.stored() << storageOf(op).getIntOrFloatBitWidth();
    Rescale rescale = Rescale::twice(multiplier, output.rescaling(bound));
    return output(rescale.apply(x[0] - count * zeroOf(input)));
  });
}

} // namespace

void addReductions(Decompositions &table) {
  table.add(decomposeMaxPool);
  table.add(decomposeAveragePool);
  table.add(decomposeMean);
}

} // namespace ingot
