// Ensembles of decision trees. Every row walks all trees at once, a level at a time, and stays at a
// leaf once it is there.
#include "compiler/import/onnx/Control.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Scores.h"
#include "compiler/import/onnx/Tensors.h"

#include <map>

namespace ingot::onnx {
namespace {

/// As TreeEnsemble numbers them.
enum Test : uint8_t { AtMost, Below, AtLeast, Above, IsEqual, Unequal, Member, Leaf };
enum Aggregate : uint8_t { Average, Sum, Least, Greatest };

/// A list of floats, or the tensor that takes its place.
SmallVector<double> numbers(Node &node, const std::string &name, bool isTensor = false) {
  std::string other = isTensor ? name : name + "_as_tensor";
  if (!node.has(other))
    return llvm::to_vector_of<double>(node.floatsAttr(name));
  Binding tensor = node.tensorAttr(other);
  ElementsAttr bits =
      tensor.format && tensor.format->isDouble() ? node.known(tensor.tensor) : nullptr;
  if (!bits)
    return node.knownReals(tensor.tensor);
  return llvm::map_to_vector(llvm::seq(bits.size()), [bytes = ElementBytes(bits)](int64_t i) {
    return bytes.at<double>(i);
  });
}

/// Its only test is `feature <= threshold`, and each fork has a third way for NaN.
class Forest {
public:
  Forest(Node &node, int64_t places, int64_t targets, Aggregate aggregate)
      : node(node), x(featureRows(operand(node))), targets(targets), aggregate(aggregate) {
    x = x.isDouble() ? x : x.cast(node.builder.getF32Type());
    if (!node.require(targets > 0, "at least one target") ||
        !requireTable(node, 1.0 * places * targets))
      return;
    for (int64_t place : llvm::seq(places))
      forks.push_back({0, 0, {place, place, place}});
    weights.assign(places * targets, aggregate == Least      ? INFINITY
                                     : aggregate == Greatest ? -INFINITY
                                                             : 0);
  }

  void setFork(int64_t place, int64_t test, int64_t feature, ArrayRef<double> values, int64_t yes,
               int64_t no, bool takesNan) {
    if (!node.require(isPlace(yes) && isPlace(no), "branches that lead to its nodes") ||
        !node.require(test >= 0 && test < Leaf && !values.empty(),
                      "a known mode and a value for each node") ||
        !node.require(feature >= 0 && feature < INT32_MAX &&
                          assume(feature < x.extent(1), node.builder.getLoc(), "more features"),
                      "features that its input has"))
      return;
    int64_t missing = takesNan || test == Unequal ? yes : no;
    if (test == AtLeast || test == Above || test == Unequal)
      std::swap(yes, no);
    if (test < IsEqual) {
      forks[place] = {
          feature, bound(values[0], test == Below || test == AtLeast), {yes, no, missing}};
      return;
    }
    for (double value : values) {
      forks.push_back({feature, bound(value, true), {no, yes, missing}});
      forks.push_back({feature, bound(value, false), {std::ssize(forks) - 1, no, missing}});
      no = std::ssize(forks) - 1;
    }
    forks[place] = forks.back();
  }

  void addWeight(int64_t place, int64_t target, double weight) {
    if (!node.require(isPlace(place) && target >= 0 && target < targets,
                      "weights for its own leaves and targets"))
      return;
    float &total = weights[place * targets + target];
    auto own = static_cast<float>(weight);
    total = aggregate == Least      ? std::min(total, own)
            : aggregate == Greatest ? std::max(total, own)
                                    : total + own;
  }

  /// `[rows, targets]`.
  Array predict(ShapeRef roots) {
    std::optional<int64_t> depth = node.failed() ? std::nullopt : depthFrom(roots);
    if (!node.require(depth.has_value() && !roots.empty(),
                      "trees that start at its nodes, and have no cycles"))
      return {node, {}};
    Shape features, ways;
    SmallVector<double> thresholds;
    for (const Fork &fork : forks) {
      features.push_back(fork.feature);
      thresholds.push_back(fork.threshold);
      llvm::append_range(ways, fork.ways);
    }
    auto table = [&](ShapeRef values) {
      return Array(node, node.constant(values, node.builder.getI32Type()));
    };
    StringRef bytes(reinterpret_cast<const char *>(thresholds.data()),
                    thresholds.size() * sizeof(double));
    Array limits = x.isDouble()
                       ? x.with(makeConstant(bytes, *x.wide(), std::ssize(forks), node.builder))
                       : floats(node, std::ssize(forks), llvm::to_vector_of<float>(thresholds));
    Array feature = table(features), next = table(ways);
    Array start = table(roots).broadcast({x.extent(0), std::ssize(roots)});
    Arrays ends =
        repeat(start.constant(Extent(*depth)), start, [&](const Array &, ArrayRef<Array> at) {
          Array value = x.takeAlong(1, feature.take(0, at[0])), first = at[0] * 3;
          Array other = where(equal(value, value), first + 1, first + 2);
          return Arrays{next.take(0, where(value <= limits.take(0, at[0]), first, other))};
        });
    if (node.failed())
      return {node, {}};
    Array leaves = floats(node, {std::ssize(weights) / targets, targets}, weights).take(0, ends[0]);
    if (aggregate <= Sum)
      return (aggregate == Sum ? leaves.sum(1) : leaves.mean(1)).at(1, 0);
    Array best = leaves.reduce(aggregate == Least ? Reduction::Min : Reduction::Max, 1).at(1, 0);
    return where(best.apply(UnaryKind::Abs) < INFINITY, best, 0);
  }

private:
  struct Fork {
    int64_t feature;
    double threshold;
    std::array<int64_t, 3> ways;
  };

