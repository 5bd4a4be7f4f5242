#include "compiler/import/onnx/Scores.h"

#include <numbers>

namespace ingot::onnx {

Array featureRows(const Array &x) {
  x.node().require(x.rank() == 1 || x.rank() == 2, "features of rank 1 or 2");
  return x.rank() == 1 ? x.unsqueeze(0) : x;
}

Array floatRows(Node &node, StringRef name, Extent width) {
  SmallVector<float> values = node.floatsAttr(name);
  if (!node.require(width > 0 && !values.empty() && std::ssize(values) % width == 0,
                    name + " in rows of " + Twine(int64_t(width))))
    return {node, {}};
  return floats(node, {std::ssize(values) / width, width}, values);
}

/// Winitzki's inverse of erf, which ONNX's reference has in place of the exact one.
static Array probit(const Array &p) {
  constexpr double a = 0.147;
  Array x = 2 * p - 1, log = ((1 - x) * (1 + x)).apply(UnaryKind::Log);
  Array v = 2 / (std::numbers::pi * a) + 0.5 * log;
  Array root = ((v * v - log / a).apply(UnaryKind::Sqrt) - v).apply(UnaryKind::Sqrt);
  return std::numbers::sqrt2 * where(x < 0, 0 - root, root);
}

Array transformScores(const Array &scores, size_t transform) {
  enum : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };
  scores.node().require(transform <= Probit, "a known post_transform");
  if (transform == SoftmaxZero) {
    Array isZero = scores.apply(UnaryKind::Abs) <= 1e-7;
    return where(isZero, 0, where(isZero, -INFINITY, scores).softmax());
  }
  if (transform == Softmax || transform == Logistic)
    return transform == Softmax ? scores.softmax() : scores.logistic();
  return transform == Probit ? probit(scores) : scores;
}

size_t postTransform(Node &node) {
  return node.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

Shape readLabels(Node &node, StringRef name) {
  node.require(node.stringsAttr("classlabels_strings").empty(),
               "classes that are numbers: encode the labels before training");
  Shape labels = node.intsAttr(name);
  node.require(!labels.empty(), name);
  return labels;
}

Array bestLabel(const Array &scores, ShapeRef labels) {
  Node &node = scores.node();
  node.require(scores.extent(1) == std::ssize(labels), "a label for each class");
  Array classes = counting(node, std::ssize(labels));
  Array isBest = equal(scores, scores.reduce(Reduction::Max, 1));
  Array first =
      where(isBest, classes, Extent(std::ssize(labels))).reduce(Reduction::Min, 1).at(1, 0);
  // Scores that are all NaN give the first.
  return Array(node, node.constant(joined(labels, labels.take_front()), node.builder.getI64Type()))
      .take(0, first);
}

} // namespace ingot::onnx
