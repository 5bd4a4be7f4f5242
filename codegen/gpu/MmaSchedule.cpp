#include "codegen/generate/Program.h"
#include "codegen/gpu/Fragments.h"

#include "llvm/Support/FormatVariadic.h"

namespace ingot::gpu {
namespace {

/// The cycles that the busiest compute unit takes, for a depth in bytes: its work-groups fetch and
/// finish in turn, and each waits for memory and for its own warps. The constants are fitted to an
/// H200, where they choose within 4% of the best of 46 schedules over 35 layers.
double mmaCycles(const ProductSizes &sizes, const MmaSchedule &s, const GpuProfile &gpu) {
  int64_t groups = sizes.batches * ceilDiv(sizes.rows, s.rows) * ceilDiv(sizes.columns, s.columns);
  double turns = ceilDiv(groups, gpu.units), slices = ceilDiv(sizes.depth, s.sliceBytes);
  double fetch = slices * (s.rows + s.columns) * (s.sliceBytes + 106) / 58.6;
  double finish = s.rows * s.columns * s.splits / 3.05;
  double warp = s.warpRows * s.warpColumns * (slices * s.sliceBytes / s.splits + 4480) / 4180;
  return turns * (fetch + finish) + gpu.latency * slices / (s.stages - 1) + warp;
}

} // namespace

int64_t MmaSchedule::groupSize() const {
  return rows / warpRows * (columns / warpColumns) * splits * warpSize;
}

int64_t MmaSchedule::passRows(const GpuProfile &gpu) const {
  return llvm::bit_floor<uint64_t>(std::min(rows, gpu.localBytes / (splits * resultPitch() * 4)));
}

int64_t MmaSchedule::localBytes(const GpuProfile &gpu) const {
  return std::max(stages * (rows + columns) * sliceBytes,
                  splits * passRows(gpu) * resultPitch() * 4);
}

bool MmaSchedule::isValid(const GpuProfile &gpu) const {
  constexpr int64_t largest = 256, largestWarp = 64, mostStages = 8;
  auto isSize = [](int64_t n) { return n > 0 && n <= largest && llvm::isPowerOf2_64(n); };
  return llvm::all_of(std::array{rows, columns, warpRows, warpColumns, sliceBytes, splits},
                      isSize) &&
         std::min(warpRows, warpColumns) >= fragmentSide &&
         std::max(warpRows, warpColumns) <= largestWarp && rows >= warpRows &&
         columns >= warpColumns && sliceBytes >= splits * fragmentBytes && stages >= 2 &&
         stages <= mostStages && groupSize() <= gpu.groupSize && 2 * groupSize() >= gpu.groupSize &&
         passRows(gpu) >= fragmentSide && localBytes(gpu) <= gpu.localBytes;
}

std::string MmaSchedule::text() const {
  return llvm::formatv("tile={0}x{1} warp={2}x{3} slice={4} stages={5} splits={6}", rows, columns,
                       warpRows, warpColumns, sliceBytes, stages, splits);
}

bool suitsMatrixUnits(Operation *op, const GpuProfile &gpu) {
  auto contract = dyn_cast_if_present<prim::ContractOp>(op);
  auto isBytes = [](Value factor, int64_t zero) {
    return elementOf(factor).isInteger(8) && rangeOf(elementOf(factor)).contains({zero, zero});
  };
  return gpu.hasMma && op &&
         (op->hasAttr(program::rounded) ||
          (contract && isBytes(contract.getLhs(), contract.getLhsZero()) &&
           isBytes(contract.getRhs(), contract.getRhsZero())));
}

std::optional<MmaSchedule> chooseMma(const Problem &problem, ProductSizes sizes, const Scope &scope,
                                     Tuning &tuning) {
  const GpuProfile &gpu = scope.gpu;
  bool isFloat = problem.accumulatorType().isF32();
  // Bytes that must be gathered are faster through `kernel.dot`.
  if (scope.isOneGroup || !suitsMatrixUnits(problem.op, gpu) ||
      !(isFloat || llvm::all_of(llvm::seq(2), [&](int i) {
          return copiesChunks(problem.factors[i], problem.depth, i == 1, problem.zeroPoint(i));
        })))
    return std::nullopt;
  sizes.depth *= isFloat ? 2 : 1;

  constexpr size_t mostOffered = 8;
  constexpr MmaSchedule trials[] = {
      {128, 128, 64, 64, 64, 3, 1}, {128, 64, 64, 32, 128, 2, 1}, {64, 128, 32, 32, 64, 4, 1},
      {64, 64, 32, 32, 128, 3, 1},  {64, 64, 32, 32, 64, 4, 1},   {128, 32, 32, 32, 64, 4, 1},
      {64, 32, 32, 16, 128, 4, 2},  {32, 64, 32, 16, 128, 4, 2},  {32, 32, 16, 16, 128, 4, 1},
      {32, 32, 32, 16, 256, 3, 4},  {16, 32, 16, 16, 256, 4, 4}};
  auto isFaster = [&](const MmaSchedule &a, const MmaSchedule &b) {
    return mmaCycles(sizes, a, gpu) < mmaCycles(sizes, b, gpu);
  };
  SmallVector<MmaSchedule> best;
  for (const MmaSchedule &trial : trials) {
    // Zero points take sums of their own.
    bool spills = trial.warpRows * trial.warpColumns > 2048 &&
                  (problem.zeroPoint(0) != 0 || problem.zeroPoint(1) != 0);
    if (trial.isValid(gpu) && !spills)
      best.insert(llvm::upper_bound(best, trial, isFaster), trial);
  }
  std::string text =
      llvm::formatv("mma {0} batches={1} rows={2} columns={3} bytes={4}", problem.accumulatorType(),
                    sizes.batches, sizes.rows, sizes.columns, sizes.depth);
  return tuning.choose<MmaSchedule>(
      problem.op->getLoc(), text, ArrayRef(best).take_front(mostOffered),
      [&](ArrayRef<int64_t> n) -> std::optional<MmaSchedule> {
        if (n.size() != sizeof(MmaSchedule) / sizeof(int64_t))
          return std::nullopt;
        MmaSchedule named{n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
        return named.isValid(gpu) ? std::optional(named) : std::nullopt;
      });
}

} // namespace ingot::gpu
