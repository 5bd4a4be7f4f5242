// Non-max suppression as a scan: each iteration takes the best score and strikes out its rivals.
#include "compiler/passes/decompose/Indexing.h"

namespace ingot {
namespace {

/// The score of what is struck out, or was never a candidate.
constexpr double none = -INFINITY;

/// Scores, and the i32 places where they were found.
struct Picks {
  Value scores, places;
};

/// The first greatest of each row.
Picks bestOf(Decomposer &b, Value rows) {
  int64_t count = shapeOf(rows).back();
  Value best = b.reduce(kernel::Combiner::Max, rows, 1, b.getF32Type());
  Value matches =
      b.map({rows, b.expand(best), b.counting(count)}, b.getI32Type(),
            [&](ArrayRef<Expr> x) { return select(equal(x[0], x[1]), x[2], count - 1); });
  return {best, b.reduce(kernel::Combiner::Min, matches, 1, b.getI32Type())};
}

/// Takes the top, left, bottom and right of two boxes. One without area overlaps nothing.
Expr overlaps(ArrayRef<Expr> p, ArrayRef<Expr> q, float most) {
  auto area = [](ArrayRef<Expr> box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  auto shared = [&](int i) { return max(min(p[i + 2], q[i + 2]) - max(p[i], q[i]), 0); };
  Expr first = area(p), second = area(q), overlap = shared(0) * shared(1);
  return (first > 0) & (second > 0) & (overlap / (first + second - overlap) > most);
}

/// The `count` best of each row, as `[rows, count]`. Given `corners`, of shape `[4, places]`, each
/// pick also strikes out the boxes that it overlaps.
Picks pickBest(Decomposer &b, Value rows, int64_t count, Value corners = {}, float most = 0) {
  Values results = b.scan(count, rows, {}, [&](ValueRange left) {
    Picks best = bestOf(b, left[0]);
    Values operands{left[0], b.expand(best.places), b.counting(shapeOf(rows).back())};
    if (corners) {
      operands.append(components(b, b.transpose(corners, {1, 0})));
      operands.append(components(b, b.expand(b.gather(b.expand(corners, 2), operands[1]), 1)));
    }
    Value next = b.map(operands, b.getF32Type(), [&](ArrayRef<Expr> x) {
      Expr struck = equal(x[1], x[2]);
      if (corners)
        struck = struck | overlaps(x.slice(3, 4), x.take_back(4), most);
      return select(struck, none, x[0]);
    });
    return Values{next, best.scores, best.places};
  });
  return {b.transpose(results[1], {1, 0}), b.transpose(results[2], {1, 0})};
}

/// `[4, boxes]`.
Value decodeCorners(Decomposer &b, DetectOp op) {
  Values operands = components(b, b.stored(op.getOffsets()));
  operands.append(components(b, b.stored(op.getAnchors())));
  Values sides = b.mapMany(operands, SmallVector<Type>(4, b.getF32Type()), [&](ArrayRef<Expr> x) {
    ArrayRef<Expr> anchor = x.take_back(4);
    Exprs corners(4);
    for (int i : {0, 1}) {
      Expr centre = x[i] / op.getScales()[i] * anchor[i + 2] + anchor[i];
      Expr half = 0.5 * exp(x[i + 2] / op.getScales()[i + 2]) * anchor[i + 2];
      corners[i] = centre - half;
      corners[i + 2] = centre + half;
    }
    return corners;
  });
  return b.concat(llvm::map_to_vector(sides, [&](Value side) { return b.expand(side, 1); }), 0);
}

Picks suppress(Decomposer &b, DetectOp op, Value rows, Value corners, int64_t count) {
  float least = op.getLeastScore().convertToFloat();
  Value candidates = b.map(rows, b.getF32Type(),
                           [&](ArrayRef<Expr> x) { return select(x[0] >= least, x[0], none); });
  return pickBest(b, candidates, count, corners, op.getMostOverlap().convertToFloat());
}

/// The boxes as `[1, detections]`, and for each row of the results its class and score.
struct Detections {
  Picks boxes, labels;
};

Detections detectTogether(Decomposer &b, DetectOp op, Value corners) {
  Value scores = b.stored(op.getClassScores());
  Value best = b.reduce(kernel::Combiner::Max, scores, 1, b.getF32Type());
  Picks boxes = suppress(b, op, b.expand(best, 1), corners, op.getDetections());
  Value rows = take(b, scores, 0, b.reshape(boxes.places, op.getDetections()));
  rows = b.map({rows, b.transpose(boxes.scores, {1, 0})}, b.getF32Type(),
               [](ArrayRef<Expr> x) { return select(x[1] > none, x[0], none); });
  return {boxes, pickBest(b, rows, op.getLabels())};
}

Detections detectByClass(Decomposer &b, DetectOp op, Value corners, int64_t perClass) {
  Value scores = b.transpose(b.stored(op.getClassScores()), {1, 0});
  Picks offers = suppress(b, op, scores, corners, perClass);
  Shape row{1, product(shapeOf(offers.scores))};
  Picks best = pickBest(b, b.reshape(offers.scores, row), op.getDetections());
  Value boxes = b.gather(b.expand(b.reshape(offers.places, row), 1), best.places);
  Value classes =
      b.map(best.places, b.getI32Type(), [&](ArrayRef<Expr> x) { return x[0] / perClass; });
  return {{best.scores, boxes}, {b.transpose(best.scores, {1, 0}), b.transpose(classes, {1, 0})}};
}

Values decomposeDetect(Decomposer &b, DetectOp op) {
  Type f32 = b.getF32Type();
  Value corners = decodeCorners(b, op);
  std::optional<uint32_t> perClass = op.getPerClass();
  auto [boxes, labels] =
      perClass ? detectByClass(b, op, corners, std::min(*perClass, op.getDetections()))
               : detectTogether(b, op, corners);
  auto rows = [&](Value values, Value scores, Value result) {
    Value kept = b.map({values, scores}, f32, [](ArrayRef<Expr> x) {
      return select(x[1] > none, x[0].isFloat() ? x[0] : toF32(x[0]), 0);
    });
    kept = b.reshape(kept, joined(product(shapeOf(scores)), shapeOf(result).drop_front()));
    return b.view(kept, shapeOf(result), b.axes(rankOf(kept)), scalarAttr(f32, 0));
  };
  Value chosen = b.gather(b.expand(corners, 2), b.transpose(boxes.places, {1, 0}));
  Value found = b.map(boxes.scores, f32,
                      [](ArrayRef<Expr> x) { return select(x[0] > none, x[0].constant(1.0), 0); });
  return {rows(b.expand(chosen, 1), b.expand(labels.scores), op.getCorners()),
          rows(labels.places, labels.scores, op.getClasses()),
          rows(labels.scores, labels.scores, op.getScores()),
          b.reduce(kernel::Combiner::Sum, found, 1, f32)};
}

} // namespace

void addDetect(Decompositions &table) { table.add(decomposeDetect); }

} // namespace ingot
