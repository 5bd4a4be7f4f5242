// One micro-tile for each form of dot instruction.
#include "codegen/cpu/microtiles/MicroTile.h"

#include "codegen/generate/Program.h"
#include "dialect/kernel/CpuOps.h"

namespace ingot::cpu {

using Form = DotInstruction::Form;
using Operands = DotInstruction::Operands;

Packing packingFor(DotInstruction dot, Type weights, bool savesBytes) {
  Builder builder(weights.getContext());
  switch (dot.operands) {
  case Operands::F32:
    return {builder.getF32Type(), weights};
  case Operands::F16:
    return {builder.getF16Type(), builder.getF16Type()};
  case Operands::BF16:
    return {builder.getBF16Type(), builder.getI32Type()};
  case Operands::I16:
    return {builder.getI16Type(), builder.getIntegerType(savesBytes ? 16 : 32)};
  case Operands::U8ByI8:
    return {builder.getIntegerType(8, /*isSigned=*/false), builder.getI32Type()};
  case Operands::I8:
    return {builder.getI8Type(), builder.getI32Type()};
  }
  llvm_unreachable("unknown operands");
}

int64_t groupsAtOnce(DotInstruction dot, int64_t narrowGroups, int64_t runGroups) {
  if (dot.form == Form::Broadcast)
    return std::max<int64_t>(narrowGroups, 1);
  return dot.form == Form::AlongDepth ? runGroups : dot.operands == Operands::F16 ? 8 : 4;
}

/// The low halves of two vectors, and their high halves.
static std::array<Expr, 2> zipHalves(Expr a, Expr b) {
  return {a.apply<kernel::ShuffleOp>(b.value(), Shape{0, 1, 4, 5}),
          a.apply<kernel::ShuffleOp>(b.value(), Shape{2, 3, 6, 7})};
}

Exprs enterTile(KernelBuilder &builder, DotInstruction dot, ArrayRef<Expr> sums, int64_t rows) {
  int64_t columns = std::ssize(sums) / rows, lanes = kernel::laneCount(sums.front().type());
  if (startsFromZero(dot))
    return Exprs(rows * ceilDiv(columns, 2), builder.constant(builder.getI32IntegerAttr(0), lanes));
  if (dot.form != Form::Matrix)
    return Exprs(sums);
  // A last row without a partner is paired with itself.
  Exprs held;
  for (int64_t row = 0; row < rows; row += 2)
    for (int64_t column : llvm::seq(columns))
      llvm::append_range(held, zipHalves(sums[row * columns + column],
                                         sums[std::min(row + 1, rows - 1) * columns + column]));
  return held;
}

Exprs leaveTile(KernelBuilder &builder, DotInstruction dot, ArrayRef<Expr> held, Exprs sums,
                int64_t rows) {
  int64_t columns = std::ssize(sums) / rows;
  for (int64_t at : llvm::seq(std::ssize(sums))) {
    int64_t row = at / columns, column = at % columns, block = (row / 2 * columns + column) * 2;
    if (startsFromZero(dot))
      sums[at] = sums[at] + builder.wrap(kernel::WidenF16Op::create(
                                builder, sums[at].type(),
                                held[row * ceilDiv(columns, 2) + column / 2].value(), column % 2));
    else
      sums[at] =
          dot.form == Form::Matrix ? zipHalves(held[block], held[block + 1])[row % 2] : held[at];
  }
  return sums;
}

static Expr loadWords(KernelBuilder &builder, const Tensor &tensor, const Point &point,
                      Type vector) {
  Value offset = builder.valueOf(valueAt(tensor.layout.offset, point));
  return builder.wrap(kernel::LoadWordsOp::create(builder, vector, tensor.buffer, offset));
}

static Expr loadWeights(KernelBuilder &builder, const DepthSlice &slice, int64_t group,
                        int64_t column, Type vector) {
  if (slice.unpack)
    return slice.unpack(group, column);
  const Tensor &rhs = slice.rhs;
  int64_t lanes = kernel::laneCount(vector);
  bool holdsHalves = elementOf(slice.lhs.buffer).isF16();
  Point point = advanced(slice.panel, column * lanes * (holdsHalves ? 2 : 1));
  point.end()[-2] = point.end()[-2] + group;
  if (holdsHalves)
    return loadWords(builder, rhs, point, vector);
  if (pairsColumns(elementOf(rhs.buffer), rhs.layout.shape.back(), lanes)) {
    Tensor pairs{builder.reinterpret(rhs.buffer, builder.getI32Type()),
                 prim::Layout::dense(INT32_MAX)};
    Index first = valueAt(rhs.layout.offset, advanced(point, -column % 2 * lanes));
    Expr words = builder.load(pairs, builder.divide(first, 2).first, {0, lanes, lanes});
    return bitcast(column % 2 ? words & -0x10000 : words << 16);
  }
  if (!elementOf(rhs.buffer).isInteger(16))
    return builder.load(rhs, point, {rhs.layout.rank() - 1, lanes, lanes});
  return builder.wrap(kernel::LoadPairsOp::create(
      builder, vector, rhs.buffer, builder.valueOf(valueAt(rhs.layout.offset, point))));
}

static Expr loadGroup(KernelBuilder &builder, const Tensor &lhs, const Point &point) {
  if (elementOf(lhs.buffer).isF32())
    return builder.load(lhs, point);
  Value offset = builder.valueOf(valueAt(lhs.layout.offset, point));
  return builder.wrap(kernel::LoadWordOp::create(builder, lhs.buffer, offset));
}

/// `x` and `weights` have a vector for each group. Only a narrow instruction takes more than one.
static Expr multiplyAdd(DotInstruction dot, ArrayRef<Expr> x, ArrayRef<Expr> weights, Expr sum) {
  ImplicitLocOpBuilder &builder = sum.builder();
  if (dot.operands == Operands::F32)
    return mulAdd(x[0], weights[0], sum);
  if (dot.operands == Operands::BF16)
    return {builder, kernel::BF16DotOp::create(builder, sum.type(), x[0].value(),
                                               weights[0].value(), sum.value())};
  if (dot.sum == DotInstruction::Sum::Narrow) {
    SmallVector<Value> operands;
    for (auto [left, right] : llvm::zip_equal(x, weights))
      operands.append({left.value(), right.value()});
    operands.push_back(sum.value());
    return {builder, kernel::NarrowDotOp::create(builder, sum.type(), operands)};
  }
  sum = x[0].apply<kernel::DotOp>(weights[0].value(), sum.value(), dot.group());
  if (dot.operands == Operands::I8)
    sum.value().getDefiningOp()->setAttr(program::signedDot, builder.getUnitAttr());
  return sum;
}

/// Loads a row of the panel, and broadcasts one group for each row of the tile.
static void addByBroadcast(KernelBuilder &builder, DotInstruction dot, const DepthSlice &slice,
                           MutableArrayRef<Expr> sums) {
  Type vector = sums.front().type();
  int64_t lanes = kernel::laneCount(vector);
  SmallVector<Exprs> weights(sums.size() / slice.rows.size());
  for (int64_t column : llvm::seq(std::ssize(weights))) {
    for (int64_t i : llvm::seq(slice.groups))
      weights[column].push_back(loadWeights(builder, slice, i, column, vector));
  }
  for (const Point &row : slice.rows) {
    Exprs x;
    for (int64_t i : llvm::seq(slice.groups))
      x.push_back(
          builder.splat(loadGroup(builder, slice.lhs, advanced(row, i * dot.group())), lanes));
    for (ArrayRef<Expr> column : weights) {
      Expr &sum = sums.consume_front();
      sum = slice.unpack ? multiplyAdd(dot, column, x, sum) : multiplyAdd(dot, x, column, sum);
    }
  }
}

/// Loads four groups for each row of the tile, and then the rows of the panel one by one. Fewer
/// groups, and floats that lie apart, are each broadcast.
static void addByLane(KernelBuilder &builder, DotInstruction dot, const DepthSlice &slice,
                      MutableArrayRef<Expr> sums) {
  Type vector = sums.front().type();
  int64_t lanes = kernel::laneCount(vector), last = slice.lhs.layout.rank() - 1;
  bool isWhole = slice.groups == groupsAtOnce(dot, 0, 0) && slice.lhs.layout.stride(last) == 1;
  auto load = [&](const Point &point) {
    if (!isWhole)
      return builder.splat(loadGroup(builder, slice.lhs, point), lanes);
    return dot.operands == Operands::F32 ? builder.load(slice.lhs, point, {last, lanes, lanes})
                                         : loadWords(builder, slice.lhs, point, vector);
  };
  Exprs x;
  int64_t columns = std::ssize(sums) / std::ssize(slice.rows);
  for (int64_t i : llvm::seq(slice.groups)) {
    if (i == 0 || !isWhole)
      x = llvm::map_to_vector(
          slice.rows, [&](const Point &row) { return load(advanced(row, i * dot.group())); });
    Exprs weights = llvm::map_to_vector(llvm::seq(columns), [&](int64_t column) {
      return loadWeights(builder, slice, i, column, vector);
    });
    for (auto [at, sum] : llvm::enumerate(sums)) {
      Value column = weights[at % columns].value();
      int64_t lane = isWhole ? i : 0;
      sum = dot.operands == Operands::F16
                ? x[at / columns].apply<kernel::F16DotOp>(column, sum.value(), lane)
                : x[at / columns].apply<kernel::LaneDotOp>(column, sum.value(), dot.group(), lane);
    }
  }
}

/// Takes two or four groups of each pair of rows. In a panel, two groups make one row of blocks.
static void addByMatrix(KernelBuilder &builder, const DepthSlice &slice,
                        MutableArrayRef<Expr> sums) {
  Type vector = sums.front().type();
  auto load = [&](const Point &row) {
    if (slice.groups == 4)
      return loadWords(builder, slice.lhs, row, vector);
    auto word = [&](int64_t byte) {
      return builder.splat(loadGroup(builder, slice.lhs, advanced(row, byte)), 4);
    };
    return word(0).apply<kernel::ShuffleOp>(word(4).value(), Shape{0, 4, 1, 5});
  };
  SmallVector<std::array<Expr, 2>> pairs;
  for (size_t row = 0; row < slice.rows.size(); row += 2) {
    Expr first = load(slice.rows[row]);
    pairs.push_back(
        zipHalves(first, row + 1 < slice.rows.size() ? load(slice.rows[row + 1]) : first));
  }
  int64_t blocks = std::ssize(sums) / std::ssize(pairs);
  for (int64_t half : llvm::seq(slice.groups / 2)) {
    for (int64_t first = 0; first < blocks; first += 2) {
      Value weights[] = {loadWeights(builder, slice, 2 * half, first, vector).value(),
                         loadWeights(builder, slice, 2 * half, first + 1, vector).value()};
      for (int64_t i : llvm::seq(2 * std::ssize(pairs))) {
        Expr &sum = sums[i / 2 * blocks + first + i % 2];
        sum = pairs[i / 2][half].apply<kernel::MatrixDotOp>(weights[i % 2], sum.value());
      }
    }
  }
}

/// Takes a whole run, for one vector of columns at a time. Each column's weights for the run lie
/// together.
static void addAlongDepth(KernelBuilder &builder, const DepthSlice &slice,
                          MutableArrayRef<Expr> sums) {
  int64_t columns = std::ssize(sums) / std::ssize(slice.rows);
  for (auto [at, sum] : llvm::enumerate(sums)) {
    Value row = builder.valueOf(valueAt(slice.lhs.layout.offset, slice.rows[at / columns]));
    int64_t skipped = at % columns * kernel::laneCount(sum.type()) * slice.groups;
    Value weights = builder.valueOf(valueAt(slice.rhs.layout.offset, slice.panel) + skipped);
    sum = builder.wrap(kernel::RowDotsOp::create(builder, slice.lhs.buffer, row, slice.rhs.buffer,
                                                 weights, sum.value(), slice.groups));
  }
}

void addProducts(KernelBuilder &builder, DotInstruction dot, const DepthSlice &slice,
                 MutableArrayRef<Expr> sums) {
  switch (dot.form) {
  case Form::Broadcast:
    return addByBroadcast(builder, dot, slice, sums);
  case Form::ByLane:
    return addByLane(builder, dot, slice, sums);
  case Form::Matrix:
    return addByMatrix(builder, slice, sums);
  case Form::AlongDepth:
    return addAlongDepth(builder, slice, sums);
  }
}

} // namespace ingot::cpu
