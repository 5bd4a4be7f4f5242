// The GEMM of weights that are packed in blocks. The micro-tile unpacks them in its registers, so
// one copy serves many rows and a single one, which then costs one pass over them.
#include "codegen/cpu/kernels/Generators.h"
#include "codegen/cpu/microtiles/MicroTile.h"

namespace ingot::cpu {
namespace {

class BlockGemmGenerator {
public:
  BlockGemmGenerator(KernelBuilder &builder, const Problem &problem, const Target &target)
      : builder(builder), problem(problem), op(cast<prim::PackedBlockContractOp>(problem.op)),
        lhs(problem.sources[0]), weights(problem.sources[1]), scales(problem.sources[2]),
        dot(*target.findDot([&](auto &known) { return known.name == op.getInstruction(); })),
        lanes(target.lanes), bits(static_cast<int64_t>(op.getBits())), fields(8 / bits),
        blocks(scales.layout.shape[1]), blockLength(lhs.layout.shape[1] / blocks) {
    // With bytes, each result has a sum for the block and a total.
    int64_t rowRegisters = (dot.group() == 1 ? 1 : 2) * vectors +
                           (dot.form == DotInstruction::Form::Broadcast ? 0 : 1);
    tileRows = std::clamp<int64_t>((target.registers - 8) / rowRegisters, 2, 8) / 2 * 2;
    int64_t rowBytes = lhs.layout.shape[1] * byteWidth(elementOf(lhs.buffer));
    blockRows = roundUp(std::max<int64_t>(target.l2Bytes / 4 / rowBytes, 16), tileRows);
  }

  Extent generate() {
    Extent rows = problem.shape[0], columns = problem.shape[1];
    int64_t width = vectors * lanes;
    Shape tasks{ceilDiv(rows, blockRows), ceilDiv(columns, width)};
    return forEachTask(builder, tasks, [&](const Point &task) {
      builder.tile(task[1], columns, width, [&](const Index &column, int64_t count) {
        Index first = task[0] * blockRows;
        Extent whole = rows - rows % tileRows;
        builder.loop(first, builder.lesser(first + blockRows, whole), tileRows,
                     [&](const Index &row) { computeTile(row, tileRows, column, count); });
        builder.when(builder.inRange(task[0] - (tasks[0] - 1), 1), [&] {
          Extent pairs = tileRows > 2 ? rows - rows % 2 : whole;
          builder.loop(whole, pairs, 2,
                       [&](const Index &row) { computeTile(row, 2, column, count); });
          builder.loop(pairs, rows, 1,
                       [&](const Index &row) { computeTile(row, 1, column, count); });
        });
      });
    });
  }

private:
  static constexpr int64_t vectors = 2, sliceLength = 16;

  Expr loadColumns(const Tensor &tensor, const Index &panel, const Index &row, int64_t vector) {
    return builder.load(tensor, {panel, row, vector * lanes}, {2, lanes, lanes});
  }

  /// Visits a block in slices of 16 weights, with where each starts along the depth and in the
  /// panel.
  Exprs forEachSlice(const Index &block, Exprs sums, int64_t together,
                     function_ref<void(const Index &, const Index &, Exprs &)> body) {
    int64_t slices = blockLength / sliceLength;
    together = std::gcd(together, slices);
    return builder.loop(0, slices, together, std::move(sums), [&](const Index &first, Exprs inner) {
      for (int64_t i : llvm::seq(together)) {
        Index slice = block * slices + first + i;
        body(slice * sliceLength, slice * (sliceLength * bits / 32), inner);
      }
      return inner;
    });
  }

