#include "dialect/ingot/Checks.h"

#include <cmath>

namespace ingot {
namespace {

/// Checks an op's tensors in turn, and reports the first fault. Absent tensors pass.
class Checker {
public:
  explicit Checker(Operation *op) : op(op) {}

  Checker &that(bool holds, const Twine &need) {
    if (succeeded(status) && !holds)
      status = op->emitOpError("needs ") << need;
    return *this;
  }
  Checker &each(ArrayRef<Value> tensors, function_ref<bool(Value)> test, const Twine &need) {
    return that(llvm::all_of(tensors, [&](Value v) { return !v || test(v); }), need);
  }
  Checker &shape(StringRef role, ArrayRef<Value> tensors, ShapeRef shape) {
    for (Value tensor : tensors)
      status = failed(status) ? status : expectShape(op, role, tensor, shape);
    return *this;
  }
  Checker &rank(StringRef role, Value tensor, int64_t rank) {
    status = failed(status) ? status : expectRank(op, role, tensor, rank);
    return *this;
  }
  /// Checks an input of `[batch, width]` or `[steps, batch, width]`, and its auxiliary one.
  Checker &sequence(Value input, Value auxiliary) {
    return that(rankOf(input) == 2 || (rankOf(input) == 3 && shapeOf(input)[0] != 0),
                "an input of shape [batch, width] or [steps, batch, width], with at least one step")
        .that(!auxiliary ||
                  (rankOf(auxiliary) == rankOf(input) && rankOf(input) > 0 &&
                   agree(shapeOf(auxiliary).drop_back(), shapeOf(input).drop_back(), op->getLoc())),
              "an auxiliary input with the input's steps and batch");
  }

