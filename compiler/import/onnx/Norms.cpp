// Normalisations.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

using enum UnaryKind;

Shape axesFrom(const Array &x, int64_t first) {
  return llvm::to_vector<6>(llvm::seq(std::min(first, x.rank()), x.rank()));
}

float epsilonOf(Node &node) { return node.floatAttr("epsilon", 1e-5F); }

Array normalize(const Array &x, ArrayRef<int64_t> axes, bool uncentered = false) {
  Node &node = x.node();
  node.ignore("stash_type");
  return x.with(node.move<NormalizeOp>(x.real(), axes, APFloat(epsilonOf(node)), uncentered));
}

/// Applies the scale and the bias in inputs 1 and 2, which are first given a shape if there is one.
Array affine(const Array &x, ShapeRef shape = {}) {
  Node &node = x.node();
  auto parameter = [&](size_t i) {
    Array given = operand(node, i).real();
    return shape.empty() ? given : given.reshape(shape);
  };
  Array scaled = x * parameter(1), result = node.input(2) ? scaled + parameter(2) : scaled;
  node.require(result.shape() == x.shape(), "a scale and a bias that broadcast to its input");
  return result;
}

void importLayerNormalization(Node &node) {
  Array x = operand(node).real();
  Shape axes = axesFrom(x, x.axis(node.intAttr("axis", -1)));
  node.define(affine(normalize(x, axes)).castLike(operand(node)));
  Array mean = x.mean(axes), variance = (x - mean).apply(Square).mean(axes);
  node.defineAsIs(mean, 1);
  node.defineAsIs((variance + epsilonOf(node)).apply(Rsqrt), 2);
}

void importRMSNormalization(Node &node) {
  Array x = operand(node).real();
  Shape axes = axesFrom(x, x.axis(node.intAttr("axis", -1)));
  node.define(affine(normalize(x, axes, /*uncentered=*/true)).castLike(operand(node, 1)));
  node.defineAsIs((x.apply(Square).mean(axes) + epsilonOf(node)).apply(Rsqrt), 1);
}

/// A shape that puts a vector along axis 1 of `x`.
Shape alongChannels(const Array &x) { return joined(x.extent(1), Shape(axesFrom(x, 2).size(), 1)); }

/// For inference this is a factor and an addend, which later fold into the weights before them.
/// Before opset 14, more outputs than one mean training.
void importBatchNormalization(Node &node) {
  Array x = operand(node);
  bool isSpatial = node.flag("spatial", true);
  bool trains = node.opset < 14 ? node.outputCount() > 1 : node.flag("training_mode");
  float momentum = node.floatAttr("momentum", 0.9F);
  if (!node.require(x.rank() > 0 && x.isFloat(), "floats with a batch axis"))
    return;
  Shape shape = x.rank() == 1 ? Shape{1}
                : isSpatial   ? alongChannels(x)
                              : Shape(shapeOf(x).drop_front());
  auto parameter = [&](size_t i) { return operand(node, i).reshape(shape).real(); };
  auto defineLike = [&](const Array &statistic, size_t input, size_t output) {
    Array model = operand(node, input);
    node.define(statistic.reshape(model.shape()).castLike(model), output);
  };
  Array scale = parameter(1), bias = parameter(2), mean = parameter(3), variance = parameter(4);
  if (trains) {
    Shape axes = isSpatial ? joined(0, axesFrom(x, 2)) : Shape{0};
    Array ownMean = x.real().mean(axes), centred = x.real() - ownMean;
    Array ownVariance = centred.apply(Square).mean(axes);
    Array inverse = (ownVariance + epsilonOf(node)).apply(Rsqrt);
    defineLike(mean * momentum + ownMean * (1 - momentum), 3, 1);
    defineLike(variance * momentum + ownVariance * (1 - momentum), 4, 2);
    defineLike(ownMean, 3, 3);
    defineLike(inverse, 4, 4);
    return node.define((centred * (inverse * scale) + bias).castLike(x));
  }
  Array factor = scale / (variance + epsilonOf(node)).apply(Sqrt), addend = bias - mean * factor;
  node.define(
      node.create<AddOp>(x.element(), node.create<MulOp>(factor.element(), x, factor), addend));
}

void importInstanceNormalization(Node &node) {
  Array x = operand(node);
  node.define(affine(normalize(x, axesFrom(x, 2)), alongChannels(x)).castLike(x));
}

/// Before opset 21 the scale and the bias are for each group, not for each channel.
void importGroupNormalization(Node &node) {
  Array x = operand(node);
  int64_t groups = node.intAttr("num_groups"), channels = x.extent(1);
  if (!node.require(groups > 0 && channels % groups == 0, "channels that divide into its groups"))
    return;
  Extent pixels = product(shapeOf(x).drop_front(2));
  Array last = x.moveAxis(1, -1);
  Array y = normalize(last.reshape({x.extent(0), pixels, groups, channels / groups}), {1, 3});
  y = node.opset < 21 ? affine(y, {groups, 1}) : affine(y, {groups, channels / groups});
  node.define(y.castLike(x).reshape(last.shape()).moveAxis(-1, 1));
}

void importMeanVarianceNormalization(Node &node) {
  Array x = operand(node).real();
  Shape axes = node.opset < 9 ? Shape{0, 2, 3} : node.intsAttr("axes", {0, 2, 3});
  if (node.opset < 9 && node.flag("across_channels"))
    axes.push_back(1);
  if (axes.empty())
    axes = axesFrom(x, 0);
  Array centred = x - x.mean(axes), deviation = centred.apply(Square).mean(axes).apply(Sqrt);
  if (node.opset < 9 && !node.flag("normalize_variance", true))
    return node.define(centred.castLike(operand(node)));
  node.define((centred / (deviation + node.floatAttr("epsilon", 1e-9F))).castLike(operand(node)));
}

void importLpNormalization(Node &node) {
  Array x = operand(node).real();
  int64_t axis = node.intAttr("axis", -1), p = node.intAttr("p", 2);
  node.require(p == 1 || p == 2, "a p of 1 or 2");
  Array norm = p == 1 ? x.apply(Abs).sum(axis) : x.apply(Square).sum(axis).apply(Sqrt);
  node.define((x / where(equal(norm, 0), 1, norm)).castLike(operand(node)));
}

void importLRN(Node &node) {
  Array x = operand(node).real();
  int64_t size = node.intAttr("size");
  if (!requireSizes(node, size, "size", 1))
    return;
  Array squares = x.apply(Square).pad(1, (size - 1) / 2, size / 2);
  Array means = squares.frames(1, size, 1).mean(2).at(2, 0);
  Array base = means * node.floatAttr("alpha", 1e-4F) + node.floatAttr("bias", 1);
  Array factor = combine(BinaryKind::Pow, base, -node.floatAttr("beta", 0.75F));
  node.define((x * factor).castLike(operand(node)));
}

} // namespace

ArrayRef<Entry> normOperators() {
  static constexpr Entry entries[] = {
      {"BatchNormalization", importBatchNormalization, 5},
      {"GroupNormalization", importGroupNormalization, 3},
      {"InstanceNormalization", importInstanceNormalization, 3},
      {"LRN", importLRN},
      {"LayerNormalization", importLayerNormalization, 2},
      {"LpNormalization", importLpNormalization, 1, Wide},
      {"MeanVarianceNormalization", importMeanVarianceNormalization, 1, Wide},
      {"RMSNormalization", importRMSNormalization, 2},
      {"SimplifiedLayerNormalization", importRMSNormalization, 2},
  };
  return entries;
}

} // namespace ingot::onnx
