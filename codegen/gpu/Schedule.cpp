#include "codegen/gpu/Schedule.h"

#include "codegen/gpu/Words.h"

#include "llvm/Support/FormatVariadic.h"

namespace ingot::gpu {
namespace {

DirectSchedule chooseDirect(const Problem &problem, Scope scope) {
  constexpr int64_t shortDepth = 32, leastSteps = 2, sectorBytes = 32, mostUnrolledTerms = 384;
  int64_t items = scope.units == 1 ? groupSize : 2 * groupSize * scope.units;
  int64_t outputs = product(problem.shape), last = problem.rank() - 1;
  int64_t depth = problem.factors.empty() ? 1 : product(problem.depth);
  DirectSchedule schedule;
  if (!problem.factors.empty()) {
    const prim::Layout &wide = problem.factors.back().layout;
    schedule.splitsAreAdjacent = wide.offset.strides.back() == 1 && wide.stride(last) != 1;
    bool isDense = llvm::any_of(problem.factors, [](const Tensor &factor) {
      return factor.layout.offset.strides.back() == 1;
    });
    schedule.run = isDense && problem.depth.back() % widestRun == 0 ? widestRun : 1;
  }
  // A wider tile reads less for each result, but leaves fewer items to hide latency.
  int64_t mostSplits =
      depth < shortDepth ? 1 : std::min(groupSize, depth / schedule.run / leastSteps);
  auto leavesEnough = [&](int64_t tile) { return outputs / tile * mostSplits * 2 >= items; };
  if (problem.shape[last] % widestRun == 0 && !schedule.splitsAreAdjacent &&
      leavesEnough(scope.units == 1 ? 2 * widestRun : widestRun))
    schedule.columns = widestRun;
  if (isMatrixProduct(problem) && last > 0 && !problem.factors[1].layout.variesAlong(last - 1))
    for (int64_t rows : {2, 4})
      if (problem.shape[last - 1] >= 2 * rows && leavesEnough(rows * schedule.columns * 8))
        schedule.rows = rows;

  int64_t tiles = outputs / (schedule.rows * schedule.columns);
  // Neighbouring items should read whole sectors of memory between them.
  if (!schedule.splitsAreAdjacent && !problem.factors.empty()) {
    int64_t bytes = schedule.columns * byteWidth(elementOf(problem.factors.back().buffer));
    int64_t neighbours = std::min<int64_t>(8, llvm::bit_ceil<uint64_t>(tiles));
    mostSplits = std::min(mostSplits, groupSize / std::min(neighbours, sectorBytes / bytes));
  }
  while (schedule.splits * 2 <= mostSplits && tiles * schedule.splits * 2 <= items)
    schedule.splits *= 2;
  schedule.isUnrolled = scope.keepsWeights && tiles * schedule.splits <= groupSize &&
                        outputs * depth <= mostUnrolledTerms * groupSize;
  return schedule;
}

ProductSizes sizesOf(const Problem &problem) {
  ProductSizes sizes{1, 1, problem.shape.back(), product(problem.depth)};
  for (int64_t axis = 0; axis < problem.rank() - 1; ++axis)
    (problem.factors[1].layout.variesAlong(axis) ? sizes.batches : sizes.rows) *=
        problem.shape[axis];
  return sizes;
}

/// The cycles that the busiest compute unit takes. The weights are a least-squares fit to layers of
/// convolutional networks and encoders on an H100.
double cycles(const ProductSizes &sizes, const TiledSchedule &s, int64_t units) {
  int64_t groups = sizes.batches * ceilDiv(sizes.rows, s.rows) * ceilDiv(sizes.columns, s.columns);
  int64_t turns = ceilDiv(groups, units), itemTile = s.itemRows * s.itemColumns;
  int64_t slices = roundUp(ceilDiv(sizes.depth, s.sliceDepth), s.buffers);
  // The work-groups that fit a unit's registers together wait for memory together.
  int64_t waits = units == 1 ? turns : ceilDiv(turns, itemTile > 16 ? 2 : 4);
  double multiply = s.rows * s.columns * s.sliceDepth / 128.0 *
                    (0.5 + 1.07 * (s.itemRows + s.itemColumns) / itemTile);
  double fetch = 0.044 * (s.rows + s.columns) * s.sliceDepth;
  // Where the arithmetic outlasts the wait, two buffers beat one of twice the depth.
  constexpr double latency = 620;
  double wait = s.buffers > 1 && multiply > latency ? 0.4 * latency : latency;
  return turns * (slices * (multiply + fetch) + 32.0 * itemTile) + wait * waits * slices;
}

/// The best few, in order.
SmallVector<TiledSchedule> tiledSchedules(const ProductSizes &sizes, int64_t units) {
  constexpr size_t mostOffered = 8;
  SmallVector<TiledSchedule> best(1);
  auto isFaster = [&](const TiledSchedule &a, const TiledSchedule &b) {
    return cycles(sizes, a, units) < cycles(sizes, b, units);
  };
  for (auto [itemRows, itemColumns] : {std::pair(4, 4), {8, 4}, {8, 8}})
    for (int64_t rows : {16, 32, 64, 128})
      for (int64_t columns : {16, 32, 64, 128})
        for (int64_t sliceDepth : {8, 16, 32, 64, 128})
          for (int64_t buffers : {1, 2}) {
            TiledSchedule trial{rows, columns, itemRows, itemColumns, sliceDepth, buffers};
            if (trial.isValid() && trial != TiledSchedule())
              best.insert(llvm::upper_bound(best, trial, isFaster), trial);
            best.truncate(std::min(best.size(), mostOffered));
          }
  return best;
}

std::optional<TiledSchedule> validTiles(ArrayRef<int64_t> n) {
  if (n.size() != sizeof(TiledSchedule) / sizeof(int64_t))
    return std::nullopt;
  TiledSchedule tiles{n[0], n[1], n[2], n[3], n[4], n[5]};
  return tiles.isValid() ? std::optional(tiles) : std::nullopt;
}

std::optional<TiledSchedule> givenTiles(Operation *op) {
  auto numbers = op->getAttrOfType<DenseI64ArrayAttr>(tilesAttribute);
  return numbers ? validTiles(numbers) : std::nullopt;
}

} // namespace

bool isMatrixProduct(const Problem &problem) {
  return problem.factors.size() == 2 &&
         !problem.factors[0].layout.variesAlong(problem.rank() - 1) &&
         !problem.accumulatorType().isInteger(64);
}

bool TiledSchedule::isValid() const {
  std::array sizes{rows, columns, itemRows, itemColumns, sliceDepth, buffers};
  auto isSize = [](int64_t n) { return n > 0 && n <= groupSize && llvm::isPowerOf2_64(n); };
  return llvm::all_of(sizes, isSize) &&
         std::min({itemRows, itemColumns, sliceDepth}) >= widestRun && buffers <= 2 &&
         rows >= 2 * itemRows && columns >= itemColumns && splits() >= 1 &&
         splits() <= sliceDepth && localBytes() <= localBytesLimit;
}

std::string TiledSchedule::text() const {
  return llvm::formatv("tile={0}x{1} item={2}x{3} slice={4} buffers={5}", rows, columns, itemRows,
                       itemColumns, sliceDepth, buffers);
}

LogicalResult verifyTiles(Operation *op) {
  if (!op->hasAttr(tilesAttribute) || givenTiles(op))
    return success();
  return op->emitOpError("needs six powers of two in ")
         << tilesAttribute << " that suit a work-group of " << groupSize << " items and "
         << localBytesLimit << " bytes";
}

bool ProductSizes::suitTiles(Scope scope) const {
  constexpr int64_t leastRows = 8, leastColumns = 16, leastDepth = 16;
  int64_t leastTerms = scope.units == 1 ? 1 << 15 : 1 << 18;
  return rows >= leastRows && columns >= leastColumns && depth >= leastDepth &&
         batches * rows * columns * depth >= leastTerms;
}

Schedule chooseSchedule(const Problem &problem, Scope scope, Tuning &tuning) {
  if (!isMatrixProduct(problem))
    return chooseDirect(problem, scope);
  if (std::optional<TiledSchedule> given = givenTiles(problem.op))
    return *given;
  ProductSizes sizes = sizesOf(problem);
  if (!sizes.suitTiles(scope))
    return chooseDirect(problem, scope);
  if (isMadeOfWords(problem))
    sizes.depth /= wordBytes;
  std::string text = llvm::formatv(
      "product {0} batches={1} rows={2} columns={3} steps={4} units={5}", problem.accumulatorType(),
      sizes.batches, sizes.rows, sizes.columns, sizes.depth, scope.units);
  return tuning.choose<TiledSchedule>(problem.op->getLoc(), text,
                                      tiledSchedules(sizes, scope.units), validTiles);
}

} // namespace ingot::gpu
