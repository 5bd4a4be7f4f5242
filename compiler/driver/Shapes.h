// One model in several shapes, as --dim asks for with more than one extent.
#pragma once

#include "dialect/support/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

struct ShapeChoice {
  /// An extent for each dimension.
  std::vector<std::pair<std::string, int64_t>> dims;
  /// Those that differ from choice to choice, as in "batch=1, seq=16".
  std::string label;
};

/// Every combination, the last dimension varying fastest. There is always at least one.
std::vector<ShapeChoice> chooseShapes(ArrayRef<std::pair<std::string, Shape>> dims);

/// Labels a model of primitives, and checks that it can share a session with the `first` choice's.
LogicalResult markShapes(ModuleOp model, const ShapeChoice &choice, ModuleOp first);

/// Labels an entry, and gives it the state of the one before it too, if there is one. So each has
/// the start of the last one's state.
LogicalResult markEntry(ModuleOp model, StringRef name, ModuleOp previous);

/// Gives a labelled module the weights of one in kernel IR.
void copyWeights(ModuleOp from, ModuleOp to);

} // namespace ingot
