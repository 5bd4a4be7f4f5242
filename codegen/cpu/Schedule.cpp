#include "codegen/cpu/Schedule.h"

#include "llvm/Support/FormatVariadic.h"

namespace ingot::cpu {
namespace {

/// Two multipliers, each with a latency of four.
constexpr int64_t chainsToFill = 8;
/// More rows than this run out of address registers.
constexpr int64_t mostRows = 8, mostVectors = 8;

/// Half-cycles for one group of a tile, with two multiplications and two loads a cycle.
double groupCost(int64_t rows, int64_t vectors, int64_t latency) {
  if (rows == 0 || vectors == 0)
    return 0;
  double multiplications = static_cast<double>(std::max(rows * vectors, latency));
  double loads = static_cast<double>(rows + vectors);
  return std::max(multiplications, loads) + 0.3 * loads + 0.5;
}

bool isFused(const DotInstruction *dot) { return dot && dot->sum == DotInstruction::Sum::Fused; }

int64_t registersFor(GemmSchedule tile, const GemmSize &size) {
  // Halves fill their registers two vectors at a time. Blocks come in pairs of rows, and each row
  // has a vector of the left operand.
  if (size.dot.operands == DotInstruction::Operands::F16)
    tile.vectors = ceilDiv(tile.vectors, 2);
  if (size.dot.form == DotInstruction::Form::Matrix)
    return tile.rows % 2 ? INT64_MAX : tile.rows * (tile.vectors + 1) + 4;
  // A vector of the left operand for each row, and a row of weights.
  if (size.dot.form == DotInstruction::Form::ByLane)
    return tile.rows * tile.vectors + tile.rows + tile.vectors + 2;
  // Its scalar sums leave room for one row.
  if (size.dot.form == DotInstruction::Form::AlongDepth)
    return INT64_MAX;
  // Weights and a broadcast for each group, and one to spare: compilers spill rather than use the
  // last.
  int64_t operands = (tile.vectors + 1) * std::max<int64_t>(size.narrowGroups, 1) + 1;
  int64_t products = isFused(&size.dot) ? 0 : std::max<int64_t>(size.narrowGroups, 1);
  return tile.rows * tile.vectors + operands + products;
}

int64_t chainsFor(GemmSchedule tile, int64_t latency) {
  return std::clamp<int64_t>(latency / (tile.rows * tile.vectors), 1, 4);
}

/// A separate addition takes only one cycle, and a microcontroller does one thing at a time.
int64_t latencyOf(const Target &target, GemmSize size) {
  return target.favorsSize ? 1 : isFused(&size.dot) ? chainsToFill : 2;
}

/// `latency` is in half-cycles. A whole tile that is too small for it takes several sets of sums.
double cost(int64_t rows, int64_t vectors, GemmSchedule tile, int64_t latency) {
  latency = ceilDiv(latency, chainsFor(tile, latency));
  auto panel = [&](int64_t width) {
    int64_t tiles = rows / tile.rows;
    return static_cast<double>(tiles) * groupCost(tile.rows, width, latency) +
           groupCost(rows % tile.rows, width, latency);
  };
  int64_t panels = vectors / tile.vectors;
  return static_cast<double>(panels) * panel(tile.vectors) + panel(vectors % tile.vectors);
}

int64_t chooseBlockRows(const Target &target, GemmSize size, int64_t tileRows) {
  // Weights that stay in L2 are cheap to read again, so a block's rows and results can stay in L1.
  // Others should be read as few times as L2 allows.
  int64_t weightBytes = size.groups * roundUp(size.columns, target.lanes) * 4;
  int64_t budget = weightBytes <= target.l1Bytes / 2 ? target.l1Bytes / 2 : target.l2Bytes / 4;
  int64_t rowBytes = size.groups * 4 + size.columns * (size.dot.group() > 1 ? 1 : 4);
  // Those from further away may take no more than about a byte in each cycle.
  int64_t least = weightBytes > target.l2Bytes ? 8 * target.lanes : 4 * tileRows;
  int64_t blocks = ceilDiv(size.rows, std::max(budget / rowBytes, least));
  return roundUp(ceilDiv(size.rows, blocks), tileRows);
}

SmallVector<int64_t> pointsFor(ConvolutionSize::Side side, bool isInteger) {
  if (side.stride != 1 || side.results == 1 || side.taps < 3 || side.taps > (isInteger ? 3 : 7))
    return {1};
  if (side.taps == 3)
    return {1, 4, 6};
  return side.taps < 6 ? SmallVector<int64_t>{1, 6, 8} : SmallVector<int64_t>{1, 8};
}

/// The search for outliers reads the image once more, and must gather a pixel's few channels.
double guardCycles(const Target &target, const ConvolutionSize &size) {
  if (size.isInteger)
    return 0;
  auto elements = static_cast<double>(size.images.typical() * size.inputs);
  for (ConvolutionSize::Side side : size.sides)
    elements *= static_cast<double>((side.results.typical() - 1) * side.stride + side.taps);
  bool gathers = size.inputs > 1 && size.inputs < 8;
  return gathers ? 2 * elements : elements / static_cast<double>(target.lanes);
}

double cycles(const Target &target, const ConvolutionSize &size, WinogradSchedule schedule) {
  int64_t tiles = size.images.typical(), inputTiles = tiles, keptTaps = 1, transforms = 0;
  for (auto [side, points] : llvm::zip_equal(size.sides, schedule.points)) {
    int64_t count = ceilDiv(side.results.typical(), points == 1 ? 1 : points - side.taps + 1);
    tiles *= count;
    inputTiles *= points == 1 ? (count - 1) * side.stride + side.taps : count;
    keptTaps *= points == 1 ? side.taps : 1;
    transforms += points == 1 ? 0 : 1;
  }
  auto vectors = [&](int64_t channels) { return ceilDiv(channels, target.lanes); };
  int64_t group = !size.isInteger ? 1 : isFused(target.dotOf(4)) && schedule.isDirect() ? 4 : 2;
  auto weights =
      static_cast<double>(ceilDiv(keptTaps * size.inputs, group) * vectors(size.outputs));
  // A vector of weights, from the last cache or from memory. Prefetching hides most of that.
  double fetch =
      static_cast<double>(target.lanes) / 4 + (size.modelBytes > target.l3Bytes / 4 ? 6 : 0);
  double products = weights * (std::max(static_cast<double>(tiles) * 0.55, fetch) + fetch / 8);
  // A single column fills its vectors with pixels or with depth instead.
  if (schedule.isDirect() && size.outputs == 1)
    return products * 2 / static_cast<double>(target.lanes);
  if (schedule.isDirect())
    // The weights and the arena grow, so a narrow win is not worth it.
    return 0.85 * products;
  // Each transformed vector is stored and loaded again.
  double perVector = 2 + static_cast<double>(transforms) * (size.isInteger ? 1.5 : 1);
  // Cores with a dot instruction multiply faster than they do anything else.
  perVector *= size.isInteger && isFused(target.dotOf(4)) ? 1.5 : 1;
  auto transformed =
      static_cast<double>(inputTiles * vectors(size.inputs) + tiles * vectors(size.outputs));
  return static_cast<double>(schedule.points[0] * schedule.points[1]) *
             (products + transformed * perVector) +
         guardCycles(target, size);
}

} // namespace

GemmSize GemmSize::of(Extent rows, Extent columns, Extent groups, DotInstruction dot,
                      Extent batches, int64_t narrowGroups) {
  // A multiple of every tile's height. A tile that suits many rows costs a few of them little, but
  // a batch has only a few.
  constexpr int64_t manyRows = 840, fewRows = 4;
  auto typical = [](Extent extent) { return std::max<int64_t>(extent.typical(), 1); };
  int64_t planned = typical(rows) <= fewRows ? fewRows : roundUp(typical(rows), manyRows);
  return {rows.isOpen() ? std::min(planned, rows.greatest()) : rows.stored(),
          typical(columns),
          typical(groups),
          dot,
          typical(batches),
          narrowGroups,
          columns.isOpen()};
}

std::string GemmSize::text() const {
  return llvm::formatv("product {0} batches={1} rows={2} columns={3} steps={4}",
                       dot.operands == DotInstruction::Operands::BF16 ? "bf16"
                       : dot.group() > 1                              ? "i32"
                                                                      : "f32",
                       batches, rows, columns, groups)
             .str() +
         (narrowGroups ? " narrow=" + std::to_string(narrowGroups) : "");
}

std::string GemmSchedule::text() const {
  return llvm::formatv("rows={0} vectors={1} block={2} unroll={3} prefetch={4}", rows, vectors,
                       blockRows, unroll, prefetches ? 1 : 0);
}

ConvolutionSize ConvolutionSize::inPairs() const {
  constexpr int64_t leastTaps = 5;
  ConvolutionSize paired = *this;
  if (sides[1].stride == 2 && sides[1].taps >= leastTaps && !isInteger) {
    paired.sides[1] = {sides[1].results, ceilDiv(sides[1].taps, 2), 1};
    paired.inputs *= 2;
  }
  return paired;
}

std::string ConvolutionSize::text() const {
  return llvm::formatv("convolution {0} results={1}x{2}x{3}x{4} window={5}x{6}x{7} strides={8}x{9}",
                       isInteger ? "i32" : "f32", images.typical(), sides[0].results.typical(),
                       sides[1].results.typical(), outputs, sides[0].taps, sides[1].taps, inputs,
                       sides[0].stride, sides[1].stride);
}

std::string WinogradSchedule::text() const {
  return llvm::formatv("points={0}x{1}", points[0], points[1]);
}

/// The best few, in order.
static SmallVector<GemmSchedule> gemmSchedules(const Target &target, GemmSize size,
                                               int64_t vectors = 0) {
  constexpr size_t mostTiles = 4;
  int64_t latency = latencyOf(target, size);
  int64_t allVectors = ceilDiv(size.columns, target.lanes);
  SmallVector<GemmSchedule> all;
  if (size.dot.form == DotInstruction::Form::AlongDepth)
    vectors = 1;
  // Unpacked bytes take two registers each, so a microcontroller's tile has four sums.
  int64_t mostSums = target.favorsSize ? 4 : INT64_MAX;
  // The last of an open number of panels is computed whole.
  int64_t widest = size.hasOpenColumns ? 2 : mostVectors;
  int64_t together = size.dot.operands == DotInstruction::Operands::F16 ? 2 : 1;
  for (int64_t v : vectors
                       ? llvm::seq(vectors, vectors + 1)
                       : llvm::seq<int64_t>(1, std::min(roundUp(allVectors, together), widest) + 1))
    for (int64_t r = 1; v % together == 0 && r <= std::min(size.rows, mostRows); ++r)
      if ((r == 1 && (vectors || v <= std::min(mostSums, target.registers / 2))) ||
          (r * v <= mostSums && registersFor({r, v}, size) <= target.registers))
        all.push_back({r, v});
  auto rank = [&](GemmSchedule tile) {
    return std::tuple(cost(size.rows, allVectors, tile, latency), tile.vectors, tile.rows);
  };
  llvm::sort(all, [&](GemmSchedule a, GemmSchedule b) { return rank(a) < rank(b); });
  all.truncate(std::min(all.size(), mostTiles));
  for (GemmSchedule &tile : all) {
    tile.chains = chainsFor(tile, latency);
    tile.unroll = target.favorsSize ? 4 : size.groups >= 32 && tile.rows > 1 ? 2 : 1;
    tile.blockRows = target.favorsSize ? roundUp(size.rows, tile.rows)
                                       : chooseBlockRows(target, size, tile.rows);
    tile.prefetches = !target.favorsSize && tile.rows > 2 &&
                      size.batches * size.groups * size.columns * 4 >= 2 * target.l1Bytes;
  }

  GemmSchedule best = all.front();
  auto vary = [&](auto GemmSchedule::*field, auto value) {
    GemmSchedule other = best;
    other.*field = value;
    if (!llvm::is_contained(all, other))
      all.push_back(other);
  };
  vary(&GemmSchedule::prefetches, !best.prefetches);
  vary(&GemmSchedule::unroll, best.unroll == 1 ? 2 : 1);
  for (int64_t block : {best.blockRows * 4, ceilDiv(best.blockRows, 3)})
    vary(&GemmSchedule::blockRows, roundUp(std::min(block, size.rows), best.rows));
  return all;
}

GemmSchedule chooseGemmSchedule(const Target &target, GemmSize size, Tuning &tuning,
                                Location location, int64_t vectors) {
  auto read = [&](ArrayRef<int64_t> n) -> std::optional<GemmSchedule> {
    if (n.size() != 5 || llvm::is_contained(n.drop_back(), 0))
      return std::nullopt;
    GemmSchedule named{n[0], n[1], 1, n[2], n[3], n[4] != 0};
    if (named.rows > std::min(size.rows, mostRows) ||
        named.vectors > std::min(ceilDiv(size.columns, target.lanes), mostVectors) ||
        named.blockRows % named.rows != 0 || named.blockRows > roundUp(size.rows, named.rows) ||
        named.unroll > 2 ||
        (size.dot.operands == DotInstruction::Operands::F16 && named.vectors % 2))
      return std::nullopt;
    named.chains = chainsFor(named, latencyOf(target, size));
    return named;
  };
  auto best = tuning.choose<GemmSchedule>(location, size.text(), gemmSchedules(target, size), read);
  // A band has fewer rows than the weights were packed for, and may want another width.
  return vectors && best.vectors != vectors ? gemmSchedules(target, size, vectors).front() : best;
}

GemmSchedule forStream(GemmSchedule schedule, const Target &target, const GemmSize &size) {
  constexpr int64_t leastRows = 4;
  auto fits = [&](int64_t rows, int64_t chains) {
    return registersFor({rows, schedule.vectors}, size) + rows * schedule.vectors * (chains - 1) <=
           target.registers;
  };
  schedule.rows = llvm::bit_floor<uint64_t>(schedule.rows);
  schedule.chains = chainsFor({1, schedule.vectors}, latencyOf(target, size) / 2);
  while (!fits(schedule.rows, schedule.chains) && schedule.rows * schedule.chains > 1)
    (schedule.rows > leastRows || schedule.chains == 1 ? schedule.rows : schedule.chains) /= 2;
  schedule.blockRows = roundUp(schedule.blockRows, schedule.rows);
  schedule.unroll =
      target.favorsSize ? schedule.unroll : llvm::bit_ceil<uint64_t>(ceilDiv(16, schedule.vectors));
  return schedule;
}

int64_t tileBlockRows(const Target &target, int64_t groups, int64_t columns) {
  // Every core with tiles has an L2 of 2 MiB.
  bool staysNear = groups * columns * 4 <= target.l1Bytes;
  int64_t budget = staysNear ? target.l1Bytes / 2 : 2 * target.l2Bytes;
  return std::max<int64_t>(budget / (groups * 4 + 2 * columns), staysNear ? 32 : 256);
}

SmallVector<WinogradSchedule> winogradSchedules(const Target &target, const ConvolutionSize &size) {
  // With more, rounding errors come too near to what float results are allowed.
  constexpr int64_t mostPoints = 48;
  SmallVector<WinogradSchedule> all;
  for (int64_t down : pointsFor(size.sides[0], size.isInteger))
    for (int64_t across : pointsFor(size.sides[1], size.isInteger))
      if (down * across <= mostPoints)
        all.push_back({{down, across}});
  llvm::sort(all, [&](WinogradSchedule a, WinogradSchedule b) {
    return std::pair(cycles(target, size, a), a.points) <
           std::pair(cycles(target, size, b), b.points);
  });
  return all;
}

int64_t winogradBandRows(const Target &target, int64_t rows, int64_t tilesInRow,
                         int64_t bytesInRow) {
  // Each band reads all the weights again.
  constexpr int64_t leastTiles = 24;
  if (rows * bytesInRow <= 4 * target.l2Bytes)
    return rows;
  int64_t least = std::max(ceilDiv(leastTiles, tilesInRow), target.l2Bytes / 2 / bytesInRow);
  // The last band is filled up, which should add little.
  for (int64_t band = least; band < rows; ++band)
    if ((roundUp(rows, band) - rows) * 25 <= rows)
      return band;
  return rows;
}

} // namespace ingot::cpu
