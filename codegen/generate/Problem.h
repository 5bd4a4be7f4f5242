// One launch as a generator sees it.
#pragma once

#include "codegen/generate/KernelBuilder.h"
#include "dialect/prim/PrimOps.h"

namespace ingot {

/// For each point of `shape`: reduce the factors over `depth`, run the body, store its results.
/// Generators are free to merge and reorder axes, which changes every tensor alike.
struct Problem {
  /// Null for a copy, an attention, a scatter, a sort or an iota.
  prim::Computation op;
  Shape shape, depth;
  /// None for a map, one for a reduction, two for a product. Their axes are `shape`, then `depth`,
  /// but for packed weights.
  SmallVector<Tensor, 0> factors;
  std::optional<Tensor> init;
  SmallVector<Tensor, 0> extras, outputs;
  SmallVector<unsigned> resultOfOutput;
  /// For an attention and a packed product in blocks, which have generators of their own: their
  /// operands before the extras.
  SmallVector<Tensor, 0> sources;
  prim::AttentionOp attention;
  /// For a gather, which is otherwise a map. The source has one more axis.
  struct Picked {
    Tensor source, index;
  };
  std::optional<Picked> picked;
  /// For a scatter, whose index and updates are the extras.
  prim::ScatterOp scatter;
  /// For both: where to report a bad index.
  Value status;
  /// For a sort, whose keys are the one extra.
  bool sorts = false;
  /// For an iota, which is otherwise a copy of nothing.
  bool counts = false;
  /// As `plan::Launch` has it. Then no axes may be reordered.
  bool isOrdered = false;
  /// The model's weights are too many for any cache, so each run reads them from memory.
  bool streamsWeights = false;
  /// As `Interface` has it. Then a sum's order may not depend on its row.
  bool isStream = false;
  /// The buffer for each table of a `prim.lookup`.
  DenseMap<Attribute, Value> tables;

  int64_t rank() const { return std::ssize(shape); }
  bool isPacked() const { return isa_and_present<prim::PackedContractOp>(op); }

  /// Merges what axes it can among the first `count` of `shape`, leaving at least one there.
  void mergeAxes(int64_t count);
  /// Merges what axes of `depth` it can, leaving at least one.
  void mergeDepth();
  /// Drops the axes of extent 1 from `shape`, leaving at least one.
  void dropUnitAxes();
  /// Axis i of `shape` becomes what axis `order[i]` was.
  void reorderAxes(ArrayRef<int64_t> order);

  /// Moves to the front those axes but the last along which the second factor varies. Returns how
  /// many they are.
  int64_t moveBatchAxesFirst();

  /// Of the first factor of a product, or of the second.
  int64_t zeroPoint(size_t factor) const;
  /// Roughly how many operations the body takes for one element.
  int64_t bodySize() const;

  kernel::Combiner combiner() const;
  Type accumulatorType() const;
  /// What the first factor can be without changing the accumulator.
  TypedAttr neutralElement() const;
  /// The accumulator before the first term.
  Expr start(KernelBuilder &builder, ArrayRef<Index> point, Lanes lanes = {}) const;
  Expr identity(KernelBuilder &builder, int64_t width = 1) const;
  /// An element of each factor; `point` runs over the depth too.
  Exprs loadFactors(KernelBuilder &builder, ArrayRef<Index> point, Lanes lanes = {}) const;
  /// Adds one term, given an element of each factor.
  Expr accumulate(Expr accumulator, ArrayRef<Expr> elements) const;

  /// Runs the body on its arguments, in vectors of `width` lanes. Gives a value for each output.
  Exprs evaluate(KernelBuilder &builder, ArrayRef<Expr> arguments, int64_t width = 1) const;

  /// An attention's scores, from dot products and an element of each extra.
  Expr score(KernelBuilder &builder, Expr dots, ArrayRef<Expr> elements) const;
  /// An attention's result, from a weighted sum of values and the sum of the weights.
  Expr normalize(Expr mixed, Expr total) const;
  /// Runs the body on the run of elements from `point`, and stores the results. There is an
  /// accumulator for each vector of the run, unless this is a map.
  void finish(KernelBuilder &builder, ArrayRef<Index> point, Lanes lanes = {},
              ArrayRef<Expr> accumulators = {}) const;

  /// Computes and stores one element, in plain loops.
  void computeElement(KernelBuilder &builder, const Point &point) const;

  /// Makes a scatter's updates to `count` columns from `first`, in vectors of `width` lanes.
  void scatterColumns(KernelBuilder &builder, const Index &first, int64_t count = 1,
                      int64_t width = 1) const;

  /// Stores an element of an iota.
  void count(KernelBuilder &builder, const Point &point) const;
  /// Computes one row of a sort through a heap. `row` is a point of all axes but the last.
  void sortRow(KernelBuilder &builder, const Point &row) const;
  /// Puts one key of a sort in its place, by counting those that come before it.
  void rankKey(KernelBuilder &builder, const Point &point) const;

private:
  SmallVector<prim::Layout *> layouts();
  void sortHeap(KernelBuilder &builder, const Point &row) const;
  Expr pick(KernelBuilder &builder, const Point &point, Lanes lanes) const;
};

/// What a generator reports of the kernel that it has built.
struct Generated {
  /// The schedule's name, for readers.
  StringRef kind;
  Extent tasks = 1;
  /// On a GPU, the local memory that it needs.
  int64_t localBytes = 0;
  /// Its work-groups' size, if that is not the profile's. It must then have a launch to itself.
  int64_t groupSize = 0;
};

} // namespace ingot
