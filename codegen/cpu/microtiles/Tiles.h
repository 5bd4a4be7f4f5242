// The micro-tile for AMX: two tiles of rows by two of columns. It reads the same panels as the
// vector instruction of its types does, so one packing serves a CPU with tiles and one without.
#pragma once

#include "codegen/cpu/Schedule.h"
#include "codegen/generate/KernelBuilder.h"

namespace ingot::cpu {

/// The most rows of a tile, and the most words in each.
constexpr int64_t tileSide = 16;

/// A tile's rows must be equally far apart, so tiles cover each *line* of rows by itself: the last
/// axis before the columns. Their depth covers each run of groups, but for a few that are left.
struct TileShape {
  TileShape(Extent line, int64_t runGroups);

  Extent inLine, height;
  int64_t depth = tileSide;
};

/// By the cost model.
bool gainsFromTiles(const GemmSize &size, Extent line, Extent runGroups);

class TileMicroKernel {
public:
  /// Sets the tiles up, for sums of this type.
  TileMicroKernel(KernelBuilder &builder, TileShape shape, Type sum);

  void clear(int64_t vectors);
  /// Adds a tile's depth of groups. `rows` are where each of the two tiles starts in `lhs`, whose
  /// `lineAxis` goes on to the next row. `panel` is as in `DepthSlice`.
  void add(const Tensor &lhs, ArrayRef<Point> rows, int64_t lineAxis, const Tensor &rhs,
           const Point &panel, int64_t vectors);
  void store(int64_t vectors);
  /// After `store`: a vector of sums, in a row of the upper or the lower tile.
  Expr sums(const Index &half, const Index &row, int64_t vector);
  void release();

private:
  KernelBuilder &builder;
  TileShape shape;
  Value tiles;
};

} // namespace ingot::cpu
