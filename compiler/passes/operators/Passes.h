// Passes on operators that undo how frameworks spell a network out.
#pragma once

#include "dialect/support/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Moves transposes down the graph until they meet and cancel, so that a network whose
/// convolutions each transpose there and back has the channels last throughout.
LogicalResult sinkTransposes(func::FuncOp model);

/// Folds factors and addends into weights, keeps quantised tensors as integers, and recognises
/// norms, GELUs and softmaxes that are spelled out. Results change by rounding.
LogicalResult simplifyOperators(func::FuncOp model);

/// Between quantised convolutions, removes the channels that are constant or that nothing reads.
/// No result changes.
LogicalResult pruneChannels(func::FuncOp model);

/// Gives fully connected layers the rounding of TFLite Micro, which has no doubles. Refuses the
/// integer LSTM, for which that has other arithmetic.
LogicalResult roundAsMicro(func::FuncOp model);

/// Gives operators on f16 results of f32, which are rounded only where they leave the model or a
/// region, or by a cast.
void widenHalves(func::FuncOp model);

/// Does before a scan, for all iterations at once, what does not depend on the earlier ones: an
/// LSTM's products with its input, for example. What is read or written at a counter becomes a
/// sequence.
LogicalResult hoistOutOfScans(func::FuncOp model);

} // namespace ingot
