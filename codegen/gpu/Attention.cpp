// Attention with a running softmax, as on a CPU. A work-group takes one query. For each block of
// keys, every item scores one key, and then sums a share of the block's values for one column.
#include "codegen/gpu/Generators.h"
#include "dialect/kernel/Exponentials.h"

#include <cfloat>

namespace ingot::gpu {

Generated generateAttention(KernelBuilder &builder, const GpuProfile &gpu, const Problem &problem) {
  const Tensor &queries = problem.sources[0], &keys = problem.sources[1];
  int64_t last = problem.rank() - 1, depth = keys.layout.shape[last], width = problem.shape[last];
  Extent keyCount = keys.layout.shape[last - 1];
  ShapeRef tasks = ShapeRef(problem.shape).drop_back();
  Point query = builder.unflatten(addTask(builder, product(tasks)), tasks);
  Point batch(ArrayRef<Index>(query).drop_back());
  Tensor shared =
      inScratch(builder, gpu, addScratch(builder), 0, {2, gpu.groupSize}, builder.getF32Type());
  int64_t columns = std::min<int64_t>(llvm::bit_ceil<uint64_t>(width), gpu.groupSize);
  int64_t splits = gpu.groupSize / columns, run = std::min(gpu.vectorWidth, gpu.groupSize);
  Index item = itemInGroup(builder, gpu), split, column;
  std::tie(split, column) = builder.divide(item, columns);
  auto real = [&](float value) { return builder.constant(builder.getF32FloatAttr(value)); };

  auto scoreOf = [&](const Index &key) {
    int64_t step = std::gcd(depth, gpu.vectorWidth), together = std::gcd(depth, 4 * step);
    Exprs dot = builder.loop(0, depth, together, {real(0)}, [&](const Index &first, Exprs sum) {
      for (int64_t k = 0; k < together; k += step)
        for (auto [a, b] :
             llvm::zip_equal(loadRun(builder, queries, joined(query, first + k), last, step),
                             loadRun(builder, keys, joined(batch, {key, first + k}), last, step)))
          sum[0] = mulAdd(a, b, sum[0]);
      return sum;
    });
    return problem.score(builder, dot[0],
                         llvm::map_to_vector(problem.extras, [&](const Tensor &extra) {
                           return builder.load(extra, joined(query, key));
                         }));
  };
  // What is carried: the greatest score, and this item's shares of the weights and of the result.
  auto addBlock = [&](const Index &start, Exprs carried) {
    Index count = builder.lesser(Index(keyCount) - start, gpu.groupSize);
    Expr score = builder.choose(
        builder.inRange(start + item, keyCount), [&] { return Exprs{scoreOf(start + item)}; },
        [&] { return Exprs{real(-INFINITY)}; })[0];
    builder.store(shared, {0, item}, score);
    kernel::BarrierOp::create(builder);
    Expr peak = builder.loop(0, count, run, {carried[0]}, [&](const Index &first, Exprs most) {
      for (Expr other : loadRun(builder, shared, {0, first}, 1, run))
        most[0] = max(other, most[0]);
      return most;
    })[0];
    builder.store(shared, {1, item}, expandExp(score - peak));
    kernel::BarrierOp::create(builder);
    Exprs sums =
        builder.loop(split, count, splits, Exprs(carried.size() - 1, real(0)),
                     [&](const Index &key, Exprs inner) {
                       Expr weight = builder.load(shared, {1, key});
                       inner[0] = inner[0] + weight;
                       for (auto [i, sum] : llvm::enumerate(llvm::drop_begin(inner))) {
                         Point at = joined(
                             batch, {start + key, builder.lesser(column + i * columns, width - 1)});
                         sum = mulAdd(weight, builder.load(problem.sources[2], at), sum);
                       }
                       return inner;
                     });
    Expr scale = expandExp(carried[0] - peak);
    for (auto [total, sum] : llvm::zip_equal(llvm::drop_begin(carried), sums))
      total = mulAdd(total, scale, sum);
    carried[0] = peak;
    return carried;
  };
  Exprs ends(2 + ceilDiv(width, columns), real(0));
  ends[0] = real(-FLT_MAX);
  ends = builder.loop(0, keyCount, gpu.groupSize, ends, addBlock);

  if (splits > 1) {
    kernel::BarrierOp::create(builder);
    builder.store(shared, {0, item}, ends[1]);
    builder.store(shared, {1, item}, ends[2]);
    kernel::BarrierOp::create(builder);
    for (int64_t row : {0, 1}) {
      ends[row + 1] = real(0);
      for (int64_t other : llvm::seq(splits))
        ends[row + 1] = ends[row + 1] + builder.load(shared, {row, column + other * columns});
    }
  }
  for (auto [i, sum] : llvm::enumerate(llvm::drop_begin(ends, 2))) {
    Index own = item + i * columns;
    Expr result = problem.normalize(sum, ends[1]);
    builder.when(builder.inRange(own, width), [&] {
      for (const Tensor &output : problem.outputs)
        builder.store(output, joined(query, own), result);
    });
  }
  return {"attention", product(tasks), 2 * gpu.groupSize * byteWidth(builder.getF32Type())};
}

} // namespace ingot::gpu