  bool isPlace(int64_t place) const { return place >= 0 && place < std::ssize(weights) / targets; }

  /// The greatest feature that is at most `value`, or below it. NaN if there is none.
  double bound(double value, bool isBelow) const {
    if (isBelow && value == -INFINITY)
      return NAN;
    if (x.isDouble())
      return isBelow ? std::nextafter(value, -INFINITY) : value;
    auto near = static_cast<float>(value);
    return near > value || (isBelow && near == value) ? std::nextafter(near, -INFINITY) : near;
  }

  /// The longest path, which is found from the roots down as each fork's parents are done.
  std::optional<int64_t> depthFrom(ShapeRef roots) const {
    SmallVector<int64_t> parents(forks.size()), depths(forks.size()), ready;
    auto children = [&](int64_t place) {
      return ArrayRef(forks[place].ways)
          .take_front(llvm::count(forks[place].ways, place) == 3 ? 0 : 3);
    };
    for (int64_t place : llvm::seq(std::ssize(forks)))
      for (int64_t child : children(place))
        ++parents[child];
    llvm::copy_if(llvm::seq(std::ssize(forks)), std::back_inserter(ready),
                  [&](int64_t place) { return parents[place] == 0; });
    for (size_t done = 0; done < ready.size(); ++done)
      for (int64_t place = ready[done]; int64_t child : children(place)) {
        depths[child] = std::max(depths[child], depths[place] + 1);
        if (--parents[child] == 0)
          ready.push_back(child);
      }
    if (ready.size() < forks.size() || forks.empty() ||
        !llvm::all_of(roots, [&](int64_t root) { return isPlace(root); }))
      return std::nullopt;
    return *llvm::max_element(depths);
  }

  Node &node;
  Array x;
  int64_t targets;
  Aggregate aggregate;
  SmallVector<Fork, 0> forks;
  SmallVector<float, 0> weights;
};

bool requireLengths(Node &node, std::initializer_list<size_t> lengths) {
  return node.require(llvm::all_equal(lengths),
                      "lists of one length for its nodes, and for its leaves");
}

/// The forms of opsets 1 and 3, whose leaves' attributes start with `prefix`.
Array predictByIds(Node &node, const std::string &prefix, int64_t targets, Aggregate aggregate) {
  constexpr std::array<StringRef, 8> tests{"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",    "BRANCH_GT",
                                           "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"};
  node.ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"});
  Shape trees = node.intsAttr("nodes_treeids"), ids = node.intsAttr("nodes_nodeids"),
        features = node.intsAttr("nodes_featureids");
  Shape yes = node.intsAttr("nodes_truenodeids"), no = node.intsAttr("nodes_falsenodeids");
  Shape takesNan = node.intsAttr("nodes_missing_value_tracks_true");
  takesNan.resize(trees.size());
  SmallVector<StringRef> modes = node.stringsAttr("nodes_modes");
  SmallVector<double> values = numbers(node, "nodes_values"),
                      weights = numbers(node, prefix + "weights");
  Shape leafTrees = node.intsAttr(prefix + "treeids"), leaves = node.intsAttr(prefix + "nodeids"),
        leafTargets = node.intsAttr(prefix + "ids");
  Forest forest(node, std::ssize(trees), targets, aggregate);
  if (!requireLengths(node, {trees.size(), ids.size(), features.size(), yes.size(), no.size(),
                             modes.size(), values.size()}) ||
      !requireLengths(node, {leafTrees.size(), leaves.size(), leafTargets.size(), weights.size()}))
    return {node, {}};
  std::map<std::pair<int64_t, int64_t>, int64_t> places;
  std::map<int64_t, int64_t> roots;
  for (int64_t i : llvm::seq(std::ssize(trees))) {
    node.require(places.try_emplace({trees[i], ids[i]}, i).second, "another id for each node");
    roots.try_emplace(trees[i], i);
  }
  auto placeOf = [&](int64_t tree, int64_t id) {
    return places.try_emplace({tree, id}, -1).first->second;
  };
  for (int64_t i : llvm::seq(std::ssize(trees)))
    if (int64_t test = llvm::find(tests, modes[i]) - tests.begin(); test != Leaf)
      forest.setFork(i, test, features[i], values[i], placeOf(trees[i], yes[i]),
                     placeOf(trees[i], no[i]), takesNan[i] != 0);
  for (auto [tree, leaf, target, weight] : llvm::zip_equal(leafTrees, leaves, leafTargets, weights))
    forest.addWeight(placeOf(tree, leaf), target, weight);
  return forest.predict(llvm::to_vector(llvm::make_second_range(roots)));
}

Array withBase(const Array &scores, ArrayRef<double> base) {
  return base.empty()
             ? scores
             : scores + floats(scores.node(), std::ssize(base), llvm::to_vector_of<float>(base));
}

void importTreeEnsembleRegressor(Node &node) {
  constexpr std::array aggregates{Sum, Average, Least, Greatest};
  Aggregate aggregate =
      aggregates[node.choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})];
  Array scores = predictByIds(node, "target_", node.intAttr("n_targets"), aggregate);
  node.defineAsIs(
      Value(transformScores(withBase(scores, numbers(node, "base_values")), postTransform(node))));
}

