// A factor on its way to a GPU's matrix units: through local memory, into a warp's fragments.
#pragma once

#include "codegen/gpu/Generators.h"

namespace ingot::gpu {

/// A warp multiplies fragments of this many rows or columns, and this many bytes of the depth.
constexpr int64_t warpSize = 32, fragmentSide = 16, fragmentBytes = 32;
/// Each item holds this many of a fragment's sums.
constexpr int64_t fragmentSums = 8;

/// Where an item's sum is in a fragment: its row and its column.
std::array<Index, 2> placeOfSum(KernelBuilder &builder, const Index &lane, int64_t sum);

/// Whether a factor whose last axes are `depth` can be copied as it lies, in aligned chunks.
bool copiesChunks(const Tensor &factor, ShapeRef depth, bool isRhs, int64_t zero);

/// A slice of a factor in local memory. Floats become halves there.
class SharedSlice {
public:
  /// The side is the rows of a left factor, or the columns of a right one.
  struct Source {
    Tensor factor;
    bool isRhs;
    Extent side;
    Shape depth;
    /// The point of the axes before the depth, for a place along the side.
    std::function<Point(const Index &)> pointAt;
    int64_t zero = 0;
  };

  /// `side` and `depth` count the slice's elements.
  SharedSlice(KernelBuilder &builder, const GpuProfile &gpu, Value scratch, Source source,
              int64_t side, int64_t depth);

  int64_t bytes() const { return rows * pitch; }
  /// "f16", "s8" or "u8".
  StringRef type() const;

  /// Starts to fill the slice at byte `base`. Past the factor's side it repeats the last place, and
  /// past its depth it has the zero point.
  void fetch(const Index &base, const Index &firstPlace, const Index &firstDepth);
  /// From `place` along the side, and from the start of fragment `k` along the depth.
  Expr fragment(const Index &base, const Index &place, const Index &k);

private:
  Point depthAt(const Index &first, const Index &k);
  Exprs gather(const Index &firstPlace, const Index &place, const Index &firstDepth,
               const Index &k);

  KernelBuilder &builder;
  const GpuProfile &gpu;
  Value scratch;
  Source source;
  Type element;
  /// Whether the rows in local memory lie along the side, and not along the depth.
  bool isTransposed;
  int64_t sliceDepth, chunk, rows, pitch;
};

/// Stores a run of elements, of at most 16 aligned bytes, in a matrix at byte `base`.
void storeSwizzled(KernelBuilder &builder, Value scratch, const Index &base, const Index &row,
                   const Index &column, int64_t pitch, Type element, ArrayRef<Expr> run);

/// Adds the product of each left fragment with each right one. `sums` are in that order.
void multiplyFragments(KernelBuilder &builder, Value scratch, StringRef types, ArrayRef<Expr> lhs,
                       ArrayRef<Expr> rhs, MutableArrayRef<Expr> sums);

/// Waits until all but the last `pending` fetches that were committed are there for every item.
void awaitSlices(KernelBuilder &builder, int64_t pending);

} // namespace ingot::gpu
