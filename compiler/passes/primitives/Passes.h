// Passes on graphs of primitives that serve every target.
#pragma once

#include "dialect/support/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Evaluates the primitives in `function` whose operands are all constant, and erases dead ones.
void foldConstants(Operation *function);

/// Makes a causal model of a whole signal take it a block at a time. Time is the inputs' one open
/// dimension. Fails, and names the operator, if the model looks ahead.
LogicalResult streamModel(func::FuncOp model);

/// Marks each state that drops its oldest rows for new ones as a history: see signature::history.
void keepHistories(func::FuncOp model);

/// Where one kernel is better than several: if a head may have so many scores, or if it reads a
/// cache, whose keys it then need not copy.
struct AttentionPolicy {
  int64_t leastScores;
  bool takesCaches;
  /// Without a cache, the widest keys and values.
  int64_t mostWidth;
};
void fuseAttention(func::FuncOp model, AttentionPolicy policy);

struct NarrowingPolicy {
  /// A model with no more constants than this stays as it is.
  int64_t cacheBytes;
  /// Whether a load of f16 costs little.
  bool readsHalves;
  /// Whether products with many rows are narrowed too.
  bool ignoresRows;
};
/// Stores in 16 bits the f32 weights that lose nothing by it.
void narrowWeights(func::FuncOp model, NarrowingPolicy policy);

/// Takes long float sums in blocks, which keeps their precision.
void splitSums(func::FuncOp model);

/// Makes zero the subnormal floats that would slow every run: negligible weights, and state that
/// has decayed.
void flushSubnormals(func::FuncOp model);

/// Fuses elementwise maps into the computations beside them.
void fuseMaps(func::FuncOp model);

/// Requantises products in floats where that is exact. For targets with a fused multiply-add.
void rescaleInFloats(func::FuncOp model);

/// Store as f16 the float weights of products, and the tensors between kernels.
void halveWeights(func::FuncOp model);
void halveActivations(func::FuncOp model);

/// Lets computations that differ only in their bodies' constants have one kernel.
void shareBodies(func::FuncOp model);

/// Rewrites exp, tanh and round in bodies as plain arithmetic, alike for every target.
void expandMath(func::FuncOp model);

} // namespace ingot
