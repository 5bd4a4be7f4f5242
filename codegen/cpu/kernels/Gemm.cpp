// The GEMM of a packed product, around a micro-tile of MR rows by NR columns that stays in
// registers for the whole depth. A convolution needs no im2col: its windows are only a matter of
// each row's address.
#include "codegen/cpu/Schedule.h"
#include "codegen/cpu/kernels/Generators.h"
#include "codegen/cpu/microtiles/MicroTile.h"
#include "codegen/cpu/microtiles/Tiles.h"
#include "codegen/generate/Program.h"
#include "dialect/kernel/CpuOps.h"

#include "llvm/Support/SaveAndRestore.h"

namespace ingot::cpu {
namespace {

class GemmGenerator {
public:
  GemmGenerator(KernelBuilder &builder, Problem &problem, const Target &target, Tuning &tuning)
      : builder(builder), problem(problem), lhs(problem.factors[0]), rhs(problem.factors[1]),
        lanes(target.lanes), panelWidth(rhs.layout.shape.back()),
        op(cast<prim::PackedContractOp>(*problem.op)), group(op.getGroup()),
        dot(*target.findDot([&](auto &known) { return known.name == op.getInstruction(); })) {
    problem.mergeAxes(problem.rank() - 1);
    int64_t batchRank = problem.moveBatchAxesFirst();
    batchShape = ShapeRef(problem.shape).take_front(batchRank);
    rowShape = ShapeRef(problem.shape).drop_front(batchShape.size()).drop_back();
    runGroups = ceilDiv(problem.depth.back(), group);
    groups = product(ShapeRef(problem.depth).drop_back()) * runGroups;
    auto size = GemmSize::of(product(rowShape), problem.shape.back(), groups, dot,
                             product(batchShape), static_cast<int64_t>(op.getNarrowGroups()));
    schedule = chooseGemmSchedule(target, size, tuning, builder.getLoc(), panelWidth / lanes);
    if (problem.isStream && group == 1)
      schedule = forStream(schedule, target, size);
    if (!hasRoomFor(schedule.chains))
      schedule.chains = 1;
    if (problem.isOrdered)
      schedule.blockRows = plan::orderedRows - plan::orderedRows % schedule.rows;
  }

  Extent generate() {
    Extent blocks = ceilDiv(product(rowShape), schedule.blockRows), columns = problem.shape.back();
    Shape tasks = joined(batchShape, {blocks, ceilDiv(columns, panelWidth)});
    auto computeTasks = [&] {
      forEachTask(builder, tasks, [&](Point task) {
        Index panel = task.pop_back_val(), block = task.pop_back_val();
        builder.tile(panel, columns, panelWidth, [&](const Index &column, int64_t count) {
          computeBlock(task, block, blocks,
                       {builder.divide(column, panelWidth).first, column, count});
        });
      });
    };
    // A stream's single step has so little to do that setting up the loops would take as long.
    Extent rows = product(rowShape);
    bool mayBeOneTile = problem.isStream && lanes > 1 && rows.isOpen() && rows.least() == 1 &&
                        batchShape.empty() && surely(columns <= panelWidth) &&
                        surely(groups * columns < plan::leastParallelWork / 2);
    builder.when(
        mayBeOneTile ? builder.inRange(rows, 2) : Condition{true, {}},
        [&] { computeTile(Point(rowShape.size()), {0, 0, columns}, std::nullopt); }, computeTasks);
    return product(tasks);
  }

  /// The same with AMX, whose micro-tile is a pair of tiles of rows.
  Extent generateWithTiles(const Target &target) {
    TileShape shape(rowShape.back(), runGroups);
    TileMicroKernel tiles(builder, shape, problem.accumulatorType());
    Extent pairs = ceilDiv(product(rowShape.drop_back()) * shape.inLine, 2),
           columns = problem.shape.back();
    int64_t block = tileBlockRows(target, groups, columns.typical()) / (2 * tileSide);
    if (!pairs.isOpen())
      block = ceilDiv(pairs, ceilDiv(pairs, block));
    // The block's pairs share the prefetching.
    schedule.rows = 1;
    schedule.blockRows = block;
    Shape tasks = joined(batchShape, {ceilDiv(pairs, block), ceilDiv(columns, panelWidth)});
    Extent count = forEachTask(builder, tasks, [&](Point task) {
      Index panel = task.pop_back_val(), first = task.pop_back_val() * block;
      builder.tile(panel, columns, panelWidth, [&](const Index &column, int64_t width) {
        builder.loop(first, builder.lesser(first + block, pairs), 1, [&](const Index &pair) {
          computePair(tiles, shape, task, pair,
                      {builder.divide(column, panelWidth).first, column, width});
        });
      });
    });
    tiles.release();
    return count;
  }

