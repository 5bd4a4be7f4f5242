// Attention with a running softmax. The keys come in blocks. Each block's weights are taken from
// the greatest score so far, and what was summed under a lesser one is scaled down to match.
//
// With many queries, each has a lane, so that nothing is combined across lanes. With few, as for a
// decoder's next token, the lanes run along the width and then along the keys.
#include "codegen/cpu/kernels/Generators.h"
#include "codegen/cpu/kernels/Shuffles.h"
#include "dialect/kernel/Exponentials.h"

#include <cfloat>

namespace ingot::cpu {
namespace {

class AttentionGenerator {
public:
  AttentionGenerator(KernelBuilder &builder, const Problem &problem, const Target &target)
      : builder(builder), problem(problem), queries(problem.sources[0]), keys(problem.sources[1]),
        values(problem.sources[2]), lanes(target.lanes), tileWidth(vectors * lanes),
        tileRows(target.registers >= 32 ? 8 : 4), last(problem.rank() - 1),
        depth(keys.layout.shape.back()), width(problem.shape.back()),
        queryCount(problem.shape[last - 1]), keyCount(keys.layout.shape[last - 1]) {}

  Extent generate() {
    auto type = MemRefType::get({(depth + width + blockKeys) * tileWidth}, builder.getF32Type(),
                                AffineMap(), builder.getI64IntegerAttr(1));
    Shape tasks = joined(ShapeRef(problem.shape).drop_back(2), ceilDiv(queryCount, tileWidth));
    return forEachTask(builder, tasks, [&](Point task) {
      Value stack = kernel::LocalOp::create(builder, type);
      Tensor all{stack, prim::Layout::dense({depth + width + blockKeys, tileWidth})};
      turned = {stack, all.layout.sliced(0, 0, depth)};
      mixed = {stack, all.layout.sliced(0, depth, width)};
      scores = {stack, all.layout.sliced(0, depth + width, blockKeys)};
      Index first = task.pop_back_val() * tileWidth;
      batch = task;
      // Beyond this many, a whole tile takes no longer.
      int64_t few = lanes == 1 ? 0 : tileWidth / 3;
      builder.when(
          builder.inRange(first + few, queryCount), [&] { attendMany(first); },
          [&] {
            if (few > 0)
              builder.loop(first, queryCount, 1, [&](const Index &query) { attendOne(query); });
          });
    });
  }

private:
  static constexpr int64_t vectors = 2, blockKeys = 64, keysAhead = 16;

  Point at(const Index &row, const Index &column) const { return joined(batch, {row, column}); }
  Expr floats(float value) { return builder.constant(builder.getF32FloatAttr(value), lanes); }
  Expr read(const Tensor &scratch, const Index &row, int64_t vector) {
    return builder.load(scratch, {row, vector * lanes}, {1, lanes, lanes});
  }
  void write(const Tensor &scratch, const Index &row, int64_t vector, Expr value) {
    builder.store(scratch, {row, vector * lanes}, value, {1, lanes, lanes});
  }
  static Index upTo(const Index &index, Extent end, int64_t step) {
    return isMultiple(end, step) ? index : index.limitedTo(end);
  }

  /// Adds to each row of a tile the rows of `scratch`, each times the element that `factor` gives.
  Exprs multiply(Exprs sums, const Tensor &scratch, const Index &count,
                 function_ref<Expr(int64_t row, const Index &k)> factor) {
    return builder.loop(0, count, 1, std::move(sums), [&](const Index &k, Exprs inner) {
      Expr row[] = {read(scratch, k, 0), read(scratch, k, 1)};
      for (auto [i, sum] : llvm::enumerate(inner))
        sum = mulAdd(builder.splat(factor(i / vectors, k), lanes), row[i % vectors], sum);
      return inner;
    });
  }

