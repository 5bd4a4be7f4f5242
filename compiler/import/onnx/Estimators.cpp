// Linear models and support vector machines.
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Scores.h"

namespace ingot::onnx {
namespace {

Array floatFeatures(Node &node) {
  return featureRows(operand(node).cast(node.builder.getF32Type()));
}

Array linearScores(Node &node, StringRef offsets) {
  Array x = floatFeatures(node);
  Array scores = matmul(x, floatRows(node, "coefficients", x.extent(1)).transpose({1, 0}));
  return node.floatsAttr(offsets).empty() ? scores
                                          : scores + floatRows(node, offsets, scores.extent(1));
}

/// One score stands for two classes, of which it favours the second.
Array forEachClass(const Array &scores, ShapeRef labels) {
  return scores.extent(1) == 1 && labels.size() == 2 ? concat({0 - scores, scores}, 1) : scores;
}

void importLinearRegressor(Node &node) {
  Array scores = linearScores(node, "intercepts");
  node.require(scores.extent(1) == node.intAttr("targets", 1), "coefficients for each target");
  node.defineAsIs(Value(transformScores(scores, postTransform(node))));
}

void importLinearClassifier(Node &node) {
  node.ignore("multi_class");
  Shape labels = readLabels(node, "classlabels_ints");
  Array scores = forEachClass(linearScores(node, "intercepts"), labels);
  node.defineAsIs(Value(bestLabel(scores, labels)));
  node.defineAsIs(Value(transformScores(scores, postTransform(node))), 1);
}

/// `[rows, support vectors]`.
Array kernelValues(Node &node) {
  enum : uint8_t { Linear, Polynomial, Radial, Sigmoid };
  size_t kind = node.choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  SmallVector<float> settings = node.floatsAttr("kernel_params");
  settings.resize(3);
  Array x = floatFeatures(node),
        vectors = floatRows(node, "support_vectors", x.extent(1)).transpose({1, 0});
  if (kind != Radial) {
    Array dots = matmul(x, vectors), moved = settings[0] * dots + settings[1];
    return kind == Linear    ? dots
           : kind == Sigmoid ? moved.tanh()
                             : combine(BinaryKind::Pow, moved, settings[2]);
  }
  // As a product, the distance of near vectors would be lost to cancellation.
  Array none = x.constant(0).broadcast({x.extent(0), vectors.extent(1)});
  Arrays squares = scan(node, none, {x.transpose({1, 0}), vectors}, [](ArrayRef<Array> now) {
    Array difference = now[1].unsqueeze(1) - now[2];
    return Arrays{now[0] + difference * difference};
  });
  return node.failed() ? none : (-settings[0] * squares[0]).apply(UnaryKind::Exp);
}

void importSvmRegressor(Node &node) {
  Array scores(node, {});
  if (int64_t count = node.intAttr("n_supports", 0); count > 0) {
    scores =
        matmul(kernelValues(node), floatRows(node, "coefficients", 1)) + floatRows(node, "rho", 1);
  } else {
    node.ignore({"kernel_params", "kernel_type", "support_vectors"});
    scores = linearScores(node, "rho");
  }
  if (node.flag("one_class"))
    scores = where(0 < scores, scores.constant(1), -1);
  node.defineAsIs(Value(transformScores(scores, postTransform(node))));
}

/// Wu, Lin and Weng's second method, which libsvm ends early: so must this, row by row. `wins` is
/// `[rows, classes, classes]`, the chance of one class against another, and 0 against itself.
Array coupleProbabilities(const Array &wins, int64_t classes) {
  constexpr int64_t mostRounds = 100;
  Node &node = wins.node();
  Array numbers = counting(node, classes), losses = wins.transpose({0, 2, 1});
  Array diagonal = (losses * losses).sum(2);
  Array q = where(equal(numbers.unsqueeze(1), numbers), diagonal, 0 - wins * losses);
  auto timesQ = [&](const Array &p) { return (q * p.unsqueeze(1)).sum(2).at(2, 0); };
  Array first =
      wins.constant(1.0 / static_cast<double>(classes)).broadcast({wins.extent(0), classes});
  Array yes = equal(numbers.constant(0), 0);
  Arrays last = repeatWhile(yes, {first, numbers.constant(0)}, [&](ArrayRef<Array> now) {
    Array qp = timesQ(now[0]);
    Array error = (qp - (now[0] * qp).sum(1)).apply(UnaryKind::Abs).reduce(Reduction::Max, 1);
    Array goesOn = 0.005 / static_cast<double>(classes) <= error;
    Arrays next = scan(node, now[0], {numbers, diagonal.moveAxis(1, 0)}, [&](ArrayRef<Array> at) {
      Array products = timesQ(at[0]), isOwn = equal(numbers, at[1]);
      Array change = ((at[0] * products).sum(1) - where(isOwn, products, 0).sum(1)) / at[2];
      return Arrays{where(isOwn, at[0] + change, at[0]) / (1 + change)};
    });
    next.resize(1, now[0]);
    Array moving = where(goesOn, error.constant(1), 0).sum({0, 1}).reshape({});
    return Arrays{(0 < moving) & (now[1] < mostRounds - 1), where(goesOn, next[0], now[0]),
                  now[1] + 1};
  });
  return node.failed() ? first : last[0];
}

/// Each pair of classes has a decision, which is a vote for the first of them if it is positive.
void importSvmClassifier(Node &node) {
  Shape labels = readLabels(node, "classlabels_ints"), counts = node.intsAttr("vectors_per_class");
  int64_t classes = std::ssize(labels), pairs = classes * (classes - 1) / 2;
  SmallVector<float> coefficients = node.floatsAttr("coefficients");
  if (!requireSizes(node, counts, "vectors_per_class") ||
      !node.require(classes > 1 && std::ssize(counts) == classes,
                    "support vectors for each of several classes"))
    return;
  int64_t total = llvm::sum_of(counts, Extent(0));
  if (!node.require(std::ssize(coefficients) == (classes - 1) * total,
                    "coefficients for each support vector") ||
      !requireTable(node, 1.0 * (total + classes) * pairs))
    return;
  Shape owners, pairOf(classes * classes);
  for (auto [owner, count] : llvm::enumerate(counts))
    owners.append(count, int64_t(owner));
  SmallVector<float> weights(total * pairs);
  for (int64_t pair = 0, i = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      pairOf[i * classes + j] = pairOf[j * classes + i] = pair;
      for (int64_t vector : llvm::seq(total))
        if (owners[vector] == i || owners[vector] == j)
          weights[vector * pairs + pair] =
              coefficients[(owners[vector] == i ? j - 1 : i) * total + vector];
    }
  }
  Array scores = matmul(kernelValues(node), floats(node, {total, pairs}, weights)) +
                 floatRows(node, "rho", pairs);
  Array numbers = counting(node, classes), places(node, node.constant(pairOf, numbers.element()));
  auto againstEach = [&](const Array &ofFirst) {
    Array all = ofFirst.take(1, places.reshape({classes, classes})), own = numbers.unsqueeze(1);
    return where(own < numbers, all, where(numbers < own, 1 - all, 0));
  };
  node.defineAsIs(Value(
      bestLabel(againstEach(where(0 < scores, scores.constant(1), 0)).sum(2).at(2, 0), labels)));
  if (node.floatsAttr("prob_a").empty() && node.floatsAttr("prob_b").empty()) {
    scores = forEachClass(scores, labels);
  } else {
    Array margins = scores * floatRows(node, "prob_a", pairs) + floatRows(node, "prob_b", pairs);
    scores =
        coupleProbabilities(againstEach((0 - margins).logistic().clamp(1e-7, 1 - 1e-7)), classes);
  }
  node.defineAsIs(Value(transformScores(scores, postTransform(node))), 1);
}

} // namespace

ArrayRef<Entry> estimatorOperators() {
  static constexpr Entry entries[] = {
      {"ai.onnx.ml.LinearClassifier", importLinearClassifier},
      {"ai.onnx.ml.LinearRegressor", importLinearRegressor},
      {"ai.onnx.ml.SVMClassifier", importSvmClassifier},
      {"ai.onnx.ml.SVMRegressor", importSvmRegressor},
  };
  return entries;
}

} // namespace ingot::onnx
