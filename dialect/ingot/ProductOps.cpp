#include "dialect/ingot/Checks.h"

namespace ingot {

static LogicalResult verifyIntegerProduct(Operation *op, Value bias, Rounding rounding) {
  Value input = op->getOperand(0), weights = op->getOperand(1), result = op->getResult(0);
  bool wide = isQuantized(input, 16);
  if (!isQuantized(weights, 8) && !(wide && isQuantized(weights, 16)))
    return op->emitOpError("needs quantised weights that are no wider than its input");
  if (!llvm::all_equal(Quantization(weights).zeros))
    return op->emitOpError("needs weights with one zero point");
  if (bias && !storageOf(bias).isInteger(32) && !(wide && storageOf(bias).isInteger(64)))
    return op->emitOpError("needs a bias of i32, or of i64 with a 16-bit input");
  if (!isQuantized(result, 8) && !isQuantized(result, 16) && !elementOf(result).isInteger(32))
    return op->emitOpError("needs a result quantised in 8 or 16 bits, or of i32");
  if (bias && storageOf(bias).isInteger(64) && !isQuantized(result))
    return op->emitOpError("needs a quantised result with a bias of i64");
  if (bias && storageOf(bias).isInteger(64) && rounding == Rounding::Twice)
    return op->emitOpError("needs 'rounding once' or 'rounding coarse' with a bias of i64");
  return success();
}

/// The first operands are the input and the weights, whose axis `channels` gives the outputs.
static LogicalResult verifyProduct(Operation *op, Value bias, int64_t channels, Rounding rounding) {
  Value input = op->getOperand(0), weights = op->getOperand(1);
  if (Quantization(weights).axis.value_or(channels) != channels)
    return op->emitOpError("needs the weights' scales along axis ") << channels;
  if (isQuantized(input, 8) || isQuantized(input, 16))
    return verifyIntegerProduct(op, bias, rounding);
  if (!isFloat(input))
    return op->emitOpError("needs an input that is float, or quantised in 8 or 16 bits");
  if (!isFloat(op->getResult(0)) || (bias && !isFloat(bias)))
    return op->emitOpError("needs a float bias and result with a float input");
  if (!isFloat(weights) && !isHybridWeights(weights))
    return op->emitOpError("needs weights that are float, or quantised in i8 with zero point 0");
  return success();
}

template <typename Op>
static LogicalResult expectRanks(Op op, int64_t channels, int64_t rank) {
  if (failed(expectRank(op, "an input", op.getInput(), rank)) ||
      failed(expectRank(op, "weights", op.getWeights(), rank)))
    return failure();
  return expectShape(op, "a bias", op.getBias(), shapeOf(op.getWeights())[channels]);
}

template <typename Op>
static FailureOr<Shapes> inferConvolution(Op op, int64_t channels, int64_t rank = 4) {
  if (failed(expectRanks(op, channels, rank)))
    return failure();
  ShapeRef weights = shapeOf(op.getWeights());
  Window window{Shape(weights.slice(1, rank - 2)), Shape(op.getStrides()), Shape(op.getDilations()),
                Shape(op.getPadding())};
  return inferWindows(op, op.getInput(), window, weights[channels]);
}

template <typename Op>
static LogicalResult verifyConvolution(Op op, int64_t channels) {
  if (failed(expectClamping(op, op.getActivation())))
    return failure();
  return verifyProduct(op, op.getBias(), channels, op.getRounding());
}

static bool divides(int64_t part, int64_t whole) { return part > 0 && whole % part == 0; }

template <typename Op>
static LogicalResult verifyGrouped(Op op) {
  ShapeRef weights = shapeOf(op.getWeights());
  int64_t channels = shapeOf(op.getInput()).back();
  if (!divides(weights.back(), channels) || !divides(channels / weights.back(), weights[0]))
    return op.emitOpError("cannot split ")
           << channels << " channels into groups for weights of shape " << describe(weights);
  return verifyConvolution(op, 0);
}

FailureOr<Shapes> Conv2DOp::inferShapes() { return inferConvolution(*this, 0); }
LogicalResult Conv2DOp::verify() { return verifyGrouped(*this); }

FailureOr<Shapes> Conv3DOp::inferShapes() { return inferConvolution(*this, 0, 5); }
LogicalResult Conv3DOp::verify() { return verifyGrouped(*this); }

FailureOr<Shapes> TransposeConv2DOp::inferShapes() {
  if (failed(expectRanks(*this, 0, 4)))
    return failure();
  if (getStrides().size() != 2 || getOffsets().size() != 2 || getSize().size() != 2)
    return emitOpError("needs 2 entries for the strides, offsets and size");
  return Shapes{{shapeOf(getInput())[0], getSize()[0], getSize()[1], shapeOf(getWeights())[0]}};
}

LogicalResult TransposeConv2DOp::verify() {
  ShapeRef input = shapeOf(getInput()), weights = shapeOf(getWeights());
  if (weights[3] != input[3] || product(weights) == 0)
    return emitOpError("needs weights for ") << input[3] << " channels, not " << describe(weights);
  // Windows and the result are rounded up to whole strides.
  Shape windows(weights), covered(shapeOf(getResult()));
  for (size_t i : {0, 1}) {
    windows[1 + i] = roundUp(weights[1 + i], getStrides()[i]);
    covered[1 + i] = roundUp(covered[1 + i] + getOffsets()[i], getStrides()[i]);
  }
  auto emitError = [&] { return emitOpError("needs a working tensor that "); };
  if (failed(verifyLimits(windows, emitError)) || failed(verifyLimits(covered, emitError)))
    return failure();
  return verifyConvolution(*this, 0);
}

FailureOr<Shapes> DepthwiseConv2DOp::inferShapes() { return inferConvolution(*this, 3); }

LogicalResult DepthwiseConv2DOp::verify() {
  ShapeRef weights = shapeOf(getWeights());
  int64_t channels = shapeOf(getInput())[3];
  if (weights[0] != 1 || !divides(channels, weights[3]))
    return emitOpError("needs weights of shape [1, height, width, a multiple of ")
           << channels << "], not " << describe(weights);
  return verifyConvolution(*this, 3);
}

FailureOr<Shapes> FullyConnectedOp::inferShapes() {
  if (failed(expectRank(*this, "weights", getWeights(), 2)))
    return failure();
  ShapeRef input = shapeOf(getInput()), weights = shapeOf(getWeights());
  if (input.empty() || !agree(input.back(), weights[1], getLoc()))
    return emitOpError("needs an input whose last extent is ")
           << weights[1] << ", not one of shape " << describe(input);
  if (failed(expectShape(*this, "a bias", getBias(), weights[0])))
    return failure();
  return Shapes{joined(input.drop_back(), weights[0])};
}

LogicalResult FullyConnectedOp::verify() {
  if (failed(expectClamping(*this, getActivation())))
    return failure();
  return verifyProduct(*this, getBias(), 0, getRounding());
}

FailureOr<Shapes> BlockMatMulOp::inferShapes() {
  if (failed(expectRank(*this, "weights", getWeights(), 2)) ||
      failed(expectRank(*this, "scales", getScales(), 2)) ||
      failed(expectShape(*this, "zero points", getZeros(), shapeOf(getScales()))))
    return failure();
  ShapeRef input = shapeOf(getInput()), weights = shapeOf(getWeights());
  ShapeRef scales = shapeOf(getScales());
  if (input.empty() || !agree(input.back(), weights[1], getLoc()))
    return emitOpError("needs an input whose last extent is ")
           << weights[1] << ", not one of shape " << describe(input);
  if (scales[0] != weights[0] || scales[1] == 0 || weights[1] % scales[1] != 0)
    return emitOpError("needs a scale for each block of each row of its weights");
  return Shapes{joined(input.drop_back(), weights[0])};
}

LogicalResult BlockMatMulOp::verify() {
  if (!isFloat(getInput()) || !isFloat(getScales()) || !isFloat(getResult()) ||
      (getZeros() && !isFloat(getZeros())))
    return emitOpError("needs floats for all but its weights");
  return success();
}

/// The operand's shape as `[batch..., rows, columns]`.
static FailureOr<Shape> matrixShape(Operation *op, Value operand, MatrixForm form,
                                    bool channelsLast) {
  constexpr int64_t largestAdjugate = 64;
  Shape shape(shapeOf(operand));
  if (shape.size() < (channelsLast ? 3 : 2))
    return op->emitOpError("needs operands of rank 2 or more, or 3 with channels last");
  if (channelsLast)
    std::rotate(shape.end() - 3, shape.end() - 1, shape.end());
  Extent &rows = shape.end()[-2], &columns = shape.back();
  if (form == MatrixForm::Transposed)
    std::swap(rows, columns);
  if (form == MatrixForm::Adjugate &&
      (rows != columns || rows < 1 || rows > largestAdjugate || !isFloat(operand)))
    return op->emitOpError("takes the adjugate only of square float matrices of 1 to ")
           << largestAdjugate << " rows";
  return shape;
}

FailureOr<Shapes> BatchMatMulOp::inferShapes() {
  FailureOr<Shape> lhs = matrixShape(*this, getLhs(), getLhsForm(), getLhsChannelsLast());
  if (failed(lhs))
    return failure();
  FailureOr<Shape> rhs = matrixShape(*this, getRhs(), getRhsForm(), getRhsChannelsLast());
  if (failed(rhs))
    return failure();
  if (!agree(lhs->back(), rhs->end()[-2], getLoc()))
    return emitOpError("cannot multiply ") << describe(*lhs) << " by " << describe(*rhs);
  FailureOr<Shape> batch =
      broadcastShapes(*this, ShapeRef(*lhs).drop_back(2), ShapeRef(*rhs).drop_back(2));
  if (failed(batch))
    return failure();
  Shape shape = joined(*batch, {lhs->end()[-2], rhs->back()});
  if (getLhsChannelsLast() || getRhsChannelsLast())
    std::rotate(shape.end() - 3, shape.end() - 2, shape.end());
  return Shapes{shape};
}

LogicalResult BatchMatMulOp::verify() {
  int64_t columns = rankOf(getRhs()) - (getRhsForm() == MatrixForm::Transposed ? 2 : 1);
  return verifyProduct(*this, {}, columns - (getRhsChannelsLast() ? 1 : 0), getRounding());
}

} // namespace ingot