  void attendMany(const Index &first) {
    auto queryAt = [&](int64_t vector) {
      return upTo(first + vector * lanes, queryCount, tileWidth);
    };
    Lanes across{last - 1, lanes, lanes};
    builder.loop(0, depth, 1, [&](const Index &k) {
      for (int64_t vector : llvm::seq(vectors))
        write(turned, k, vector, builder.load(queries, at(queryAt(vector), k), across));
    });
    builder.loop(0, width, 1, [&](const Index &column) {
      for (int64_t vector : llvm::seq(vectors))
        write(mixed, column, vector, floats(0));
    });
    std::array<Exprs, vectors> fixed;
    for (int64_t vector : llvm::seq(vectors))
      for (const Tensor &extra : problem.extras)
        fixed[vector].push_back(extra.layout.variesAlong(last)
                                    ? Expr()
                                    : builder.load(extra, at(queryAt(vector), 0), across));

    // What is carried: the greatest scores, and then the sums of the weights.
    auto addBlock = [&](const Index &start, Exprs carried) {
      Index count = builder.lesser(Index(keyCount) - start, blockKeys);
      builder.loop(0, count, tileRows, [&](const Index &row) {
        auto near = llvm::map_to_vector(llvm::seq(tileRows), [&](int64_t i) {
          return builder.lesser(start + row + i, keyCount - 1);
        });
        Exprs dots =
            multiply(Exprs(tileRows * vectors, floats(0)), turned, depth,
                     [&](int64_t i, const Index &k) { return builder.load(keys, at(near[i], k)); });
        for (auto [i, dot] : llvm::enumerate(dots))
          write(scores, row + i / vectors, i % vectors, dot);
      });
      Exprs peaks(ArrayRef<Expr>(carried).take_front(vectors)), scales, totals;
      peaks = builder.loop(0, count, 1, peaks, [&](const Index &key, Exprs most) {
        for (auto [vector, peak] : llvm::enumerate(most)) {
          Exprs elements = fixed[vector];
          for (auto [element, extra] : llvm::zip_equal(elements, problem.extras))
            if (!element.value())
              element = builder.load(extra, at(queryAt(vector), start + key), across);
          Expr score = problem.score(builder, read(scores, key, vector), elements);
          write(scores, key, vector, score);
          peak = max(score, peak);
        }
        return most;
      });
      totals =
          builder.loop(0, count, 1, Exprs(vectors, floats(0)), [&](const Index &key, Exprs sums) {
            for (auto [vector, sum] : llvm::enumerate(sums)) {
              Expr weight = expandExp(read(scores, key, vector) - peaks[vector]);
              write(scores, key, vector, weight);
              sum = sum + weight;
            }
            return sums;
          });
      for (int64_t vector : llvm::seq(vectors)) {
        scales.push_back(expandExp(carried[vector] - peaks[vector]));
        peaks.push_back(mulAdd(carried[vectors + vector], scales.back(), totals[vector]));
      }
      builder.tiles(0, width, tileRows, [&](const Index &column, int64_t columns) {
        Exprs sums = multiply(Exprs(columns * vectors, floats(0)), scores, count,
                              [&](int64_t i, const Index &key) {
                                return builder.load(values, at(start + key, column + i));
                              });
        for (auto [i, sum] : llvm::enumerate(sums)) {
          Index row = column + i / vectors;
          write(mixed, row, i % vectors,
                mulAdd(read(mixed, row, i % vectors), scales[i % vectors], sum));
        }
      });
      return peaks;
    };
    Exprs initial{floats(-FLT_MAX), floats(-FLT_MAX), floats(0), floats(0)};
    Exprs ends = builder.loop(0, keyCount, blockKeys, initial, addBlock);

    builder.loop(0, width, 1, [&](const Index &column) {
      for (int64_t vector : llvm::seq(vectors))
        write(mixed, column, vector,
              problem.normalize(read(mixed, column, vector), ends[vectors + vector]));
    });
    builder.loop(0, builder.lesser(Index(queryCount) - first, tileWidth), 1,
                 [&](const Index &query) {
                   builder.tiles(0, width, lanes, [&](const Index &column, int64_t count) {
                     store(first + query, column, count,
                           builder.load(mixed, {column, query}, {0, count, lanes}));
                   });
                 });
  }

