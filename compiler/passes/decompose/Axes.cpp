// Reductions, running sums and norms along axes.
#include "compiler/passes/decompose/FixedPoint.h"
#include "compiler/passes/decompose/Math.h"
#include "compiler/passes/decompose/Output.h"

#include <cmath>

namespace ingot {
namespace {

using kernel::Combiner;

Value padAxis(Decomposer &b, Value tensor, int64_t axis, Extent before, Extent after) {
  Shape befores(rankOf(tensor), 0), afters = befores;
  befores[axis] = before;
  afters[axis] = after;
  return b.pad(tensor, befores, afters, scalarAttr(elementOf(tensor), 0));
}

/// For each element, the sum of `taps` elements that lie `gap` apart along an axis. The first of
/// them is `back` places before it.
Value sumWindows(Decomposer &b, Value tensor, int64_t axis, int64_t taps, int64_t gap,
                 int64_t back) {
  SmallVector<AffineExpr> indices = b.axes(rankOf(tensor));
  indices[axis] = indices[axis] + b.axis(rankOf(tensor)) * gap;
  Value padded = padAxis(b, tensor, axis, back, (taps - 1) * gap - back);
  return b.reduce(Combiner::Sum, b.view(padded, joined(shapeOf(tensor), taps), indices), 1,
                  computeType(elementOf(tensor)));
}

/// The result of combining no elements.
Value identityOf(Decomposer &b, ReduceOp op) {
  Reduction kind = op.getKind();
  Type storage = storageOf(op);
  Value seed = b.scalar(isQuantized(op) ? b.getF32Type() : computeType(storage), 0);
  return b.map(seed, storage, [&](auto x) {
    Expr real = x[0];
    if (kind == Reduction::Sum || kind == Reduction::Product)
      real = real.constant(int64_t{kind == Reduction::Product});
    else if (real.isFloat())
      real = real.constant(double{kind == Reduction::Max ? -INFINITY : INFINITY});
    else if (isBool(op))
      real = real.constant(int64_t{kind == Reduction::Min});
    else
      real = real.constant(kind == Reduction::Max ? rangeOf(storage).min : rangeOf(storage).max);
    return isQuantized(op) ? quantize(real, op) : real;
  });
}

Value quantizedSum(Decomposer &b, ReduceOp op, Value source, Extent count) {
  Value input = op.getInput();
  Output output(op);
  int64_t bound = std::min<int64_t>(count.greatest(), INT32_MAX)
                  << storageOf(op).getIntOrFloatBitWidth();
  Type accumulator = b.getIntegerType(bound > INT32_MAX ? 64 : 32);
  auto finish = [&](ArrayRef<Expr> x) {
    Expr sum = x[0] - count * zeroOf(input);
    if (accumulator.isInteger(64))
      sum = toI32(clamp(sum, -INT32_MAX, INT32_MAX));
    return output(rescale(sum, scaleOf(input) / scaleOf(op), output.rescaling(bound)));
  };
  return b.reduce(Combiner::Sum, source, std::ssize(op.getAxes()), storageOf(op), {}, finish,
                  accumulator);
}

/// Each factor brings in an equal share of the result's scale and is rounded, so the order counts.
Value quantizedProduct(Decomposer &b, ReduceOp op, Value source, int64_t count) {
  int32_t zero = zeroOf(op.getInput());
  Rescale share = Rescale::coarse(Multiplier::nearest(
      scaleOf(op.getInput()) / std::pow(scaleOf(op), 1 / static_cast<double>(count))));
  Value factors = b.transpose(b.reshape(source, {product(shapeOf(op)), count}), {1, 0});
  Value running = b.map(b.reshape(b.slice(factors, 0, 0, 1), shapeOf(factors).back()),
                        b.getI32Type(), [&](auto x) { return x[0] - zero; });
  if (count > 1)
    running = b.scan(count - 1, running, b.slice(factors, 0, 1, count - 1), [&](ValueRange now) {
                 return Values{b.map(now, b.getI32Type(), [&](auto x) {
                   Expr wide = toI64(x[0]);
                   return share.apply(wide * toI64(x[1] - zero));
                 })};
               }).front();
  return b.map(b.reshape(running, shapeOf(op)), storageOf(op),
               [&](auto x) { return Output(op)(share.apply(x[0])); });
}

Value decomposeReduce(Decomposer &b, ReduceOp op) {
  Value source = b.withAxesLast(b.stored(op.getInput()), op.getAxes());
  int64_t depthRank = std::ssize(op.getAxes());
  Extent count = product(shapeOf(source).take_back(depthRank));
  if (count == 0)
    return b.broadcast(identityOf(b, op), shapeOf(op));
  if (isQuantized(op) && op.getKind() == Reduction::Sum)
    return quantizedSum(b, op, source, count);
  if (isQuantized(op) && op.getKind() == Reduction::Product)
    return quantizedProduct(b, op, source, count);
  Combiner combiner = kernel::symbolizeCombiner(stringifyEnum(op.getKind())).value();
  // All of no truths hold, and the least of no bytes is 255.
  return b.reduce(combiner, source, depthRank, storageOf(op), {},
                  [&](auto x) { return isBool(op) && count.isOpen() ? clamp(x[0], 0, 1) : x[0]; });
}

/// One entry of the axis at a time.
Value sumInTurn(Decomposer &b, Value tensor, int64_t axis, bool exclusive, bool reverse) {
  Type type = computeType(elementOf(tensor));
  Extent extent = shapeOf(tensor)[axis];
  auto turned = [&](Value x) { return reverse ? b.slice(x, 0, extent - 1, extent, -1) : x; };
  Shape order = llvm::to_vector(llvm::seq(rankOf(tensor)));
  std::swap(order[0], order[axis]);
  Value entries = turned(b.transpose(tensor, order));
  Value zeros = b.broadcast(b.scalar(type, 0), shapeOf(entries).drop_front());
  Values results = b.scan(extent, zeros, entries, [&](ValueRange now) {
    return b.mapMany(now, {type, type}, [&](ArrayRef<Expr> x) {
      Expr sum = x[0] + x[1];
      return Exprs{sum, exclusive ? x[0] : sum};
    });
  });
  return b.transpose(turned(results[1]), order);
}

/// Blocks of a few elements are summed one element at a time, all blocks at once. Each starts from
/// the sum of the blocks before it, which is the same problem on their totals. An open extent is
/// cut into blocks at most `levels` times.
Value runningSums(Decomposer &b, Value tensor, int64_t axis, bool exclusive, bool reverse,
                  int levels = 2) {
  constexpr int64_t longestBlock = 12;
  Shape shape(shapeOf(tensor));
  Type type = computeType(elementOf(tensor));
  Extent extent = shape[axis];
  if (extent.isOpen() && (levels == 0 || extent.typical() <= 32))
    return sumInTurn(b, tensor, axis, exclusive, reverse);
  int64_t size = std::min<int64_t>(extent.greatest(), 8);
  // A size that divides the extent saves padding the input and cropping the result.
  for (int64_t other : llvm::seq_inclusive<int64_t>(4, longestBlock))
    size = extent % other == 0 && (other <= 8 || extent % size != 0) ? other : size;
  Extent count = ceilDiv(extent, size);
  Shape split = shape;
  split[axis] = count;
  split.insert(split.begin() + axis + 1, size);
  SmallVector<AffineExpr> indices = b.axes(std::ssize(split));
  indices[axis] = indices[axis] * size + indices[axis + 1];
  indices.erase(indices.begin() + axis + 1);
  Value blocks = b.view(padAxis(b, tensor, axis, 0, count * size - extent), split, indices);

  Values operands = llvm::map_to_vector(llvm::seq(size),
                                        [&](int64_t i) { return b.slice(blocks, axis + 1, i, 1); });
  Value before = b.scalar(type, 0);
  if (maybe(count > 1)) {
    Value totals = b.reduce(Combiner::Sum, b.withAxesLast(blocks, axis + 1), 1, type);
    before = b.reshape(runningSums(b, totals, axis, true, reverse, levels - 1),
                       shapeOf(operands.front()));
  }
  operands.push_back(before);
  Values parts = b.mapMany(operands, SmallVector<Type>(size, type), [&](ArrayRef<Expr> x) {
    Exprs sums(size);
    Expr sum = x.back();
    for (int64_t i : llvm::seq(size)) {
      int64_t at = reverse ? size - 1 - i : i;
      Expr next = sum + x[at];
      sums[at] = exclusive ? sum : next;
      sum = next;
    }
    return sums;
  });
  shape[axis] = count * size;
  return b.slice(b.reshape(b.concat(parts, axis + 1), shape), axis, 0, extent);
}

Value decomposeCumSum(Decomposer &b, CumSumOp op) {
  Value input = b.stored(op.getInput());
  if (product(shapeOf(op)) == 0)
    return input;
  return b.as(runningSums(b, input, op.getAxisAttr().getInt(), op.getExclusive(), op.getReverse()),
              storageOf(op));
}

Value squaresOf(Decomposer &b, Value input) {
  return b.map(b.stored(input), computeType(storageOf(input)),
               [&](auto x) { return wholePower(isFloat(input) ? x[0] : x[0] - zeroOf(input), 2); });
}

Value decomposeL2Normalize(Decomposer &b, L2NormalizeOp op) {
  Value input = op.getInput(), squares = squaresOf(b, input);
  Type type = elementOf(squares);
  if (isFloat(op)) {
    Value inverse = b.reduce(Combiner::Sum, squares, 1, type, {}, [&](auto x) {
      return 1 / max(op.getEpsilon().convertToFloat(), sqrt(x[0]));
    });
    return b.map({b.stored(input), b.expand(inverse)}, storageOf(op),
                 [](auto v) { return v[0] * v[1]; });
  }
  Values root = b.mapMany(b.expand(b.reduce(Combiner::Sum, squares, 1, type)), {type, type},
                          [](auto x) { return inverseSqrt(max(x[0], 1)); });
  return b.map({b.stored(input), root[0], root[1]}, storageOf(op), [&](auto v) {
    // For int8, TFLite cancels the result's 7 fractional bits against the shift.
    Expr left = storageOf(op).isUnsignedInteger() ? v[2].constant(int64_t{7}) : max(7 - v[2], 0);
    Expr scaled = q31Mul((v[0] - zeroOf(input)) << left, v[1]);
    return Output(op)(roundingShift(scaled, v[2] + left - 7));
  });
}

Value decomposeLocalResponseNorm(Decomposer &b, LocalResponseNormOp op) {
  Value sums = squaresOf(b, op.getInput());
  for (int64_t axis : llvm::seq(rankOf(op)))
    if (int64_t radius = std::min(op.getRadii()[axis], shapeOf(op)[axis].greatest() - 1);
        radius > 0)
      sums = sumWindows(b, sums, axis, 2 * radius + 1, 1, radius);
  return b.map({b.stored(op.getInput()), sums}, storageOf(op), [&](auto v) {
    Expr base = mulAdd(v[1], op.getAlpha().convertToFloat(), op.getBias().convertToFloat());
    return v[0] * power(base, base.constant(-op.getBeta().convertToDouble()));
  });
}

/// The variance is that of the centred values, which does not cancel as `E[x^2] - E[x]^2` does.
Value decomposeNormalize(Decomposer &b, NormalizeOp op) {
  Value x = b.stored(op.getInput());
  Type f32 = b.getF32Type();
  Shape kept(shapeOf(op));
  Extent count = 1;
  for (int64_t axis : op.getAxes())
    count *= std::exchange(kept[axis], 1);
  if (count == 0)
    return b.as(x, storageOf(op));
  auto average = [&](Value terms, function_ref<Expr(Expr)> finish) {
    return b.reshape(b.reduce(Combiner::Sum, b.withAxesLast(terms, op.getAxes()),
                              std::ssize(op.getAxes()), f32, {},
                              [&](auto sum) { return finish(sum[0] / count); }),
                     kept);
  };
  Values operands{x};
  if (!op.getUncentered())
    operands.push_back(average(x, [](Expr mean) { return mean; }));
  auto centred = [&](ArrayRef<Expr> v) { return op.getUncentered() ? v[0] : v[0] - v[1]; };
  Value squares = b.map(operands, f32, [&](auto v) { return wholePower(centred(v), 2); });
  operands.push_back(average(squares, [&](Expr variance) {
    return 1 / sqrt(variance + op.getEpsilon().convertToFloat());
  }));
  return b.map(operands, storageOf(op), [&](auto v) { return centred(v) * v.back(); });
}

Value decomposeFrames(Decomposer &b, FramesOp op) {
  int64_t axis = op.getAxisAttr().getInt();
  SmallVector<AffineExpr> indices = b.axes(rankOf(op));
  if (maybe(shapeOf(op)[axis] > 1))
    indices[axis + 1] = indices[axis] * op.getStepAttr().getInt() + indices[axis + 1];
  indices.erase(indices.begin() + axis);
  return b.view(b.stored(op.getInput()), shapeOf(op), indices);
}

} // namespace

void addAxes(Decompositions &table) {
  table.add(decomposeReduce);
  table.add(decomposeCumSum);
  table.add(decomposeL2Normalize);
  table.add(decomposeLocalResponseNorm);
  table.add(decomposeNormalize);
  table.add(decomposeFrames);
}

} // namespace ingot
