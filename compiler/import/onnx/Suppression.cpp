// NonMaxSuppression. All images and classes take their next box at once.
#include "compiler/import/common/Selections.h"
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

/// Each is `[images, 1, boxes]`.
struct Boxes {
  Array top, left, bottom, right;

  Array area() const { return (bottom - top) * (right - left); }
};

Boxes readBoxes(const Array &all, bool hasCentres) {
  auto part = [&](int64_t i) { return all.at(2, i).unsqueeze(1); };
  if (hasCentres)
    return {part(1) - part(3) / 2, part(0) - part(2) / 2, part(1) + part(3) / 2,
            part(0) + part(2) / 2};
  return {minimum(part(0), part(2)), minimum(part(1), part(3)), maximum(part(0), part(2)),
          maximum(part(1), part(3))};
}

Array overlapsMore(const Boxes &a, const Boxes &b, const Array &most) {
  Array height = minimum(a.bottom, b.bottom) - maximum(a.top, b.top);
  Array width = minimum(a.right, b.right) - maximum(a.left, b.left);
  Array shared = height * width, both = a.area() + b.area() - shared;
  return (0 < height) & (0 < width) & (0 < a.area()) & (0 < b.area()) & (most < shared / both);
}

void importSuppression(Node &node) {
  Array all = operand(node), scores = operand(node, 1);
  if (!node.require(all.rank() == 3 && scores.rank() == 3 && all.isFloat() &&
                        node.agree(all.shape(), {scores.extent(0), scores.extent(2), 4}),
                    "boxes of [images, boxes, 4] and scores of [images, classes, boxes]"))
    return;
  Type f32 = node.builder.getF32Type();
  Extent count = scores.extent(2);
  Array most = node.input(2) ? operand(node, 2).reshape({}) : integer(node, 0);
  Extent room = clamped(node.knownExtent(most).value_or(count), 0, count);
  Array overlap = node.input(3) ? operand(node, 3).reshape({}) : Array(node, node.scalar(0));
  overlap = overlap.checked((0 <= overlap) & (overlap <= 1));
  // One more box, which is never taken, gives each round a best one.
  Boxes boxes = readBoxes(all.cast(f32).pad(1, 0, 1), node.flag("center_point_box"));
  Array isLeft = node.input(4) ? operand(node, 4).reshape({}).castLike(scores) < scores
                               : equal(scores, scores);
  scores = scores.cast(f32).pad(2, 0, 1);

  Array numbers = counting(node, count + 1), rounds = counting(node, room),
        none = numbers.constant(-1);
  auto goesOn = [&](const Array &left, const Array &round) {
    return left.reduce(Reduction::Max, {0, 1, 2}).reshape({}) & (round.castLike(most) < most) &
           (round < room);
  };
  isLeft = isLeft.pad(2, 0, 1);
  Array zero = numbers.constant(0);
  Arrays first{isLeft, none.broadcast({scores.extent(0), scores.extent(1), room}), zero};
  Array taken = repeatWhile(goesOn(isLeft, zero), first, [&](ArrayRef<Array> now) {
    Array left = where(now[0], scores, -INFINITY);
    Array best = where(now[0] & equal(left, left.reduce(Reduction::Max, 2)), numbers, count)
                     .reduce(Reduction::Min, 2);
    auto ofBest = [&](const Array &side) {
      return side.with(node.take(side.at(1, 0), 1, best, 1));
    };
    Boxes own{ofBest(boxes.top), ofBest(boxes.left), ofBest(boxes.bottom), ofBest(boxes.right)};
    Array stays = now[0] & ~equal(numbers, best) & ~overlapsMore(own, boxes, overlap),
          next = now[2] + 1;
    return Arrays{goesOn(stays, next), stays,
                  where(equal(rounds, now[2]) & (best < count), best, now[1]), next};
  })[1];

  Array places(node, placesOfTruth(node, 0 <= taken));
  Array origins(node, unravel(node, places, taken.shape()));
  Array indices = taken.reshape(taken.size()).take(0, places).castLike(origins);
  node.defineAsIs(stack({origins.at(0, 0), origins.at(0, 1), indices}, 1));
}

} // namespace

ArrayRef<Entry> suppressionOperators() {
  static constexpr Entry entries[] = {{"NonMaxSuppression", importSuppression, 2}};
  return entries;
}

} // namespace ingot::onnx
