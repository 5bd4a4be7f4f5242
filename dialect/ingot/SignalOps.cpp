#include "dialect/ingot/Checks.h"

namespace ingot {

constexpr int64_t longestTransform = 1 << 24;

FailureOr<Shapes> DftOp::inferShapes() {
  ShapeRef input = shapeOf(getInput());
  int64_t length = getLengthAttr().getInt(), bins = getBinsAttr().getInt();
  if (input.size() < 2 || input.back() > 2 || product(input.take_back(2)) == 0)
    return emitOpError("needs real or complex rows that are not empty, not ") << describe(input);
  if (bins < 1 || bins > length || length > longestTransform)
    return emitOpError("needs a length from 1 to ") << longestTransform << ", and no more bins";
  return Shapes{joined(input.drop_back(2), {bins, 2})};
}

FailureOr<Shapes> Rfft2DOp::inferShapes() {
  ShapeRef input = shapeOf(getInput()), lengths = getLengths();
  if (input.size() < 2 || product(input.take_back(2)) == 0)
    return emitOpError("needs matrices that are not empty, not ") << describe(input);
  if (lengths.size() != 2 || *llvm::max_element(lengths) > longestTransform)
    return emitOpError("needs two lengths of at most ")
           << longestTransform << ", not " << describe(lengths);
  return Shapes(2, joined(input.drop_back(2), {lengths[0], lengths[1] / 2 + 1}));
}

FailureOr<Shapes> DetectOp::inferShapes() {
  ShapeRef scores = shapeOf(getClassScores());
  if (scores.size() != 2 || product(scores) == 0)
    return emitOpError("needs a score for each box and class, not ") << describe(scores);
  if (failed(expectShape(*this, "offsets", getOffsets(), {scores[0], 4})) ||
      failed(expectShape(*this, "anchors", getAnchors(), {scores[0], 4})))
    return failure();
  if (getScales().size() != 4 || !llvm::all_of(getScales(), isValidScale))
    return emitOpError("needs four positive, finite scales");
  if (float overlap = getMostOverlap().convertToFloat(); !(overlap > 0 && overlap <= 1))
    return emitOpError("needs a limit on overlap above 0 and at most 1");
  int64_t rows = int64_t{getDetections()} * getLabels();
  return Shapes{{rows, 4}, {rows}, {rows}, {1}};
}

} // namespace ingot