  bool suitsTiles() const {
    return op->hasAttr(program::suitsTiles) && !rowShape.empty() && !problem.isOrdered;
  }

private:
  static constexpr int64_t longestSum = 256;

  struct Panel {
    Index number, column;
    int64_t columns;
  };

  bool hasRoomFor(int64_t chains) {
    return runGroups.typical() >= 2 * chains * groupsAtOnce() &&
           dot.form != DotInstruction::Form::Matrix;
  }

  void computeBlock(const Point &batch, const Index &block, Extent blocks, const Panel &panel) {
    Extent rows = product(rowShape), tail = rows % schedule.rows;
    Index first = block * schedule.blockRows;
    builder.loop(
        first, builder.lesser(first + schedule.blockRows, rows - tail), schedule.rows,
        [&](const Index &row) {
          Index turn =
              builder.divide(builder.divide(row, schedule.blockRows).second, schedule.rows).first;
          computeTile(rowPoints(batch, row, schedule.rows), panel, turn);
        });
    if (tail)
      builder.when(builder.inRange(block - (blocks - 1), 1),
                   [&] { computeTail(batch, rows - tail, tail, panel); });
  }

  /// An open number of rows takes half a tile if it can, and then single rows.
  void computeTail(const Point &batch, Extent first, Extent count, const Panel &panel) {
    if (!count.isOpen())
      return computeTile(rowPoints(batch, first, count), panel, std::nullopt);
    auto computeRows = [&](Extent rows, int64_t height) {
      builder.loop(first, first + rows, height, [&](const Index &row) {
        computeTile(rowPoints(batch, row, height), panel, std::nullopt);
      });
      first += rows;
      count -= rows;
    };
    if (int64_t half = schedule.rows / 2; half > 1)
      computeRows(floorDiv(count, half) * half, half);
    llvm::SaveAndRestore chains(schedule.chains, hasRoomFor(2) && !(problem.isStream && group == 1)
                                                     ? std::max<int64_t>(schedule.chains, 2)
                                                     : schedule.chains);
    computeRows(count, 1);
  }

  /// Rows are constant distances apart unless a tile can span the end of an image row.
  SmallVector<Point> rowPoints(const Point &batch, const Index &first, int64_t count) {
    bool staysInRow = !rowShape.empty() && isMultiple(rowShape.back(), schedule.rows);
    bool wrapsOnce =
        rowShape.size() == 2 && surely(rowShape.back() >= count) && !first.isConstant();
    SmallVector<Point> points{joined(batch, builder.unflatten(first, rowShape))};
    for (int64_t row = 1; row < count; ++row) {
      if (staysInRow)
        points.push_back(advanced(points.front(), row));
      else if (wrapsOnce)
        points.push_back(wrapped(advanced(points.front(), row)));
      else if (rowShape.size() > 1 && rowShape.isOpen())
        points.push_back(following(points.back()));
      else
        points.push_back(joined(batch, builder.unflatten(first + row, rowShape)));
    }
    return points;
  }

  /// A pixel past the end of its row moves to the next, which takes no division.
  Point wrapped(Point pixel) {
    Expr isPast = builder.wrap(builder.valueOf(pixel.back())) >= rowShape.back();
    Index carry(select(isPast, builder.wrap(builder.valueOf(1)), 0).value(), {0, 1});
    pixel.end()[-2] = pixel.end()[-2] + carry;
    return advanced(std::move(pixel), carry * -rowShape.back());
  }

  /// The next pixel, by carries: a division by an open extent is slow.
  Point following(Point pixel) {
    Expr carry = builder.wrap(builder.valueOf(1));
    for (auto [place, extent] : llvm::zip(llvm::reverse(pixel), llvm::reverse(rowShape))) {
      Expr next = builder.wrap(builder.valueOf(place)) + carry;
      if (&extent != rowShape.begin()) {
        Expr isPast = next >= extent;
        carry = select(isPast, next.constant(int64_t{1}), 0);
        next = select(isPast, 0, next);
      }
      place = {next.value(), {0, extent - 1}};
    }
    return pixel;
  }

