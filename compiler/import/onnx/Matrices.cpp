// Determinants, inverses and distances.
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

/// Gauss-Jordan elimination with partial pivoting of `[count, rows, columns]`, whose first columns
/// are square. Gives the reduced matrices and the determinants.
Arrays eliminate(const Array &matrices) {
  Node &node = matrices.node();
  Array places = counting(node, matrices.extent(1)).cast(node.builder.getI64Type());
  Array rows = places.unsqueeze(1),
        one = matrices.constant(1).broadcast({matrices.extent(0), 1, 1});
  Arrays results = scan(node, {matrices, one}, places, [&](ArrayRef<Array> now) {
    Array x = now[0], k = now[2].reshape(1);
    Array best = top(where(rows < k, -1, x.take(2, k).apply(UnaryKind::Abs)), 1, 1, false).second;
    Array row = x.takeAlong(1, best.broadcast({x.extent(0), 1, x.extent(2)})),
          pivot = row.take(2, k);
    x = where(equal(rows, best), x.take(1, k), x);
    row = row / pivot;
    Array determinant = now[1] * where(equal(best, k), pivot, pivot.apply(UnaryKind::Neg));
    return Arrays{where(equal(rows, k), row, x - x.take(2, k) * row),
                  where(equal(now[1], 0), 0, determinant)};
  });
  results.resize(2, matrices.with({}));
  return results;
}

Array squareMatrices(Node &node) {
  Array x = operand(node).real();
  if (!node.require(x.rank() >= 2 && node.agree(x.extent(-1), x.extent(-2)), "square matrices"))
    return x;
  return x.regroup(0, x.rank() - 2, product(shapeOf(x).drop_back(2)));
}

/// A small matrix times its adjugate is the determinant times the identity.
void importDet(Node &node) {
  constexpr int64_t largestAdjugate = 64;
  Array x = operand(node), matrices = squareMatrices(node);
  Array determinants =
      matrices.extent(1).isOpen() || matrices.extent(1) > largestAdjugate
          ? eliminate(matrices)[1]
          : x.with(node.move<BatchMatMulOp>(matrices.slice(1, 0, 1), matrices, MatrixForm::Plain,
                                            MatrixForm::Adjugate))
                .at(2, 0);
  if (!node.failed())
    node.define(determinants.reshape(shapeOf(x).drop_back(2)).castLike(x));
}

void importInverse(Node &node) {
  Array x = squareMatrices(node), places = counting(node, x.extent(1));
  Array identity = equal(places, places.unsqueeze(1)).castLike(x).broadcast(x.shape());
  Array inverse = eliminate(concat({x, identity}, 2))[0].slice(2, x.extent(1), x.extent(1));
  node.define(inverse.reshape(operand(node).shape()).castLike(operand(node)));
}

void importCDist(Node &node) {
  Array a = operand(node).real(), b = operand(node, 1).real();
  node.require(a.rank() == 2 && b.rank() == 2 && node.agree(a.extent(1), b.extent(1)),
               "rows of one length");
  Array squares = (a.unsqueeze(1) - b).apply(UnaryKind::Square).sum(2).at(2, 0);
  bool isSquared = node.choice("metric", {"sqeuclidean", "euclidean"}) == 0;
  node.define((isSquared ? squares : squares.apply(UnaryKind::Sqrt)).castLike(operand(node)));
}

} // namespace

ArrayRef<Entry> matrixOperators() {
  static constexpr Entry entries[] = {
      {"Det", importDet},
      {"com.microsoft.CDist", importCDist, 2, Wide},
      {"com.microsoft.Inverse", importInverse},
  };
  return entries;
}

} // namespace ingot::onnx