  operator LogicalResult() const { return status; }

private:
  Operation *op;
  LogicalResult status = success();
};

template <typename... Ranges>
SmallVector<Value> all(Ranges... ranges) {
  SmallVector<Value> values;
  (llvm::append_range(values, ranges), ...);
  return values;
}

int64_t widthOf(Value tensor) { return tensor ? shapeOf(tensor).back() : Extent(0); }

bool isInt8(Value tensor) { return isQuantized(tensor) && storageOf(tensor).isSignlessInteger(8); }
bool isInt32(Value tensor) { return storageOf(tensor).isInteger(32); }
bool isSymmetric16(Value tensor) { return isQuantized(tensor, 16) && zeroOf(tensor) == 0; }

/// Checks the types of an operator that is float or hybrid.
Checker checkFloats(Operation *op, ArrayRef<Value> data, ArrayRef<Value> matrices) {
  bool hybrid = !isFloat(matrices.front());
  return Checker(op)
      .each(all(data, op->getResults()), isFloat, "float data, states and biases")
      .each(matrices, hybrid ? isHybridWeights : isFloat,
            "matrices that are all float, or all quantised in i8 with zero point 0");
}

LogicalResult verifyIntegerLstm(LstmOp op, ArrayRef<Value> matrices) {
  double cellBits = -std::log2(scaleOf(op.getCellState()));
  ArrayRef<float> scales = op.getGateScales().value_or(ArrayRef<float>());
  Type hidden = op.getHidden().value_or(elementOf(op.getOutputState()));
  return Checker(op)
      .each({op.getInput(), op.getOutputState(), op.getOutput()}, isInt8,
            "an input and output quantised in i8")
      .that(elementOf(op.getOutput()) == elementOf(op.getOutputState()),
            "an output of the output state's type")
      .that(isSymmetric16(op.getCellState()) && cellBits == std::round(cellBits) && cellBits >= 9 &&
                cellBits <= 15,
            "a cell state quantised in i16, with a scale that is a power of two from 2^-15 to 2^-9")
      .each(matrices, isHybridWeights, "matrices quantised in i8 with zero point 0")
      .each(all(op.getPeephole(), op.getNorm()), isSymmetric16,
            "peephole and norm weights quantised in i16 with zero point 0")
      .each(all(op.getBiases(), ArrayRef<Value>{op.getProjectionBias()}), isInt32, "biases of i32")
      .that(scales.size() == op.getNorm().size() && llvm::all_of(scales, isValidScale),
            "a positive gate scale for each entry of norm")
      .that(isElementType(hidden) && isa<quant::QuantizedType>(hidden) &&
                storageType(hidden).isSignlessInteger(8),
            "a hidden type quantised in i8")
      .that(!op.getAuxiliary() && op.getActivation() == Activation::Tanh,
            "tanh and no auxiliary input with integers");
}

} // namespace

FailureOr<Shapes> LstmOp::inferShapes() {
  size_t gates = getWeights().size();
  Checker check(*this);
  check.sequence(getInput(), getAuxiliary())
      .that((gates == 3 || gates == 4) && getRecurrent().size() == gates &&
                getBiases().size() == gates,
            "3 or 4 each of weights, recurrent weights and biases")
      .that(getPeephole().empty() || getPeephole().size() == gates - 1,
            "peephole weights for each gate but g, or for none")
      .that(getNorm().empty() || getNorm().size() == gates, "norm weights for all gates or none")
      .that(getAuxiliaryWeights().size() == (getAuxiliary() ? gates : 0),
            "auxiliary weights for each gate exactly if it has an auxiliary input")
      .that(getProjection() || !getProjectionBias(), "a projection to go with its projection bias")
      .rank("an output state", getOutputState(), 2)
      .rank("a cell state", getCellState(), 2);
  if (failed(check))
    return failure();
  Extent batch = shapeOf(getInput()).end()[-2];
  int64_t cells = widthOf(getCellState());
  int64_t outputs = getProjection() ? widthOf(getOutputState()) : cells;
  check.that(cells > 0, "at least one cell")
      .shape("an output state", {getOutputState()}, {batch, outputs})
      .shape("a cell state", {getCellState()}, {batch, cells})
      .shape("weights", all(getWeights()), {cells, widthOf(getInput())})
      .shape("auxiliary weights", all(getAuxiliaryWeights()), {cells, widthOf(getAuxiliary())})
      .shape("recurrent weights", all(getRecurrent()), {cells, outputs})
      .shape("biases, peephole and norm weights", all(getBiases(), getPeephole(), getNorm()), cells)
      .shape("a projection", {getProjection()}, {outputs, cells})
      .shape("a projection bias", {getProjectionBias()}, outputs);
  if (failed(check))
    return failure();
  return Shapes{joined(shapeOf(getInput()).drop_back(), outputs), {batch, outputs}, {batch, cells}};
}

LogicalResult LstmOp::verify() {
  Checker check(*this);
  check
      .that(getCellClip().convertToFloat() >= 0 && getProjectionClip().convertToFloat() >= 0,
            "clips that are not negative")
      .that(elementOf(getNextOutputState()) == elementOf(getOutputState()) &&
                elementOf(getNextCellState()) == elementOf(getCellState()),
            "states that keep their types");
  if (failed(check))
    return failure();
  SmallVector<Value> matrices =
      all(getWeights(), getRecurrent(), getAuxiliaryWeights(), ArrayRef<Value>{getProjection()});
  if (!isFloat(getInput()))
    return verifyIntegerLstm(*this, matrices);
  SmallVector<Value> data =
      all(getBiases(), getNorm(), ArrayRef<Value>{getProjectionBias(), getAuxiliary()});
  auto isReal = [](Value weights) { return isFloat(weights) || isHybridWeights(weights); };
  return checkFloats(*this, data, matrices)
      .each(all(getPeephole()), isReal, "peephole weights that are float, or quantised in i8")
      .that(!getGateScales() && !getHidden(), "no gate scales or hidden type with floats");
}

FailureOr<Shapes> QuantizedLstmOp::inferShapes() {
  Checker check(*this);
  if (failed(check.rank("an input", getInput(), 2).rank("a cell state", getCellState(), 2)))
    return failure();
  int64_t cells = widthOf(getCellState());
  Shape state{shapeOf(getInput())[0], cells};
  check.shape("states", {getOutputState(), getCellState()}, state)
      .shape("weights", {getWeights()}, {4 * cells, widthOf(getInput()) + cells})
      .shape("a bias", {getBias()}, 4 * cells);
  if (failed(check))
    return failure();
  return Shapes{state, state};
}

LogicalResult QuantizedLstmOp::verify() {
  auto isUInt8 = [](Value v) { return isQuantized(v) && storageOf(v).isUnsignedInteger(8); };
  auto isUnit = [&](Value v) { return isUInt8(v) && scaleOf(v) == 0x1p-7 && zeroOf(v) == 128; };
  return Checker(*this)
      .each({getInput(), getOutputState()}, isUnit,
            "an input and output state in u8, with scale 1/128 and zero point 128")
      .that(isSymmetric16(getCellState()) && scaleOf(getCellState()) == 0x1p-11,
            "a cell state in i16, with scale 2^-11 and zero point 0")
      .that(isUInt8(getWeights()) && isQuantized(getBias(), 32),
            "weights quantised in u8 and a bias quantised in i32");
}

FailureOr<Shapes> RnnOp::inferShapes() {
  Checker check(*this);
  check.sequence(getInput(), getAuxiliary())
      .that(!getAuxiliary() == !getAuxiliaryWeights(),
            "auxiliary weights exactly if it has an auxiliary input")
      .rank("a state", getState(), 2);
  if (failed(check))
    return failure();
  Extent batch = shapeOf(getInput()).end()[-2];
  int64_t units = widthOf(getState());
  check.shape("a state", {getState()}, {batch, units})
      .shape("weights", {getWeights()}, {units, widthOf(getInput())})
      .shape("auxiliary weights", {getAuxiliaryWeights()}, {units, widthOf(getAuxiliary())})
      .shape("recurrent weights", {getRecurrent()}, {units, units})
      .shape("a bias", {getBias()}, units);
  if (failed(check))
    return failure();
  return Shapes{joined(shapeOf(getInput()).drop_back(), units), {batch, units}};
}

LogicalResult RnnOp::verify() {
  return checkFloats(*this, {getInput(), getBias(), getAuxiliary()},
                     {getWeights(), getRecurrent(), getAuxiliaryWeights()});
}

FailureOr<Shapes> SvdfOp::inferShapes() {
  Checker check(*this);
  if (failed(check.rank("an input", getInput(), 2).rank("time weights", getTimes(), 2)))
    return failure();
  Extent batch = shapeOf(getInput())[0];
  int64_t filters = shapeOf(getTimes())[0];
  int64_t memory = widthOf(getTimes()), rank = getRankAttr().getInt();
  check.that(filters % rank == 0 && memory > 0, "a memory, and a rank that divides its filters")
      .shape("feature weights", {getFeatures()}, {filters, widthOf(getInput())})
      .shape("a state", {getState()}, {batch, filters, memory})
      .shape("a bias", {getBias()}, filters / rank);
  if (failed(check))
    return failure();
  return Shapes{{batch, filters / rank}, {batch, filters, memory}};
}

LogicalResult SvdfOp::verify() {
  if (isFloat(getInput()))
    return checkFloats(*this, {getBias()}, {getFeatures(), getTimes()});
  return Checker(*this)
      .each({getInput(), getOutput()}, isInt8, "an input and output quantised in i8")
      .each({getFeatures()}, isHybridWeights, "feature weights quantised in i8 with zero point 0")
      .each({getState(), getTimes()}, isSymmetric16,
            "a state and time weights quantised in i16 with zero point 0")
      .each({getBias()}, isInt32, "a bias of i32")
      .that(getActivation() == Activation::None, "no activation with integers");
}

} // namespace ingot