  Exprs addFloats(const Index &row, const Index &panel, const Index &block, Exprs totals) {
    Exprs units = llvm::map_to_vector(llvm::seq(vectors), [&](int64_t vector) {
      return loadColumns(scales, panel, block, vector);
    });
    auto addSlice = [&](const Index &k, const Index &words, Exprs &sums) {
      for (int64_t i : llvm::seq(sliceLength)) {
        int64_t low = i % 4 * 8 + i / 4 % fields * bits;
        Exprs reals = llvm::map_to_vector(llvm::seq(vectors), [&](int64_t vector) {
          Expr word = loadColumns(weights, panel, words + i / 4 / fields, vector);
          return toF32((word << (32 - bits - low)) >> (32 - bits)) * units[vector];
        });
        for (auto [at, sum] : llvm::enumerate(sums)) {
          Expr x = builder.load(lhs, {row + static_cast<int64_t>(at) / vectors, k + i});
          sum = mulAdd(builder.splat(x, lanes), reals[at % vectors], sum);
        }
      }
    };
    return forEachSlice(block, std::move(totals), 1, addSlice);
  }

  Exprs addBytes(const Index &row, const Index &panel, const Index &block, Exprs totals) {
    int64_t rows = std::ssize(totals) / vectors;
    auto ofRow = [&](const Tensor &tensor, size_t at) {
      return builder.splat(builder.load(tensor, {row + static_cast<int64_t>(at) / vectors, block}),
                           lanes);
    };
    auto addSlice = [&](const Index &k, const Index &words, Exprs &sums) {
      int64_t groups = groupsAtOnce(dot, dot.sum == DotInstruction::Sum::Narrow ? 2 : 0, 0);
      for (int64_t first = 0; first < sliceLength / 4; first += groups) {
        auto unpack = [&](int64_t group, int64_t column) {
          group += first + column / vectors;
          Expr word = loadColumns(weights, panel, words + group / fields, column % vectors);
          return bits == 8 ? word
                           : (word >> group % fields * bits) & ((1 << bits) - 1) * 0x01010101;
        };
        auto firsts = llvm::map_to_vector(llvm::seq(rows),
                                          [&](int64_t i) { return Point{row + i, k + first * 4}; });
        addProducts(builder, dot, {lhs, weights, firsts, {}, groups, unpack}, sums);
      }
    };
    Exprs starts = llvm::map_to_vector(llvm::seq(totals.size()),
                                       [&](size_t at) { return ofRow(problem.sources[4], at); });
    Exprs held = forEachSlice(block, enterTile(builder, dot, starts, rows), 2, addSlice);
    for (auto [at, sum] : llvm::enumerate(leaveTile(builder, dot, held, starts, rows))) {
      Expr unit = loadColumns(scales, panel, block, at % vectors) * ofRow(problem.sources[3], at);
      totals[at] = mulAdd(toF32(sum), unit, totals[at]);
    }
    return totals;
  }

  void computeTile(const Index &row, int64_t rows, const Index &column, int64_t columns) {
    Index panel = builder.divide(column, vectors * lanes).first;
    Exprs totals = builder.loop(
        0, blocks, 1, Exprs(rows * vectors, problem.identity(builder, lanes)),
        [&](const Index &block, Exprs sums) {
          if (problem.streamsWeights) {
            int64_t words = blockLength * bits / 32;
            prefetchAhead(builder, weights.buffer,
                          valueAt(weights.layout.offset, {panel, block * words, 0}),
                          std::min<int64_t>(words, 32) * vectors * lanes);
            prefetchAhead(builder, scales.buffer, valueAt(scales.layout.offset, {panel, block, 0}),
                          vectors * lanes);
          }
          return dot.group() == 1 ? addFloats(row, panel, block, std::move(sums))
                                  : addBytes(row, panel, block, std::move(sums));
        });
    for (int64_t i : llvm::seq(rows))
      problem.finish(builder, {row + i, column}, {1, columns, lanes},
                     ArrayRef(totals).slice(i * vectors, vectors));
  }

  KernelBuilder &builder;
  const Problem &problem;
  prim::PackedBlockContractOp op;
  const Tensor &lhs, &weights, &scales;
  DotInstruction dot;
  int64_t lanes, bits, fields, blocks, blockLength;
  /// The rows of a tile, and those that meet every panel before the next rows do.
  int64_t tileRows, blockRows;
};

} // namespace

Generated generateBlockGemm(KernelBuilder &builder, const Problem &problem, const Target &target) {
  return {"blocks", BlockGemmGenerator(builder, problem, target).generate()};
}

} // namespace ingot::cpu