  int64_t groupsAtOnce() {
    return cpu::groupsAtOnce(dot, op.getNarrowGroups(),
                             dot.form == DotInstruction::Form::AlongDepth ? runGroups : Extent(0));
  }

  /// `run` is a point of the depth's outer axes, and `k` counts groups along its last.
  Index groupsBefore(const Point &run, const Index &k) const {
    return valueAt(prim::Linear::rowMajor(ShapeRef(problem.depth).drop_back()), run) * runGroups +
           k;
  }

  Point operandAt(const Point &row, const Point &run, const Index &k) const {
    return joined(joined(joined(row, Index(0)), run), k * group);
  }

  /// Adds `count` groups from `k` of a run. Their weights are in the panel from `weights` on.
  void addTerms(MutableArrayRef<Expr> sums, ArrayRef<Point> rows, const Point &run, const Index &k,
                const Point &weights, int64_t count) {
    auto firsts =
        llvm::map_to_vector(rows, [&](const Point &row) { return operandAt(row, run, k); });
    addProducts(builder, dot, {lhs, rhs, firsts, joined(rows.front(), weights), count}, sums);
  }

  /// `sums` has one vector of the panel for each row.
  Exprs addSpareGroups(Exprs sums, ArrayRef<Point> rows, const Panel &panel, int64_t vector) {
    int64_t spare = op.getSpareGroups();
    Index list =
        valueAt(rhs.layout.offset, joined(rows.front(), {panel.number, groups + spare, 0})) +
        vector * (spare + 1);
    auto listed = [&](const Index &place, Extent most) {
      Value entry = kernel::LoadOp::create(builder, builder.getI32Type(), rhs.buffer,
                                           builder.valueOf(list + place));
      return Index(arith::IndexCastOp::create(builder, builder.getIndexType(), entry), {0, most});
    };
    return builder.loop(0, listed(0, spare), 1, std::move(sums), [&](const Index &i, Exprs totals) {
      Point run = builder.unflatten(listed(i + 1, groups - 1),
                                    joined(ShapeRef(problem.depth).drop_back(), runGroups));
      Index k = run.pop_back_val();
      addTerms(totals, rows, run, k, {panel.number, i + groups, vector * lanes}, 1);
      return totals;
    });
  }

  /// Each of a block's whole tiles fetches its share of the next panel, a little in each group.
  void prefetch(const Point &row, const Panel &panel, const Index &turn, const Index &k,
                int64_t count) {

    Extent panelRows = rhs.layout.shape[problem.rank()];
    int64_t turns = std::min(schedule.blockRows, product(rowShape).greatest()) / schedule.rows;
    int64_t share =
        ceilDiv(panelWidth * panelRows.typical(), std::max<int64_t>(turns * groups.typical(), 1));

    Index start = valueAt(rhs.layout.offset, joined(row, {panel.number, panelRows, 0})) +
                  (turn * groups + k) * share;
    prefetchRun(builder, rhs.buffer, start, share * count);
  }

