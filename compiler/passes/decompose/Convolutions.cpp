#include "compiler/passes/decompose/Matrix.h"
#include "compiler/passes/decompose/Phases.h"
#include "compiler/passes/decompose/Products.h"
#include "compiler/passes/decompose/Windows.h"

namespace ingot {
namespace {

/// What a convolution multiplies. A hybrid one has a scale for each image.
struct Images {
  Value values, scales;
};

template <typename Op>
Images imagesOf(Decomposer &b, Op op) {
  Value input = b.stored(op.getInput());
  if (!isFloat(input) || isFloat(op.getWeights()))
    return {input, {}};
  ShapeRef shape = shapeOf(input);
  Value rows = b.reshape(input, {shape.front(), product(shape.drop_front())});
  auto [values, scales, zero] = quantizeRows(b, rows, op.getInputQuantization());
  // Padding cannot take a zero point that is found at run time.
  if (zero)
    values = b.map({values, zero}, b.getI16Type(), [](auto v) { return v[0] - v[1]; });
  return {b.reshape(values, shape), scales};
}

/// `[batch, places..., (groups,) outputs | taps..., channels]`.
template <typename Op>
Value decomposeConvolution(Decomposer &b, Op op) {
  ShapeRef weights = shapeOf(op.getWeights());
  int64_t last = rankOf(op) - 1, groups = shapeOf(op.getInput()).back() / weights.back();
  Shape channels = groups == 1 ? Shape{weights[0]} : Shape{groups, weights[0] / groups};
  Shape inner = joined(channels, weights.drop_front());
  int64_t tap = last + std::ssize(channels);
  AffineExpr channel =
      b.axis(last) * (groups == 1 ? 0 : int64_t(weights.back())) + b.axis(tap + last - 1);
  Images images = imagesOf(b, op);
  Value lhs = Windows(b, op, images.values, op.getDilations(), zeroOf(op.getInput()))
                  .view(inner, tap, channel);
  Value rhs = b.reshape(b.stored(op.getWeights()), inner);
  return b.reshape(contract(b, {lhs, rhs, last}, epilogueOf(op, channels, images.scales)),
                   shapeOf(op));
}

/// `[batch, rows, columns, channels, (multiplier) | height, width]`.
Value decomposeDepthwise(Decomposer &b, DepthwiseConv2DOp op) {
  ShapeRef weights = shapeOf(op.getWeights());
  int64_t inputs = shapeOf(op.getInput())[3], multiplier = weights[3] / inputs;
  Shape channels = multiplier == 1 ? Shape{inputs} : Shape{inputs, multiplier};
  Shape inner = joined(channels, weights.slice(1, 2));
  Images images = imagesOf(b, op);
  Value lhs = Windows(b, op, images.values, op.getDilations(), zeroOf(op.getInput()))
                  .view(inner, 3 + std::ssize(channels), b.axis(3));
  Value rhs = b.reshape(b.transpose(b.stored(op.getWeights()), {0, 3, 1, 2}), inner);
  return b.reshape(contract(b, {lhs, rhs, 2}, epilogueOf(op, channels, images.scales)),
                   shapeOf(op));
}

/// Each kind of phase is `[batch, q, q, phase, phase, outputs | tap, tap, channels]`, with the taps
/// in reverse.
Value decomposeTransposed(Decomposer &b, TransposeConv2DOp op) {
  ShapeRef input = shapeOf(op.getInput()), weights = shapeOf(op.getWeights());
  ArrayRef<int64_t> strides = op.getStrides(), offsets = op.getOffsets();
  Shape places, before(4, 0), after(4, 0);
  for (size_t i : {0, 1}) {
    places.push_back(ceilDiv(offsets[i] + op.getSize()[i], strides[i]));
    before[1 + i] = ceilDiv(weights[1 + i], strides[i]) - 1;
    after[1 + i] = greater(places[i] - input[1 + i], 0);
  }
  Images images = imagesOf(b, op);
  Value padded = b.pad(images.values, before, after,
                       scalarAttr(elementOf(images.values), zeroOf(op.getInput())));
  auto convolve = [&](std::array<Phases, 2> phases) {
    Shape inner{phases[0].count, phases[1].count, weights[0],
                phases[0].taps,  phases[1].taps,  weights[3]};
    auto place = [&](int64_t i) {
      return b.axis(1 + i) + b.axis(6 + i) + (before[1 + i] - phases[i].reach());
    };
    auto tap = [&](int64_t i) {
      return b.axis(i) + (phases[i].taps - 1 - b.axis(3 + i)) * strides[i] + phases[i].firstTap;
    };
    Value lhs = b.view(padded, joined({input[0], places[0], places[1]}, inner),
                       {b.axis(0), place(0), place(1), b.axis(8)});
    Value rhs = b.view(b.stored(op.getWeights()), inner, {b.axis(2), tap(0), tap(1), b.axis(5)});
    Value sums = contract(b, {lhs, b.copy(rhs, elementOf(rhs)), 3},
                          epilogueOf(op, weights[0], images.scales));
    return b.transpose(sums, {0, 1, 3, 2, 4, 5});
  };
  Values rows;
  for (Phases down : phasesOf(weights[1], strides[0])) {
    Values columns;
    for (Phases across : phasesOf(weights[2], strides[1]))
      columns.push_back(convolve({down, across}));
    rows.push_back(b.concat(columns, 4));
  }
  Value result = b.reshape(b.concat(rows, 2),
                           {input[0], places[0] * strides[0], places[1] * strides[1], weights[0]});
  return b.view(result, shapeOf(op),
                {b.axis(0), b.axis(1) + offsets[0], b.axis(2) + offsets[1], b.axis(3)});
}

} // namespace

void addConvolutions(Decompositions &table) {
  table.add(decomposeConvolution<Conv2DOp>);
  table.add(decomposeConvolution<Conv3DOp>);
  table.add(decomposeDepthwise);
  table.add(decomposeTransposed);
}

} // namespace ingot
