#include "compiler/passes/decompose/Products.h"

#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/decompose/Adjugate.h"
#include "compiler/passes/decompose/Matrix.h"
#include "compiler/passes/decompose/Output.h"

namespace ingot {
namespace {

/// A bound on the magnitude of the sums. A bias counts as at most 2^31.
int64_t boundOfSums(const prim::Product &sources) {
  constexpr int64_t unbounded = int64_t{1} << 31;
  int64_t bias = sources.init ? unbounded : 0;
  if (sources.init && isConstant(sources.init)) {
    ElementBytes values(evaluateConstant(sources.init));
    bool wide = elementOf(sources.init).isInteger(64);
    bias = 0;
    for (int64_t i : llvm::seq<int64_t>(product(shapeOf(sources.init)))) {
      int64_t value = wide ? values.at<int64_t>(i) : values.at<int32_t>(i);
      bias = std::max(bias, std::abs(std::clamp(value, -unbounded, unbounded)));
    }
  }
  int64_t depth = std::min(product(shapeOf(sources.rhs).take_back(sources.depthRank)).greatest(),
                           unbounded - 1);
  return bias + depth * rangeOf(elementOf(sources.lhs)).farthest(sources.lhsZero) *
                    rangeOf(elementOf(sources.rhs)).farthest(sources.rhsZero);
}

/// The start of the sums, in the type that they are taken in.
Value accumulatorFrom(Decomposer &b, Value bias, bool wide) {
  Type type = b.getIntegerType(wide ? 64 : 32);
  if (!bias || elementOf(bias) == type)
    return bias ? bias : b.scalar(type, 0);
  return b.map(bias, type, [&](auto x) { return wide ? toI64(x[0]) : toI32(x[0]); });
}

Rescale rescaleSums(ArrayRef<double> scales, Rounding rounding, RescaleBounds bounds, bool wide) {
  if (rounding == Rounding::Once)
    return wide ? Rescale::wideInDouble(scales) : Rescale::inDouble(scales, bounds);
  SmallVector<Multiplier> multipliers = llvm::map_to_vector(scales, Multiplier::nearest);
  return rounding == Rounding::Twice ? Rescale::twice(multipliers, bounds)
                                     : Rescale::coarse(multipliers);
}

Value contractIntegers(Decomposer &b, prim::Product sources, const Epilogue &epilogue) {
  Value input = epilogue.op->getOperand(0), result = epilogue.op->getResult(0);
  Quantization weights(epilogue.op->getOperand(1));
  sources.lhsZero = zeroOf(input);
  sources.rhsZero = weights.zero();
  Output output(result, epilogue.activation);
  if (!isQuantized(result))
    return b.contract(sources, storageOf(result), {}, [&](auto x) { return output(x[0]); });

  int64_t bound = boundOfSums(sources);
  bool wide = isQuantized(input, 16) && epilogue.rounding != Rounding::Twice && bound > INT32_MAX;
  sources.init = accumulatorFrom(b, sources.init, wide);

  for (double &scale : weights.scales)
    scale = scaleOf(input) * scale / scaleOf(result);
  Rescale rescale = rescaleSums(weights.scales, epilogue.rounding,
                                output.rescaling(std::min<int64_t>(bound, INT32_MAX)), wide);
  return b.contract(sources, storageOf(result), rescale.operands(b, epilogue.channels),
                    [&](auto x) { return output(rescale.apply(x[0], x.drop_front())); });
}

Value contractHybrid(Decomposer &b, prim::Product sources, const Epilogue &epilogue) {
  Shape perImage(rankOf(sources.lhs) - sources.depthRank, 1);
  perImage.front() = shapeOf(sources.lhs).front();
  Value images = b.reshape(epilogue.imageScales, perImage);
  Value weights = b.floats(Quantization(epilogue.op->getOperand(1)).scales);
  if (rankOf(weights) > 0)
    weights = b.reshape(weights, epilogue.channels);
  Value bias = std::exchange(sources.init, {});
  Values extras = gather(images, weights, bias);
  return b.contract(sources, storageOf(epilogue.op->getResult(0)), extras, [&](auto v) {
    Elements at(extras, v.drop_front());
    Expr scale = at(images) * at(weights), real = toF32(v[0]) * scale;
    return activate(bias ? real + at(bias) : real, epilogue.activation);
  });
}

/// `x * transpose(weights)`, which may be hybrid.
Value multiply(Decomposer &b, Value x, Value weights, InputQuantization mode,
               const Epilogue &epilogue) {
  if (!isFloat(x))
    return contract(b, matrixProduct(b, x, weights), epilogue);
  return Matrix(b, weights, Quantization(epilogue.op->getOperand(1)).scales, mode)
      .apply(x, b.stored(epilogue.bias), storageOf(epilogue.op->getResult(0)),
             [&](Expr sum) { return activate(sum, epilogue.activation); });
}

Value decomposeFullyConnected(Decomposer &b, FullyConnectedOp op) {
  return multiply(b, b.stored(op.getInput()), b.stored(op.getWeights()), op.getInputQuantization(),
                  epilogueOf(op, shapeOf(op).back()));
}

Value decomposeBlockMatMul(Decomposer &b, BlockMatMulOp op) {
  Type f32 = b.getF32Type();
  Value weights = b.stored(op.getWeights()), scales = b.as(b.stored(op.getScales()), f32);
  Value zeros = b.stored(op.getZeros());
  Extent outputs = shapeOf(weights)[0], depth = shapeOf(weights)[1], blocks = shapeOf(scales)[1];
  Extent rows = product(shapeOf(op).drop_back()), block = depth / blocks;
  Value x = b.reshape(b.stored(op.getInput()), {rows, depth});
  if (block % 16 != 0 || block == 0 || !isConstant(weights)) {
    Value real = b.map({b.reshape(weights, {outputs, blocks, block}), b.expand(scales),
                        zeros ? b.expand(zeros) : b.scalar(f32, 0)},
                       f32, [](auto v) { return (toF32(v[0]) - v[2]) * v[1]; });
    return b.contract(matrixProduct(b, x, b.reshape(real, shapeOf(weights))), storageOf(op));
  }
  // The sum of x (w - z) s is that of x w s, less z s times that of x.
  Value excess;
  if (zeros) {
    Value sums = b.reduce(kernel::Combiner::Sum, b.reshape(x, {rows, blocks, block}), 1, f32);
    Value offsets = b.map({zeros, scales}, f32, [](auto v) { return v[0] * v[1]; });
    excess = b.contract(matrixProduct(b, sums, offsets), f32);
  }
  auto dense = [&](Value tensor) {
    return prim::resolve(tensor).isWhole() ? tensor : b.copy(tensor, elementOf(tensor));
  };
  Value sums = b.blockContract(x, dense(weights), dense(scales), op.getMayRound());
  return zeros ? b.map({sums, excess}, storageOf(op), [](auto v) { return v[0] - v[1]; })
               : b.as(sums, storageOf(op));
}

/// Reorders the last axes: `order` counts from the first of them.
Value transposeLast(Decomposer &b, Value tensor, ArrayRef<int64_t> order) {
  int64_t first = rankOf(tensor) - std::ssize(order);
  Shape whole = llvm::to_vector<6>(llvm::seq(first));
  for (int64_t axis : order)
    whole.push_back(first + axis);
  return b.transpose(tensor, whole);
}

/// An operand as `[batch..., rows, columns]`, or with the last two exchanged.
Value matrices(Decomposer &b, Value operand, MatrixForm form, bool channelsLast, bool exchange) {
  Value stored = b.stored(operand);
  if (channelsLast)
    stored = transposeLast(b, stored, {2, 0, 1});
  if (form == MatrixForm::Adjugate)
    stored = adjugate(b, stored);
  return (form == MatrixForm::Transposed) != exchange ? transposeLast(b, stored, {1, 0}) : stored;
}

Value decomposeBatchMatMul(Decomposer &b, BatchMatMulOp op) {
  Value lhs = matrices(b, op.getLhs(), op.getLhsForm(), op.getLhsChannelsLast(), false);
  Value rhs = matrices(b, op.getRhs(), op.getRhsForm(), op.getRhsChannelsLast(), true);
  Value result = multiply(b, lhs, rhs, op.getInputQuantization(),
                          {op, {shapeOf(rhs).end()[-2]}, op.getRounding()});
  bool channelsLast = op.getLhsChannelsLast() || op.getRhsChannelsLast();
  return channelsLast ? transposeLast(b, result, {1, 2, 0}) : result;
}

} // namespace

Value contract(Decomposer &b, prim::Product sources, const Epilogue &epilogue) {
  if (epilogue.bias)
    sources.init = b.reshape(b.stored(epilogue.bias), epilogue.channels);
  if (epilogue.imageScales)
    return contractHybrid(b, sources, epilogue);
  Value result = epilogue.op->getResult(0);
  if (!isFloat(result))
    return contractIntegers(b, sources, epilogue);
  sources.init = b.as(sources.init, b.getF32Type());
  return b.contract(sources, storageOf(result), {},
                    [&](auto x) { return activate(x[0], epilogue.activation); });
}

void addProducts(Decompositions &table) {
  table.add(decomposeFullyConnected);
  table.add(decomposeBlockMatMul);
  table.add(decomposeBatchMatMul);
}

} // namespace ingot
