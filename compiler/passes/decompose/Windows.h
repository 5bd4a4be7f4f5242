// The views that convolutions and pools read an image through.
#pragma once

#include "compiler/passes/decompose/Decomposer.h"

namespace ingot {

/// The windows of an op whose result is `[batch, places..., channels]`.
class Windows {
public:
  /// `images` is the op's stored input, or stands for it.
  template <typename Op>
  Windows(Decomposer &b, Op op, Value images, ArrayRef<int64_t> dilations, double fill)
      : b(b), places(shapeOf(op).drop_back()), strides(op.getStrides()), dilations(dilations) {
    Shape before(rankOf(images), 0), after = before;
    for (size_t i : llvm::seq(strides.size())) {
      before[1 + i] = op.getPadding()[2 * i];
      after[1 + i] = op.getPadding()[2 * i + 1];
    }
    padded = b.pad(images, before, after, scalarAttr(elementOf(images), fill));
  }

  /// A view of shape `[batch, places..., inner...]`. Its axes from `tap` on run over a window, and
  /// `channel` says which channel is read.
  Value view(ShapeRef inner, int64_t tap, AffineExpr channel) const {
    SmallVector<AffineExpr> indices{b.axis(0)};
    for (int64_t i : llvm::seq(std::ssize(strides)))
      indices.push_back(b.axis(1 + i) * strides[i] + b.axis(tap + i) * dilations[i]);
    indices.push_back(channel);
    return b.view(padded, joined(places, inner), indices);
  }

private:
  Decomposer &b;
  Shape places, strides, dilations;
  Value padded;
};

} // namespace ingot
