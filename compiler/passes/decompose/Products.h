// The contraction and the epilogue that convolutions and matrix products share.
#pragma once

#include "compiler/passes/decompose/Decomposer.h"

namespace ingot {

/// What follows the products of an op whose first operands are its input and weights.
struct Epilogue {
  Operation *op;
  /// The results' last axes, which hold the output channels.
  Shape channels;
  Rounding rounding;
  Value bias = {};
  Activation activation = Activation::None;
  /// For a hybrid convolution: the scale to which each image has been quantised.
  Value imageScales = {};
};

template <typename Op>
Epilogue epilogueOf(Op op, ShapeRef channels, Value imageScales = {}) {
  return {op, Shape(channels), op.getRounding(), op.getBias(), op.getActivation(), imageScales};
}

Value contract(Decomposer &b, prim::Product sources, const Epilogue &epilogue);

} // namespace ingot
