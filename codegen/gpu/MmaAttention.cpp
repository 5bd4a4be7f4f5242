// Attention on the matrix units. Each warp has 16 queries, and the keys come in blocks with a
// running softmax. The four items that hold a query's scores agree on their greatest through local
// memory, and the weights go through it as halves, to become a factor of the second product.
#include "codegen/gpu/Fragments.h"
#include "dialect/kernel/Exponentials.h"
#include "dialect/kernel/GpuOps.h"

#include <cfloat>

namespace ingot::gpu {
namespace {

constexpr int64_t groupQueries = 64, itemsOfQuery = 4;

class MmaAttention {
public:
  MmaAttention(KernelBuilder &builder, const GpuProfile &profile, const Problem &problem)
      : builder(builder), gpu(profile), problem(problem), queryCount(problem.shape.end()[-2]),
        keyCount(problem.sources[1].layout.shape.end()[-2]),
        depth(padded(problem.sources[1].layout.shape.back())), width(padded(problem.shape.back())),
        blockKeys(depth + width > mostMmaWidth ? 32 : 64) {
    gpu.groupSize = groupQueries / fragmentSide * warpSize;
  }

  Generated generate() {
    Shape grid = joined(ShapeRef(problem.shape).drop_back(2), ceilDiv(queryCount, groupQueries));
    batch = builder.unflatten(addTask(builder, product(grid)), grid);
    firstQuery = batch.pop_back_val() * groupQueries;
    scratch = addScratch(builder);
    std::tie(top, lane) = builder.divide(itemInGroup(builder, gpu), warpSize);
    top = top * fragmentSide;

    Tensor values = problem.sources[2];
    values.layout = withLastAxesSwapped(values.layout);
    addSlice(problem.sources[0], false, groupQueries, depth);
    addSlice(problem.sources[1], true, blockKeys, depth);
    addSlice(values, true, width, blockKeys);
    addSlice({values.buffer, prim::Layout::dense({groupQueries, blockKeys})}, false, groupQueries,
             blockKeys);
    shared = inScratch(builder, gpu, scratch, bases.back(), {groupQueries, itemsOfQuery},
                       builder.getF32Type());

    slices[Queries].fetch(bases[Queries], firstQuery, 0);
    // What is carried: for each of an item's two queries the greatest score and its share of the
    // weights' sum, and then the fragments of the result.
    Exprs ends{real(-FLT_MAX), real(-FLT_MAX), real(0), real(0)};
    ends.append(width / fragmentSide, real(0, fragmentSums));
    finish(builder.loop(0, keyCount, blockKeys, ends, [&](const Index &start, Exprs carried) {
      return addBlock(start, std::move(carried));
    }));
    return {"mma_attention", product(grid), bases.back() + groupQueries * itemsOfQuery * 4,
            gpu.groupSize};
  }

private:
  enum Slice : uint8_t { Queries, Keys, Values, Weights };

  static int64_t padded(int64_t count) {
    return llvm::bit_ceil<uint64_t>(std::max(count, fragmentSide));
  }

  static prim::Layout withLastAxesSwapped(prim::Layout layout) {
    for (Shape *axes : {&layout.shape, &layout.offset.strides})
      std::swap(axes->back(), axes->end()[-2]);
    return layout;
  }

  Expr real(float value, int64_t lanes = 1) {
    return builder.constant(builder.getF32FloatAttr(value), lanes);
  }

  void addSlice(const Tensor &factor, bool isRhs, int64_t side, int64_t sliceDepth) {
    ShapeRef shape = factor.layout.shape;
    slices.emplace_back(
        builder, gpu, scratch,
        SharedSlice::Source{factor,
                            isRhs,
                            shape.end()[-2],
                            {shape.back()},
                            [this](const Index &place) { return joined(batch, place); }},
        side, sliceDepth);
    bases.push_back(bases.back() + slices.back().bytes());
  }

  void multiply(Slice lhs, Slice rhs, int64_t terms, MutableArrayRef<Expr> sums) {
    for (int64_t k : llvm::seq(terms / fragmentSide)) {
      Exprs columns;
      for (int64_t at : llvm::seq(std::ssize(sums)))
        columns.push_back(slices[rhs].fragment(bases[rhs], at * fragmentSide, k));
      multiplyFragments(builder, scratch, "f16", slices[lhs].fragment(bases[lhs], top, k), columns,
                        sums);
    }
  }

  static int64_t queryOf(int64_t sum) { return sum / 2 % 2; }

  /// Combines a value for each of this item's queries with those of the other items that share it.
  void combineItems(kernel::Combiner combiner, MutableArrayRef<Expr> values) {
    auto rowOf = [&](int64_t query) { return top + placeOfSum(builder, lane, 2 * query)[0]; };
    for (int64_t query : {0, 1})
      builder.store(shared, {rowOf(query), builder.divide(lane, itemsOfQuery).second},
                    values[query]);
    kernel::BarrierOp::create(builder);
    for (int64_t query : {0, 1}) {
      Exprs all = loadRun(builder, shared, {rowOf(query), 0}, 1, itemsOfQuery);
      values[query] =
          combine(combiner, combine(combiner, all[0], all[1]), combine(combiner, all[2], all[3]));
    }
  }

