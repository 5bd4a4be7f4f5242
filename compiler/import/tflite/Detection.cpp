// Non-max suppression.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/tflite/Operators.h"

namespace ingot::tflite {
namespace {

/// Columns of a matrix that may have a leading axis of 1, as floats.
Value realColumns(Node &node, Value tensor, int64_t first, int64_t count) {
  tensor = node.slice(node.reshape(tensor, shapeOf(tensor).take_back(2)), 1, first, count);
  if (node.failed() || isFloat(tensor))
    return tensor;
  return node.create<DequantizeOp>(node.graph.program.builder.getF32Type(), tensor);
}

void importDetection(Node &node) {
  Builder &builder = node.attributes();
  auto real = [&](StringRef key) { return static_cast<float>(node.customOption(key)); };
  auto whole = [&](StringRef key) { return builder.getI32IntegerAttr(node.customInteger(key)); };
  int64_t classes = node.customInteger("num_classes");
  if (!node.require(rankOf(node.input(0)) == 3 && rankOf(node.input(1)) == 3 &&
                        rankOf(node.input(2)) == 2 && shapeOf(node.input(0))[0] == 1,
                    "a batch of one image's boxes and scores, and a matrix of anchors"))
    return;
  int64_t background = shapeOf(node.input(1))[2] - classes;
  node.require(background == 0 || background == 1,
               "a score for each class, and at most one for the background");
  IntegerAttr perClass = builder.getI32IntegerAttr(node.customInteger("detections_per_class", 100));
  if (node.customOption("use_regular_nms") == 0)
    perClass = {};
  Value offsets = realColumns(node, node.input(0), 0, 4);
  Value scores = realColumns(node, node.input(1), background, classes);
  Value anchors = realColumns(node, node.input(2), 0, 4);
  Values results = node.createMany<DetectOp>(
      SmallVector<Type>(4, builder.getF32Type()), offsets, scores, anchors,
      builder.getDenseF32ArrayAttr(
          {real("y_scale"), real("x_scale"), real("h_scale"), real("w_scale")}),
      builder.getF32FloatAttr(real("nms_score_threshold")),
      builder.getF32FloatAttr(real("nms_iou_threshold")), whole("max_detections"),
      whole("max_classes_per_detection"), perClass);
  for (size_t i = 0; i < results.size() && !node.failed(); ++i)
    node.define(i < 3 ? node.reshape(results[i], joined(1, shapeOf(results[i]))) : results[i], i);
}

/// Each of the boxes' intersection over union with the `chosen` one. A box may give its corners in
/// either order, and one without area overlaps nothing.
Value overlapsWith(Node &node, Value boxes, Value chosen) {
  auto corner = [&](Value some, bool high) {
    Value first = node.slice(some, 1, 0, 2), second = node.slice(some, 1, 2, 2);
    return high ? node.maximum(first, second) : node.minimum(first, second);
  };
  Value zero = node.scalar(0);
  auto area = [&](Value low, Value high) {
    Value sides = node.maximum(node.sub(high, low), zero);
    Value height = node.slice(sides, 1, 0, 1);
    return node.mul(height, node.slice(sides, 1, 1, 1));
  };
  Value low = corner(boxes, false), high = corner(boxes, true);
  Value chosenLow = corner(chosen, false), chosenHigh = corner(chosen, true);
  Value sharedLow = node.maximum(low, chosenLow);
  Value shared = area(sharedLow, node.minimum(high, chosenHigh)), areas = area(low, high);
  Value ratio = node.div(shared, node.sub(node.add(areas, area(chosenLow, chosenHigh)), shared));
  ratio = node.select(node.compare(Comparison::Greater, shared, zero), ratio, zero);
  return node.reshape(ratio, shapeOf(boxes).front());
}

/// The results have a fixed number of entries, of which the unused are zero, and a count. The
/// fifth version lowers the scores of the boxes that overlap too little to be struck out.
template <int version>
void importSuppression(Node &node) {
  Value boxes = node.input(0), scores = node.input(1);
  Extent most = node.extent(2, "greatest number of boxes");
  if (!node.require(rankOf(scores) == 1 && node.agree(shapeOf(boxes), {shapeOf(scores)[0], 4}),
                    "a score for each box") ||
      !node.require(most > 0, "room for a box"))
    return;
  // One that is never chosen stands in for no boxes at all.
  if (maybe(shapeOf(scores)[0] <= 0)) {
    boxes = padOrCrop(node, boxes, 0, 0, 1, node.scalar(0));
    scores = padOrCrop(node, scores, 0, 0, 1, node.scalar(-INFINITY));
  }
  if (node.failed())
    return;
  Type i32 = node.attributes().getI32Type();
  Value mostOverlap = node.scalarInput(3), leastScore = node.scalarInput(4), decay;
  Value zero = node.scalar(0), none = node.scalar(-INFINITY);
  if (version == 5) {
    Value sigma = node.scalarInput(5);
    sigma = node.move<RequireOp>(sigma, node.compare(Comparison::GreaterEqual, sigma, zero));
    decay = node.div(node.scalar(-0.5), sigma);
    decay = node.select(node.compare(Comparison::Greater, sigma, zero), decay, zero);
  }
  auto candidates = [&](Value all) {
    return node.select(node.compare(Comparison::Greater, all, leastScore), all, none);
  };
  Value places = node.iota(shapeOf(scores)[0], i32);
  Values picks = node.scan(most, candidates(scores), {}, [&](ValueRange left) {
    Values best = node.createMany<TopKOp>({elementOf(scores), i32}, left[0], 0, 1);
    Value overlaps = overlapsWith(node, boxes, node.take(boxes, 0, best[1])), next = left[0];
    if (decay)
      next = candidates(node.mul(
          next, node.unary(UnaryKind::Exp, node.mul(node.mul(decay, overlaps), overlaps))));
    next = node.select(node.compare(Comparison::GreaterEqual, overlaps, mostOverlap), none, next);
    next = node.select(node.compare(Comparison::Equal, places, best[1]), none, next);
    return Values{next, best[0], best[1]};
  });
  if (node.failed())
    return;
  Value found = node.reshape(picks[1], most),
        isFound = node.compare(Comparison::Greater, found, none);
  Value indices = node.reshape(picks[2], most);
  node.define(node.select(isFound, indices, node.scalar(0, i32)));
  if (version == 5)
    node.define(node.select(isFound, found, zero), 1);
  node.define(node.reduce(Reduction::Sum, node.cast(isFound, i32), int64_t{0}), version - 3);
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> detectionOperators() {
  static constexpr Entry table[] = {
      {CUSTOM, importDetection, 3, Float32 | UInt8, /*data=*/0, "TFLite_Detection_PostProcess"},
      {NON_MAX_SUPPRESSION_V4, importSuppression<4>, 5, Float32},
      {NON_MAX_SUPPRESSION_V5, importSuppression<5>, 6, Float32},
  };
  return table;
}

} // namespace ingot::tflite
