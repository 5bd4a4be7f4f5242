#include "codegen/cpu/microtiles/Tiles.h"

#include "dialect/kernel/CpuOps.h"

namespace ingot::cpu {

/// For 16 rows of one vector: a tile takes as long whatever its depth, and a group that is left
/// takes a dot instruction for each row.
static int64_t runCycles(int64_t runGroups, int64_t depth) {
  constexpr int64_t tileCycles = 20, groupCycles = 12;
  return runGroups / depth * tileCycles + runGroups % depth * groupCycles;
}

TileShape::TileShape(Extent line, int64_t runGroups)
    : inLine(ceilDiv(line, tileSide)),
      height(line.isOpen() ? lesser(line, tileSide) : ceilDiv(line, inLine)) {
  for (int64_t trial = tileSide; trial > 0; --trial)
    if (runCycles(runGroups, trial) < runCycles(runGroups, depth))
      depth = trial;
  depth = std::min(depth, runGroups);
}

bool gainsFromTiles(const GemmSize &size, Extent line, Extent runGroups) {
  constexpr int64_t setUpCycles = 500, leastHeight = 4;
  if (runGroups.isOpen() || line.typical() < leastHeight)
    return false;
  TileShape shape(line.typical(), runGroups);
  int64_t tiles = roundUp(ceilDiv(size.rows, line.typical()) * shape.inLine, 2);
  int64_t vectors = size.batches * ceilDiv(size.columns, tileSide);
  // The sums go through memory on their way to the epilogue.
  int64_t cycles =
      tiles * (size.groups / runGroups * runCycles(runGroups, shape.depth) + 2 * tileSide);
  return vectors * cycles + setUpCycles < vectors * size.rows * size.groups / 2;
}

TileMicroKernel::TileMicroKernel(KernelBuilder &builder, TileShape shape, Type sum)
    : builder(builder), shape(shape),
      tiles(kernel::LocalOp::create(builder,
                                    MemRefType::get({8 * tileSide * tileSide}, sum, AffineMap(),
                                                    builder.getI64IntegerAttr(1)))) {
  kernel::TileSetUpOp::create(builder, builder.valueOf(shape.height), shape.depth);
}

void TileMicroKernel::clear(int64_t vectors) {
  for (int64_t tile = 0; tile < 4; tile += 3 - vectors)
    kernel::TileClearOp::create(builder, tiles, tile);
}

void TileMicroKernel::add(const Tensor &lhs, ArrayRef<Point> rows, int64_t lineAxis,
                          const Tensor &rhs, const Point &panel, int64_t vectors) {
  auto load = [&](int64_t tile, const Tensor &from, const Point &point, int64_t axis, Extent count,
                  int64_t words) {
    Extent stride = from.layout.stride(axis) * byteWidth(elementOf(from.buffer));
    kernel::TileLoadOp::create(builder, tiles, from.buffer,
                               builder.valueOf(valueAt(from.layout.offset, point)),
                               builder.valueOf(stride), builder.valueOf(count), words, tile);
  };
  for (int64_t half : {0, 1}) {
    load(4 + half, lhs, rows[half], lineAxis, shape.height, shape.depth);
    for (int64_t vector : llvm::seq(vectors)) {
      if (half == 0)
        load(6 + vector, rhs, advanced(panel, vector * tileSide), rhs.layout.rank() - 2,
             shape.depth, tileSide);
      kernel::TileDotOp::create(builder, tiles, builder.valueOf(shape.height), shape.depth,
                                2 * half + vector);
    }
  }
}

void TileMicroKernel::store(int64_t vectors) {
  for (int64_t tile = 0; tile < 4; tile += 3 - vectors)
    kernel::TileStoreOp::create(builder, tiles, tile);
}

Expr TileMicroKernel::sums(const Index &half, const Index &row, int64_t vector) {
  return builder.load({tiles, prim::Layout::dense({4, 2, tileSide, tileSide})},
                      {half, vector, row, 0}, {3, tileSide, tileSide});
}

void TileMicroKernel::release() { kernel::TileReleaseOp::create(builder); }

} // namespace ingot::cpu
