// How a GPU kernel divides its work, as plain data, and the cost model that chooses it.
#pragma once

#include "codegen/generate/Problem.h"
#include "codegen/target/GpuProfile.h"
#include "codegen/target/Tuning.h"

#include <variant>

namespace ingot::gpu {

/// Where a kernel runs.
struct Scope {
  const GpuProfile &gpu;
  /// One work-group does all the tasks.
  bool isOneGroup = false;
  /// That work-group calls it again and again with the same weights.
  bool keepsWeights = false;

  /// The compute units to keep busy.
  int64_t units() const { return isOneGroup ? 1 : gpu.units; }
};

/// Each item computes a register tile straight from global memory. Suits any problem.
struct DirectSchedule {
  /// One item's tile, along the last two axes. `columns` divides its axis.
  int64_t rows = 1, columns = 1;
  /// Neighbouring positions along the depth that an item reads together.
  int64_t run = 1;
  /// Split-K: the items that share a tile's depth.
  int64_t splits = 1;
  /// Whether those are neighbours, which suits factors that are dense along the depth.
  bool splitsAreAdjacent = false;
  /// The depth is no loop, so that the caller can keep the weights in registers.
  bool isUnrolled = false;
  /// The depth is counted in words of four bytes, for `kernel.dot`.
  bool usesDot = false;
};

/// A work-group computes a tile of a GEMM from slices of both factors, staged in local memory.
/// All sizes are powers of two.
struct TiledSchedule {
  /// A work-group's tile, and an item's register tile (MR x NR).
  int64_t rows = 64, columns = 64, itemRows = 4, itemColumns = 4;
  int64_t sliceDepth = 16;
  /// Double buffering writes one slice while the other is read, which saves a barrier.
  int64_t buffers = 1;

  /// Split-K: where the tile has too few results for all items, this many share each one's depth.
  int64_t splits(const GpuProfile &gpu) const {
    return gpu.groupSize * itemRows * itemColumns / (rows * columns);
  }
  int64_t localBytes() const { return buffers * sliceDepth * (rows + columns) * 4; }
  bool isValid(const GpuProfile &gpu) const;
  /// As a tuning file has it.
  std::string text() const;
  bool operator==(const TiledSchedule &) const = default;
};

/// A work-group computes a tile of a GEMM on the matrix units. All sizes but `stages` are powers of
/// two.
struct MmaSchedule {
  /// A work-group's tile, and a warp's.
  int64_t rows, columns, warpRows, warpColumns;
  /// A slice's depth, and how many slices local memory holds.
  int64_t sliceBytes, stages;
  /// Split-K: the warps that share a tile's depth.
  int64_t splits;

  int64_t groupSize() const;
  /// The results leave in passes of this many rows, this far apart so that banks take turns.
  int64_t passRows(const GpuProfile &gpu) const;
  int64_t resultPitch() const { return columns + 8; }
  int64_t localBytes(const GpuProfile &gpu) const;
  bool isValid(const GpuProfile &gpu) const;
  /// As a tuning file has it.
  std::string text() const;
};

/// Whether the last axis is the columns of a product: only the second factor varies along it.
bool isMatrixProduct(const Problem &problem);

struct ProductSizes {
  int64_t batches, rows, columns, depth;

  /// Whether the factors are used often enough to repay staging or packing them.
  bool isGemm(const Scope &scope) const;
};

/// Whether the types of a product's or an attention's factors do.
bool suitsMatrixUnits(Operation *op, const GpuProfile &gpu);
std::optional<MmaSchedule> chooseMma(const Problem &problem, ProductSizes sizes, const Scope &scope,
                                     Tuning &tuning);

using Schedule = std::variant<DirectSchedule, TiledSchedule, MmaSchedule>;

LogicalResult verifyTiles(Operation *op, const GpuProfile &gpu);

/// `problem`'s axes are merged already.
Schedule chooseSchedule(const Problem &problem, const Scope &scope, Tuning &tuning);

} // namespace ingot::gpu
