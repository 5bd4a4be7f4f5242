// One factor of a tiled GEMM, on its way from global memory through local memory to the items.
#pragma once

#include "codegen/gpu/Generators.h"
#include "codegen/gpu/PackedDot.h"

namespace ingot::gpu {

/// A factor's side of the tile is the rows of the first factor, or the columns of the second. In
/// local memory a slice has the depth outermost.
class StagedOperand {
public:
  struct Source {
    const Tensor &factor;
    ShapeRef depth;
    /// The side's extent in the problem, in the work-group's tile and in an item's.
    Extent total;
    int64_t extent, itemExtent;
    /// The point of the results for a place along the side.
    std::function<Point(const Index &)> pointAt;
    /// Whether neighbours along the side are neighbours in memory.
    bool isDenseAlongSide;
    /// Single elements lose their zero point as they are staged, and words keep it.
    int64_t zero;
    std::optional<WordForm> words;
  };

  /// `first` is where the tile starts along the side.
  StagedOperand(KernelBuilder &builder, const GpuProfile &gpu, const TiledSchedule &schedule,
                Source source, Index first, Value scratch, int64_t firstByte);

  int64_t localBytes() const;
  /// An item's places come in runs, this far apart, so that neighbours read neighbouring runs.
  int64_t span() const { return source.extent / source.itemExtent * gpu.vectorWidth; }

  /// Reads this item's part of a slice from global memory.
  Exprs fetch(const Index &slice);
  /// Takes that part off the front of `fetched`, and writes it to local memory.
  void stage(const Index &slice, int64_t buffer, ArrayRef<Expr> &fetched);
  /// Reads an item's elements, from `place` on, at depth `start + k` of a staged slice.
  Exprs read(int64_t buffer, const Index &start, int64_t k, const Index &place);

private:
  int64_t fetchWidth() const;
  Tensor stagedFrom(const Index &start, int64_t k, const Index &place);
  void forEachRun(function_ref<void(Index, Index, Condition)> visit);
  Point depthAt(const Index &slice, const Index &k, int64_t length);

  KernelBuilder &builder;
  const GpuProfile &gpu;
  const TiledSchedule &schedule;
  Source source;
  Index first;
  Value scratch;
  int64_t firstByte;
  Type element;
};

} // namespace ingot::gpu
