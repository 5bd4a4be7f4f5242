#include "codegen/gpu/Schedule.h"

#include "codegen/generate/Program.h"
#include "codegen/gpu/PackedDot.h"

#include "llvm/Support/FormatVariadic.h"

namespace ingot::gpu {
namespace {

DirectSchedule chooseDirect(const Problem &problem, const Scope &scope, bool usesDot = false) {
  constexpr int64_t shortDepth = 32, leastRuns = 2;
  const GpuProfile &gpu = scope.gpu;
  int64_t items = scope.isOneGroup ? gpu.groupSize : gpu.residentItems / 2 * gpu.units;
  int64_t outputs = std::max<int64_t>(product(problem.shape).typical(), 1),
          last = problem.rank() - 1;
  int64_t packing = usesDot ? wordBytes : 1;
  int64_t depth = problem.factors.empty() ? 1 : product(problem.depth).typical() / packing;
  DirectSchedule schedule{.usesDot = usesDot};
  if (!problem.factors.empty()) {
    const prim::Layout &wide = problem.factors.back().layout;
    schedule.splitsAreAdjacent =
        !usesDot && wide.offset.strides.back() == 1 && wide.stride(last) != 1;
    bool isDense = llvm::any_of(problem.factors, [](const Tensor &factor) {
      return factor.layout.offset.strides.back() == 1;
    });
    if (isDense && problem.depth.back() / packing % gpu.vectorWidth == 0)
      schedule.run = gpu.vectorWidth;
  }
  // A wider tile reads less for each result, but leaves fewer items to hide latency.
  int64_t mostSplits =
      depth < shortDepth ? 1 : std::min(gpu.groupSize, depth / schedule.run / leastRuns);
  auto leavesEnough = [&](int64_t tile) { return outputs / tile * mostSplits * 2 >= items; };
  if (problem.shape[last] % gpu.vectorWidth == 0 && !schedule.splitsAreAdjacent &&
      leavesEnough(scope.isOneGroup ? 2 * gpu.vectorWidth : gpu.vectorWidth))
    schedule.columns = gpu.vectorWidth;
  if (isMatrixProduct(problem) && last > 0 && !problem.factors[1].layout.variesAlong(last - 1))
    for (int64_t rows : {2, 4})
      if (problem.shape[last - 1].typical() >= 2 * rows &&
          leavesEnough(rows * schedule.columns * 8))
        schedule.rows = rows;

  int64_t tiles = outputs / (schedule.rows * schedule.columns);
  // Neighbouring items should read whole sectors of memory between them.
  if (!schedule.splitsAreAdjacent && !problem.factors.empty()) {
    int64_t bytes = schedule.columns * byteWidth(elementOf(problem.factors.back().buffer));
    int64_t neighbours = std::min<int64_t>(8, llvm::bit_ceil<uint64_t>(tiles));
    mostSplits =
        std::min(mostSplits, gpu.groupSize / std::min(neighbours, gpu.sectorBytes / bytes));
  }
  while (schedule.splits * 2 <= mostSplits && tiles * schedule.splits * 2 <= items)
    schedule.splits *= 2;
  schedule.isUnrolled = scope.keepsWeights && tiles * schedule.splits <= gpu.groupSize &&
                        outputs * depth <= gpu.registers * 3 / 2 * gpu.groupSize;
  return schedule;
}

ProductSizes sizesOf(const Problem &problem) {
  ProductSizes sizes{1, 1, problem.shape.back().typical(), product(problem.depth).typical()};
  for (int64_t axis = 0; axis < problem.rank() - 1; ++axis)
    (problem.factors[1].layout.variesAlong(axis) ? sizes.batches : sizes.rows) *=
        problem.shape[axis].typical();
  return sizes;
}

/// The cycles that the busiest compute unit takes. The weights are a least-squares fit to layers of
/// convolutional networks and encoders on an H100.
double cycles(const ProductSizes &sizes, const TiledSchedule &s, const Scope &scope) {
  const GpuProfile &gpu = scope.gpu;
  int64_t groups = sizes.batches * ceilDiv(sizes.rows, s.rows) * ceilDiv(sizes.columns, s.columns);
  int64_t turns = ceilDiv(groups, scope.units()), itemTile = s.itemRows * s.itemColumns;
  int64_t slices = roundUp(ceilDiv(sizes.depth, s.sliceDepth), s.buffers);
  // The work-groups that fit a unit's registers together wait for memory together.
  int64_t crowding = itemTile <= 16 ? 1 : std::max<int64_t>(itemTile / 32, 2);
  int64_t resident = gpu.residentItems / gpu.groupSize / crowding;
  int64_t waits = scope.isOneGroup ? turns : ceilDiv(turns, resident);
  double multiply = s.rows * s.columns * s.sliceDepth / gpu.lanes *
                    (1.18 + 0.087 * (s.itemRows + s.itemColumns) / itemTile);
  double fetch = 0.091 * (s.rows + s.columns) * s.sliceDepth;
  // Where the arithmetic outlasts the wait, two buffers beat one of twice the depth.
  double wait = (s.buffers > 1 && multiply > gpu.latency ? 0.11 : 0.22) * gpu.latency;
  return turns * (slices * (multiply + fetch) + 17.3 * itemTile) + wait * waits * slices;
}

/// The best few, in order.
SmallVector<TiledSchedule> tiledSchedules(const ProductSizes &sizes, const Scope &scope) {
  constexpr size_t mostOffered = 8;
  SmallVector<TiledSchedule> best(TiledSchedule().isValid(scope.gpu) ? 1 : 0);
  auto isFaster = [&](const TiledSchedule &a, const TiledSchedule &b) {
    return cycles(sizes, a, scope) < cycles(sizes, b, scope);
  };
  for (auto [itemRows, itemColumns] : {std::pair(4, 4), {8, 4}, {8, 8}, {16, 8}})
    for (int64_t rows : {16, 32, 64, 128, 256})
      for (int64_t columns : {16, 32, 64, 128})
        for (int64_t sliceDepth : {8, 16, 32, 64, 128, 256})
          for (int64_t buffers : {1, 2}) {
            TiledSchedule trial{rows, columns, itemRows, itemColumns, sliceDepth, buffers};
            // A tile that leaves room for no second work-group pays only with deep slices.
            int64_t registers = (rows > 128 && sliceDepth >= 32 ? 2 : 4) * itemRows * itemColumns;
            if (trial.isValid(scope.gpu) && trial != TiledSchedule() &&
                registers <= scope.gpu.registers)
              best.insert(llvm::upper_bound(best, trial, isFaster), trial);
            best.truncate(std::min(best.size(), mostOffered));
          }
  return best;
}

std::optional<TiledSchedule> validTiles(ArrayRef<int64_t> n, const GpuProfile &gpu) {
  if (n.size() != sizeof(TiledSchedule) / sizeof(int64_t))
    return std::nullopt;
  TiledSchedule tiles{n[0], n[1], n[2], n[3], n[4], n[5]};
  return tiles.isValid(gpu) ? std::optional(tiles) : std::nullopt;
}

std::optional<TiledSchedule> givenTiles(Operation *op, const GpuProfile &gpu) {
  auto numbers = op->getAttrOfType<DenseI64ArrayAttr>(program::tiles);
  return numbers ? validTiles(numbers, gpu) : std::nullopt;
}

} // namespace

bool isMatrixProduct(const Problem &problem) {
  return problem.factors.size() == 2 &&
         !problem.factors[0].layout.variesAlong(problem.rank() - 1) &&
         !problem.accumulatorType().isInteger(64);
}

bool TiledSchedule::isValid(const GpuProfile &gpu) const {
  std::array sizes{rows, columns, itemRows, itemColumns, sliceDepth, buffers};
  auto isSize = [&](int64_t n) { return n > 0 && n <= gpu.groupSize && llvm::isPowerOf2_64(n); };
  return llvm::all_of(sizes, isSize) &&
         std::min({itemRows, itemColumns, sliceDepth}) >= gpu.vectorWidth && buffers <= 2 &&
         rows >= 2 * itemRows && columns >= itemColumns && splits(gpu) >= 1 &&
         splits(gpu) <= sliceDepth && localBytes() <= gpu.localBytes;
}

std::string TiledSchedule::text() const {
  return llvm::formatv("tile={0}x{1} item={2}x{3} slice={4} buffers={5}", rows, columns, itemRows,
                       itemColumns, sliceDepth, buffers);
}

LogicalResult verifyTiles(Operation *op, const GpuProfile &gpu) {
  if (!op->hasAttr(program::tiles) || givenTiles(op, gpu))
    return success();
  return op->emitOpError("needs six powers of two in ")
         << program::tiles << " that suit a work-group of " << gpu.groupSize << " items and "
         << gpu.localBytes << " bytes";
}

bool ProductSizes::isGemm(const Scope &scope) const {
  constexpr int64_t leastRows = 8, leastColumns = 16, leastDepth = 16;
  int64_t leastTerms = scope.isOneGroup ? scope.gpu.launchWork / 4 : 2 * scope.gpu.launchWork;
  return rows >= leastRows && columns >= leastColumns && depth >= leastDepth &&
         batches * rows * columns * depth >= leastTerms;
}

Schedule chooseSchedule(const Problem &problem, const Scope &scope, Tuning &tuning) {
  if (!isMatrixProduct(problem))
    return chooseDirect(problem, scope);
  if (std::optional<TiledSchedule> given = givenTiles(problem.op, scope.gpu))
    return *given;
  ProductSizes sizes = sizesOf(problem);
  if (!sizes.isGemm(scope))
    return chooseDirect(problem, scope);
  if (std::optional<MmaSchedule> mma = chooseMma(problem, sizes, scope, tuning))
    return *mma;
  bool usesDot = suitsDot(problem, scope.gpu);
  if (!scope.gpu.stagesOperands)
    return chooseDirect(problem, scope, usesDot);
  if (usesDot)
    sizes.depth /= wordBytes;
  std::string text = llvm::formatv(
      "product {0} batches={1} rows={2} columns={3} steps={4} units={5}", problem.accumulatorType(),
      sizes.batches, sizes.rows, sizes.columns, sizes.depth, scope.units());
  return tuning.choose<TiledSchedule>(
      problem.op->getLoc(), text, tiledSchedules(sizes, scope),
      [&](ArrayRef<int64_t> numbers) { return validTiles(numbers, scope.gpu); });
}

} // namespace ingot::gpu