/// For two classes exporters keep one score: the second's probability, or else its margin.
void importTreeEnsembleClassifier(Node &node) {
  Shape labels = readLabels(node, "classlabels_int64s"), ids = node.intsAttr("class_ids");
  Array scores = predictByIds(node, "class_", std::ssize(labels), Sum);
  SmallVector<double> base = numbers(node, "base_values");
  size_t transform = postTransform(node);
  if (!node.failed() && labels.size() == 2 && !ids.empty() && llvm::all_equal(ids)) {
    Array second =
        scores.slice(1, ids[0], 1) + (base.empty() ? 0 : base[ids[0] % std::ssize(base)]);
    bool isProbability = transform == 0 && llvm::all_of(numbers(node, "class_weights"),
                                                        [](double w) { return w >= 0; });
    scores = concat({(isProbability ? 1 : 0) - second, second}, 1);
  } else {
    scores = withBase(scores, base);
  }
  node.defineAsIs(Value(bestLabel(scores, labels)));
  node.defineAsIs(Value(transformScores(scores, transform)), 1);
}

void importTreeEnsemble(Node &node) {
  node.ignore("nodes_hitrates");
  Shape features = node.intsAttr("nodes_featureids"), targets = node.intsAttr("leaf_targetids");
  Shape yes = node.intsAttr("nodes_truenodeids"), no = node.intsAttr("nodes_falsenodeids");
  Shape yesEnds = node.intsAttr("nodes_trueleafs"), noEnds = node.intsAttr("nodes_falseleafs");
  Shape takesNan = node.intsAttr("nodes_missing_value_tracks_true");
  takesNan.resize(features.size());
  SmallVector<double> tests = numbers(node, "nodes_modes", true),
                      splits = numbers(node, "nodes_splits", true);
  SmallVector<double> weights = numbers(node, "leaf_weights", true),
                      members = numbers(node, "membership_values", true);
  int64_t count = std::ssize(features), aggregate = node.intAttr("aggregate_function", Sum);
  node.require(aggregate >= Average && aggregate <= Greatest, "a known aggregate_function");
  Forest forest(node, count + std::ssize(targets), node.intAttr("n_targets"),
                static_cast<Aggregate>(aggregate & 3));
  if (!requireLengths(node, {features.size(), yes.size(), no.size(), yesEnds.size(), noEnds.size(),
                             tests.size(), splits.size()}) ||
      !requireLengths(node, {targets.size(), weights.size()}))
    return;
  // A NaN ends each node's members.
  ArrayRef<double> rest = members;
  for (int64_t i : llvm::seq(count)) {
    ArrayRef<double> values = tests[i] == int{Member}
                                  ? rest.take_until([](double x) { return std::isnan(x); })
                                  : splits[i];
    if (tests[i] == int{Member})
      rest = rest.drop_front(std::min(values.size() + 1, rest.size()));
    auto placeOf = [&](int64_t id, Extent isLeaf) {
      return id >= 0 && id <= INT32_MAX ? id + (isLeaf ? count : 0) : -1;
    };
    forest.setFork(i, tests[i] >= 0 && tests[i] < int{Leaf} ? int64_t(tests[i]) : -1, features[i],
                   values, placeOf(yes[i], yesEnds[i]), placeOf(no[i], noEnds[i]),
                   takesNan[i] != 0);
  }
  for (auto [i, target, weight] : llvm::enumerate(targets, weights))
    forest.addWeight(count + int64_t(i), target, weight);
  Array scores = forest.predict(node.intsAttr("tree_roots"));
  node.isApproximate |= operand(node).isDouble();
  node.define(transformScores(scores, node.intAttr("post_transform", 0)).castLike(operand(node)));
}

} // namespace

ArrayRef<Entry> treeOperators() {
  static constexpr Entry entries[] = {
      {"ai.onnx.ml.TreeEnsemble", importTreeEnsemble, 1, Wide},
      {"ai.onnx.ml.TreeEnsembleClassifier", importTreeEnsembleClassifier, 1, Wide},
      {"ai.onnx.ml.TreeEnsembleRegressor", importTreeEnsembleRegressor, 1, Wide},
  };
  return entries;
}

} // namespace ingot::onnx
