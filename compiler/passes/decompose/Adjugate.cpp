// Gauss-Jordan elimination with full pivoting, written without a data-dependent index.
//
// Eliminating on n - 1 pivots gives G A = R, where det G = 1 / d and d is the product of the
// pivots. Were the last pivot p used too, the result would be the inverse, and adj A = det A *
// inverse with det A = sign * d * p. So the last iteration multiplies the other rows by p and
// divides nothing, which is right for a singular matrix too. If an earlier pivot is 0, so are d and
// the adjugate.
#include "compiler/passes/decompose/Adjugate.h"

namespace ingot {
namespace {

using kernel::Combiner;

/// Each is `[stack, n, n]`, but for `scale`, which is `[stack, 1, 1]`.
struct State {
  /// R and G.
  Value reduced, operations;
  /// 1 at each pivot so far, and 0 elsewhere.
  Value pivots;
  /// The sign of the pivots' permutation, times their product.
  Value scale;
};

class Elimination {
public:
  Elimination(Decomposer &b, int64_t n) : b(b), f32(b.getF32Type()), n(n) {
    std::vector<float> counts(n);
    std::iota(counts.begin(), counts.end(), 0);
    column = b.constant<float>(n, f32, counts);
    row = b.expand(column);
  }

  Value run(Value matrices) {
    ShapeRef shape = shapeOf(matrices);
    Value identity = b.map({row, column}, f32, oneIfEqual);
    Values start{matrices, b.broadcast(identity, shape), b.broadcast(b.scalar(f32, 0), shape),
                 b.broadcast(b.scalar(f32, 1), {shape[0], 1, 1})};
    auto iterate = [&](ValueRange v, bool last) {
      return eliminateColumn({v[0], v[1], v[2], v[3]}, last);
    };
    if (n > 1)
      start = b.scan(n - 1, start, {}, [&](ValueRange v) { return iterate(v, false); });
    Values end = iterate(start, true);
    // The row that held the pivot of column j is row j of the result.
    Value lhs = b.expand(transposed(end[2]), 1), rhs = b.expand(transposed(end[1]), 2);
    return b.contract({lhs, rhs}, f32, end[3], [](auto x) { return x[0] * x[1]; });
  }

private:
  static Expr oneIfEqual(ArrayRef<Expr> x) {
    Expr same = equal(x[0], x[1]);
    return select(same, x[0].constant(1.0), 0);
  }

  Value transposed(Value x) { return b.transpose(x, {0, 2, 1}); }
  Value times(Value x, Value y) {
    return b.map({x, y}, f32, [](auto v) { return v[0] * v[1]; });
  }
  /// `[stack, n, 1]`, `[stack, 1, n]` and `[stack, 1, 1]`.
  Value sumOfEachRow(Value x) { return b.expand(b.reduce(Combiner::Sum, x, 1, f32)); }
  Value sumOfEachColumn(Value x) { return transposed(sumOfEachRow(transposed(x))); }
  Value overAll(Combiner how, Value x) { return b.expand(b.expand(b.reduce(how, x, 2, f32))); }

  /// 1 at the first of the greatest entries outside the pivots' rows and columns.
  Value choosePivot(const State &state) {
    Value size = b.map({state.reduced, sumOfEachRow(state.pivots), sumOfEachColumn(state.pivots)},
                       f32, [](auto x) { return select(x[1] + x[2] > 0, -1, abs(x[0])); });
    Value place = b.map({row, column}, f32, [&](auto x) { return x[0] * n + x[1]; });
    Value candidates = b.map({size, overAll(Combiner::Max, size), place}, f32,
                             [&](auto x) { return select(x[0] < x[1], n * n, x[2]); });
    return b.map({place, overAll(Combiner::Min, candidates)}, f32, oneIfEqual);
  }

  /// -1 if the new pivot is out of order with an odd number of the old ones, and otherwise 1.
  Value signOf(Value chosen, Value pivots) {
    Value r = overAll(Combiner::Sum, times(chosen, row));
    Value c = overAll(Combiner::Sum, times(chosen, column));
    return overAll(Combiner::Product, b.map({pivots, row, r, column, c}, f32, [](auto x) {
      Expr rows = x[1] - x[2];
      return 1 - 2 * select(rows * (x[3] - x[4]) < 0, x[0], 0);
    }));
  }

  Values eliminateColumn(const State &state, bool last) {
    Value chosen = choosePivot(state);
    Value inRow = sumOfEachRow(chosen);
    Value pivot = overAll(Combiner::Sum, times(state.reduced, chosen));
    Value factors = sumOfEachRow(times(state.reduced, sumOfEachColumn(chosen)));
    auto eliminate = [&](Value matrix) {
      Value pivotRow = sumOfEachColumn(times(matrix, inRow));
      return b.map({matrix, pivotRow, pivot, factors, inRow}, f32, [&](auto x) {
        Expr lead = last ? x[1] : x[1] / select(equal(x[2], 0), 1, x[2]);
        Expr own = last ? x[0] * x[2] : x[0];
        Expr other = own - x[3] * lead;
        return select(x[4] > 0, lead, other);
      });
    };
    Value scale = times(state.scale, signOf(chosen, state.pivots));
    return {eliminate(state.reduced), eliminate(state.operations),
            b.map({state.pivots, chosen}, f32, [](auto x) { return x[0] + x[1]; }),
            last ? scale : times(scale, pivot)};
  }

  Decomposer &b;
  Type f32;
  int64_t n;
  /// Each entry's indices: `[n, 1]` and `[n]`.
  Value row, column;
};

} // namespace

Value adjugate(Decomposer &b, Value matrices) {
  ShapeRef shape = shapeOf(matrices);
  int64_t n = shape.back();
  Value stack = b.reshape(b.as(matrices, b.getF32Type()), {product(shape.drop_back(2)), n, n});
  return b.reshape(Elimination(b, n).run(stack), shape);
}

} // namespace ingot