  void attendOne(const Index &query) {
    auto along = [&](Extent extent, int64_t first) {
      return Lanes{last, lesser(extent - first, lanes), lanes};
    };
    TypedAttr zero = builder.getF32FloatAttr(0);
    Exprs own;
    for (int64_t k = 0; k < depth; k += lanes)
      own.push_back(builder.load(queries, at(query, k), along(depth, k), {}, zero));

    // What is carried: the greatest score in all lanes, the weights' sums by lane, and the result.
    auto addBlock = [&](const Index &start, Exprs carried) {
      Exprs dots;
      for (int64_t i : llvm::seq(lanes)) {
        Index key = builder.lesser(start + i, keyCount - 1);
        // A cache has left the processor's since the last token.
        if (keys.layout.stride(last) == 1 && values.layout.stride(last) == 1) {
          prefetchRun(builder, keys.buffer,
                      valueAt(keys.layout.offset, at(start + i + keysAhead, 0)), depth);
          prefetchRun(builder, values.buffer,
                      valueAt(values.layout.offset, at(start + i + keysAhead, 0)), width);
        }
        Expr dot = floats(0);
        for (int64_t k = 0; k < depth; k += lanes)
          dot = mulAdd(own[k / lanes], builder.load(keys, at(key, k), along(depth, k), {}, zero),
                       dot);
        dots.push_back(dot);
      }
      Exprs elements = llvm::map_to_vector(problem.extras, [&](const Tensor &extra) {
        return builder.load(extra, at(query, upTo(start, keyCount, lanes)), {last, lanes, lanes});
      });
      write(scores, 0, 0,
            problem.score(builder, combineEach(kernel::Combiner::Sum, dots), elements));
      Index count = builder.lesser(Index(keyCount) - start, lanes);
      Expr score = builder.wrap(kernel::LoadLanesOp::create(
          builder, scores.buffer, builder.valueOf(scores.layout.offset.constant),
          builder.valueOf(0), builder.valueOf(count), floats(-INFINITY).value(),
          builder.valueOf(1)));
      Value greatest =
          kernel::AcrossOp::create(builder, kernel::Combiner::Max, max(score, carried[0]).value());
      Expr peak = builder.splat(builder.wrap(greatest), lanes);
      Expr weights = expandExp(score - peak), scale = expandExp(carried[0] - peak);
      write(scores, 0, 0, weights);
      Exprs sums = builder.loop(
          0, count, 1, Exprs(carried.size() - 2, floats(0)), [&](const Index &key, Exprs inner) {
            Expr weight = builder.splat(builder.load(scores, {0, key}), lanes);
            for (auto [i, sum] : llvm::enumerate(inner)) {
              int64_t column = static_cast<int64_t>(i) * lanes;
              sum = mulAdd(
                  weight, builder.load(values, at(start + key, column), along(width, column)), sum);
            }
            return inner;
          });
      sums.insert(sums.begin(), weights);
      for (auto [total, sum] : llvm::zip_equal(llvm::drop_begin(carried), sums))
        total = mulAdd(total, scale, sum);
      carried[0] = peak;
      return carried;
    };
    Exprs ends(2 + ceilDiv(width, lanes), floats(0));
    ends[0] = floats(-FLT_MAX);
    ends = builder.loop(0, keyCount, lanes, ends, addBlock);
    Value total = kernel::AcrossOp::create(builder, kernel::Combiner::Sum, ends[1].value());
    for (int64_t column = 0; column < width; column += lanes)
      store(query, column, along(width, column).count,
            problem.normalize(ends[2 + column / lanes], builder.splat(builder.wrap(total), lanes)));
  }

  void store(const Index &query, const Index &column, int64_t count, Expr value) {
    for (const Tensor &output : problem.outputs)
      builder.store(output, at(query, column), value, {last, count, lanes});
  }

  KernelBuilder &builder;
  const Problem &problem;
  const Tensor &queries, &keys, &values;
  int64_t lanes, tileWidth, tileRows, last, depth, width;
  Extent queryCount, keyCount;
  Point batch;
  /// On the stack, with a column for each query of the tile: the queries, the sums of the values,
  /// and a block's scores.
  Tensor turned, mixed, scores;
};

} // namespace

Generated generateAttention(KernelBuilder &builder, const Problem &problem, const Target &target) {
  return {"attention", AttentionGenerator(builder, problem, target).generate()};
}

} // namespace ingot::cpu