  /// Adds the products along the last axis of the depth to each chain of a tile's sums.
  Exprs addRun(Exprs sums, ArrayRef<Point> rows, const Panel &panel, const Point &run,
               const std::optional<Index> &turn) {
    int64_t chains = schedule.chains;
    auto addGroups = [&](const Index &first, int64_t count, Exprs inner) {
      size_t tileSize = inner.size() / chains;
      if (schedule.prefetches && turn)
        prefetch(rows.front(), panel, *turn, groupsBefore(run, first), count);
      else if (problem.streamsWeights && rows.size() <= 2)
        prefetchAhead(builder, rhs.buffer,
                      valueAt(rhs.layout.offset,
                              joined(rows.front(), {panel.number, groupsBefore(run, first), 0})),
                      count * panelWidth);
      for (int64_t i = 0; i < count; i += groupsAtOnce())
        addTerms(MutableArrayRef(inner).slice(i / groupsAtOnce() % chains * tileSize, tileSize),
                 rows, run, first + i, {panel.number, groupsBefore(run, first + i), 0},
                 std::min(groupsAtOnce(), count - i));
      return inner;
    };
    constexpr int64_t shortRun = 4;
    int64_t unroll =
        !runGroups.isOpen() && runGroups <= std::max(shortRun, groupsAtOnce()) && chains == 1
            ? runGroups.stored()
            : std::max(chains * groupsAtOnce(), schedule.unroll);
    Extent end = runGroups - runGroups % unroll;
    auto addRest = [&](Exprs block) {
      if (!runGroups.isOpen())
        return addGroups(end, runGroups - end, std::move(block));
      return builder.loop(
          end, runGroups, 1, std::move(block),
          [&](const Index &first, Exprs inner) { return addGroups(first, 1, std::move(inner)); });
    };
    auto addRange = [&](const Index &begin, const Index &limit, Exprs outer) {
      return builder.loop(begin, limit, unroll, std::move(outer),
                          [&](const Index &first, Exprs inner) {
                            return addGroups(first, unroll, std::move(inner));
                          });
    };
    // The error of a float sum grows with its length, so a long one is taken in blocks, each from
    // zero. The totals wait on the stack meanwhile.
    int64_t longest = longestSum * chains;
    if (!holdsEachRun() &&
        (group > 1 || surely(groups <= longest) || surely(runGroups < longest / 2)))
      return addRest(addRange(0, end, std::move(sums)));
    auto addBlock = [&](Exprs totals, function_ref<Exprs(Exprs)> add) {
      if (holdsEachRun())
        return inTile(std::move(totals), std::ssize(rows), add);
      for (Exprs block = add(Exprs(totals.size(), problem.identity(builder, lanes)));
           auto [total, part] : llvm::zip_equal(totals, block))
        total = total + part;
      return totals;
    };
    int64_t length = roundUp(longest, unroll);
    if (!end.isOpen())
      length = end ? roundUp(ceilDiv(end, ceilDiv(end, longest)), unroll).stored() : 1;
    sums = builder.loop(0, end, length, std::move(sums), [&](const Index &first, Exprs totals) {
      return addBlock(std::move(totals), [&](Exprs block) {
        return addRange(first, builder.lesser(first + length, end), std::move(block));
      });
    });

    return holdsEachRun() && end != runGroups ? addBlock(std::move(sums), addRest)
                                              : addRest(std::move(sums));
  }

  /// Whether sums that are held in less precision would get too long over the whole depth.
  bool holdsEachRun() const { return startsFromZero(dot) && maybe(groups > longestSum); }

  Exprs inTile(Exprs sums, int64_t rows, function_ref<Exprs(Exprs)> add) {
    Exprs held = add(enterTile(builder, dot, sums, rows * schedule.chains));
    return leaveTile(builder, dot, held, std::move(sums), rows * schedule.chains);
  }

  Exprs startTile(ArrayRef<Point> rows, const Panel &panel) {
    int64_t columnAxis = problem.rank() - 1;
    Exprs sums;
    for (const Point &row : rows)
      for (int64_t column = 0; column < panel.columns; column += lanes)
        sums.push_back(problem.start(builder, joined(row, panel.column + column),
                                     {columnAxis, std::min(lanes, panel.columns - column), lanes}));
    return sums;
  }

  /// `turn` counts the whole tiles of a block.
  void computeTile(ArrayRef<Point> rows, const Panel &panel, const std::optional<Index> &turn) {
    Exprs sums = startTile(rows, panel);
    size_t tileSize = sums.size();
    sums.resize(tileSize * schedule.chains, problem.identity(builder, lanes));

    auto addDepth = [&](Exprs held) {
      return builder.loopNest(ShapeRef(problem.depth).drop_back(), std::move(held),
                              [&](const Point &run, Exprs outer) {
                                return addRun(std::move(outer), rows, panel, run, turn);
                              });
    };
    sums = holdsEachRun() ? addDepth(sums) : inTile(sums, std::ssize(rows), addDepth);
    for (size_t i = tileSize; i < sums.size(); ++i)
      sums[i % tileSize] = sums[i % tileSize] + sums[i];

    sums.truncate(tileSize);
    finishTile(std::move(sums), rows, panel);
  }

