// A model's inputs, outputs and state, as its caller sees them.
#pragma once

#include "dialect/prim/Access.h"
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
  /// For state: where it starts in the state as the model declares it and a session saves it, and
  /// where as the code keeps it. Then what it starts as, if not zeros.
  int64_t offset = 0, keptOffset = 0;
  ElementsAttr initial;
  /// For a cache, whose type has all its rows: see signature::length.
  StringRef length;

  /// See signature::history.
  struct History {
    prim::Layout rows;
    Extent added;
    ElementsAttr initial;
  };
  std::optional<History> history;

  RankedTensorType declaredType() const { return tensorType(shapeOf(type), element); }
  ShapeRef shape() const { return shapeOf(type); }
  Extent bytes() const { return product(shape()) * byteWidth(type.getElementType()); }
  int64_t keptBytes() const;
};

struct Interface {
  /// Reads the attributes of dialect/support/Signature.h from a function that passes
  /// verifyInterface.
  explicit Interface(func::FuncOp function);

  /// If there are caches, it leaves them out, and has the other tensors side by side.
  std::vector<char> initialState() const;
  /// Likewise as the code keeps it. A ring has only what comes up to the end of its history.
  std::vector<char> keptInitialState() const;
  bool hasCaches() const;
  bool hasHistories() const;
  /// Whether it takes a signal in blocks of any length, whose results must not depend on those.
  bool isStream() const;

  SmallVector<Port, 0> inputs, outputs, state;
  /// As the code keeps it.
  int64_t stateBytes = 0;
};

/// Checks that a function on storage types follows dialect/support/Signature.h.
LogicalResult verifyInterface(func::FuncOp function);

} // namespace ingot