  Exprs scoresOf(const Index &start) {
    Exprs dots(blockKeys / fragmentSide, real(0, fragmentSums)), scores;
    multiply(Queries, Keys, depth, dots);
    for (int64_t i : llvm::seq(std::ssize(dots) * fragmentSums)) {
      auto [row, column] = placeOfSum(builder, lane, i % fragmentSums);
      Index key = start + column + i / fragmentSums * fragmentSide;
      Point point = joined(batch, {builder.lesser(firstQuery + top + row, queryCount - 1),
                                   builder.lesser(key, keyCount - 1)});
      Expr score = problem.score(builder, builder.lane(dots[i / fragmentSums], i % fragmentSums),
                                 llvm::map_to_vector(problem.extras, [&](const Tensor &extra) {
                                   return builder.load(extra, point);
                                 }));
      Condition exists = builder.inRange(key, keyCount);
      scores.push_back(exists.isNever ? real(-INFINITY)
                       : exists.value ? select(builder.wrap(exists.value), score, real(-INFINITY))
                                      : score);
    }
    return scores;
  }

  Exprs addBlock(const Index &start, Exprs carried) {
    slices[Keys].fetch(bases[Keys], start, 0);
    slices[Values].fetch(bases[Values], 0, start);
    kernel::CommitCopiesOp::create(builder);
    awaitSlices(builder, 0);
    Exprs scores = scoresOf(start), peaks(ArrayRef<Expr>(carried).take_front(2)), scales;
    for (auto [i, score] : llvm::enumerate(scores))
      peaks[queryOf(i)] = max(score, peaks[queryOf(i)]);
    combineItems(kernel::Combiner::Max, peaks);
    for (int64_t query : {0, 1}) {
      scales.push_back(expandExp(std::exchange(carried[query], peaks[query]) - peaks[query]));
      carried[2 + query] = carried[2 + query] * scales[query];
    }
    for (int64_t i = 0; i < std::ssize(scores); i += 2) {
      Exprs pair{expandExp(scores[i] - peaks[queryOf(i)]),
                 expandExp(scores[i + 1] - peaks[queryOf(i)])};
      carried[2 + queryOf(i)] = carried[2 + queryOf(i)] + (pair[0] + pair[1]);
      auto [row, column] = placeOfSum(builder, lane, i % fragmentSums);
      storeSwizzled(builder, scratch, top * (2 * blockKeys) + bases[Weights], row,
                    (column + i / fragmentSums * fragmentSide) * 2, 2 * blockKeys,
                    builder.getF16Type(), pair);
    }
    kernel::BarrierOp::create(builder);
    MutableArrayRef<Expr> mixed = MutableArrayRef(carried).drop_front(4);
    for (Expr &sums : mixed)
      sums = builder.wrap(kernel::ScaleFragmentOp::create(builder, sums.type(), sums.value(),
                                                          scales[0].value(), scales[1].value()));
    multiply(Weights, Values, blockKeys, mixed);
    kernel::BarrierOp::create(builder);
    return carried;
  }

  void finish(Exprs ends) {
    MutableArrayRef<Expr> totals = MutableArrayRef(ends).slice(2, 2);
    combineItems(kernel::Combiner::Sum, totals);
    int64_t length = problem.shape.back() % 2 == 0 ? 2 : 1, last = problem.rank() - 1;
    for (int64_t i = 0; i < width / fragmentSide * fragmentSums; i += length) {
      auto [row, column] = placeOfSum(builder, lane, i % fragmentSums);
      Point point =
          joined(batch, {firstQuery + top + row, column + i / fragmentSums * fragmentSide});
      Exprs run;
      for (int64_t at : llvm::seq(i, i + length))
        run.push_back(problem.normalize(
            builder.lane(ends[4 + at / fragmentSums], at % fragmentSums), totals[queryOf(i)]));
      builder.when(builder.inRange(point[last - 1], queryCount,
                                   builder.inRange(point[last], problem.shape.back())),
                   [&] {
                     for (const Tensor &output : problem.outputs)
                       builder.store(output, point, run, {last, length, 1});
                   });
    }
  }

  KernelBuilder &builder;
  GpuProfile gpu;
  const Problem &problem;
  Extent queryCount, keyCount;
  /// Of the keys and of the values, as powers of two.
  int64_t depth, width, blockKeys;
  Value scratch;
  SmallVector<SharedSlice, 0> slices;
  /// Where each slice starts, and then `shared`.
  SmallVector<int64_t> bases{0};
  Tensor shared;
  Point batch;
  /// `top` is the warp's first query in the work-group.
  Index firstQuery, top, lane;
};

} // namespace

Generated generateMmaAttention(KernelBuilder &builder, const GpuProfile &gpu,
                               const Problem &problem) {
  return MmaAttention(builder, gpu, problem).generate();
}

} // namespace ingot::gpu
