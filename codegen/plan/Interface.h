// A model's inputs, outputs and state, as its caller sees them.
#pragma once

#include "dialect/support/Storage.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Buffers within the weights, the state and the arena start at multiples of this.
constexpr int64_t bufferAlignment = 64;

struct Port {
  StringRef name;
  RankedTensorType type;
  /// What the caller sees: `type`'s element, or i1, ui16, ui32, ui64, bf16 or f64 with its bits.
  Type element;
  /// 0 if the tensor is not quantised.
  double scale = 0;
  int64_t zeroPoint = 0;
  /// For state: where it starts, and what it starts as if not zeros.
  int64_t offset = 0;
  ElementsAttr initial;
  /// For a cache, whose type has all its rows: see signature::length.
  StringRef length;

  RankedTensorType declaredType() const { return tensorType(shapeOf(type), element); }
  ShapeRef shape() const { return shapeOf(type); }
  Extent bytes() const { return product(shape()) * byteWidth(type.getElementType()); }
};

struct Interface {
  /// Reads the attributes of dialect/support/Signature.h from a function that passes
  /// verifyInterface.
  explicit Interface(func::FuncOp function);

  /// If there are caches, it leaves them out, and has the other tensors side by side.
  std::vector<char> initialState() const;
  bool hasCaches() const;

  SmallVector<Port, 0> inputs, outputs, state;
  int64_t stateBytes = 0;
};

/// Checks that a function on storage types follows dialect/support/Signature.h.
LogicalResult verifyInterface(func::FuncOp function);

} // namespace ingot