  /// A line's last tile moves back to end with the line, and a pair's missing tile repeats the
  /// other. Neither finishes a row again.
  void computePair(TileMicroKernel &tiles, TileShape shape, const Point &batch, const Index &pair,
                   const Panel &panel) {
    constexpr int64_t leastPrefetched = 64 << 10;
    Shape grid = joined(rowShape.drop_back(), shape.inLine);
    auto startOf = [&](const Index &tile) {
      Point point = builder.unflatten(builder.lesser(tile, product(grid) - 1), grid);
      Index wanted = point.back() * (shape.height.isOpen() ? Extent(tileSide) : shape.height);
      point.back() = builder.lesser(wanted, rowShape.back() - shape.height);
      return std::pair(joined(batch, point), wanted - point.back());
    };
    std::array starts{startOf(pair * 2).first, startOf(pair * 2 + 1).first};
    ShapeRef runs = ShapeRef(problem.depth).drop_back();
    int64_t vectors = ceilDiv(panel.columns, lanes), covered = runGroups - runGroups % shape.depth;
    Index turn = builder.divide(pair, schedule.blockRows).second;
    tiles.clear(vectors);
    builder.loopNest(runs, {}, [&](const Point &run, Exprs none) {
      builder.loop(0, covered, shape.depth, [&](const Index &k) {
        if ((groups * problem.shape.back()).typical() * 4 >= leastPrefetched)
          prefetch(starts[0], panel, turn, groupsBefore(run, k), shape.depth);
        auto firsts =
            llvm::map_to_vector(starts, [&](const Point &row) { return operandAt(row, run, k); });
        tiles.add(lhs, firsts, problem.rank() - 2, rhs,
                  joined(starts[0], {panel.number, groupsBefore(run, k), 0}), vectors);
      });
      return none;
    });
    tiles.store(vectors);

    builder.loop(0, builder.lesser(Index(product(grid)) - pair * 2, 2), 1, [&](const Index &half) {
      std::pair start = startOf(pair * 2 + half);
      builder.loop(start.second, shape.height, 1, [&](const Index &number) {
        Point row = advanced(start.first, number);
        Exprs sums = startTile(row, panel);
        for (auto [vector, sum] : llvm::enumerate(sums))
          sum = sum + tiles.sums(half, number, vector);
        sums = builder.loopNest(
            covered < runGroups ? runs : ShapeRef(), sums, [&](const Point &run, Exprs inner) {
              for (int64_t k = covered; k < runGroups; ++k)
                addTerms(inner, row, run, k, {panel.number, groupsBefore(run, k), 0}, 1);
              return inner;
            });
        finishTile(sums, row, panel);
      });
    });
  }

  void finishTile(Exprs sums, ArrayRef<Point> rows, const Panel &panel) {
    size_t tileSize = sums.size(), vectors = tileSize / rows.size();
    int64_t columnAxis = problem.rank() - 1;
    for (size_t vector = 0; op.getSpareGroups() != 0 && vector < vectors; ++vector) {
      Exprs column;
      for (size_t i = vector; i < tileSize; i += vectors)
        column.push_back(sums[i]);
      for (auto [row, sum] : llvm::enumerate(addSpareGroups(column, rows, panel, vector)))
        sums[row * vectors + vector] = sum;
    }
    for (auto [i, row] : llvm::enumerate(rows))
      problem.finish(builder, joined(row, panel.column), {columnAxis, panel.columns, lanes},
                     ArrayRef(sums).slice(i * vectors, vectors));
  }

  KernelBuilder &builder;
  Problem &problem;
  const Tensor &lhs, &rhs;
  int64_t lanes, panelWidth;
  prim::PackedContractOp op;
  int64_t group;
  DotInstruction dot;
  /// Groups along the last axis of the depth, and along all of it.
  Extent runGroups = 0, groups = 0;
  ShapeRef batchShape, rowShape;
  GemmSchedule schedule;
};

} // namespace

Generated generateGemm(KernelBuilder &builder, Problem &problem, const Target &target,
                       Tuning &tuning) {
  Tuning none;
  bool isTuned =
      !problem.op->hasAttr(program::fallback) && !problem.op->hasAttr(program::suitsTiles);
  GemmGenerator generator(builder, problem, target, isTuned ? tuning : none);
  if (target.hasTiles && generator.suitsTiles())
    return {"tiles", generator.generateWithTiles(target)};
  return {"gemm", generator.generate()};
}

} // namespace ingot::cpu
