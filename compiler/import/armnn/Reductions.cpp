// Reductions along axes, and normalisations.
#include "compiler/import/armnn/Layers.h"
#include "compiler/import/common/Reducers.h"

namespace ingot::armnn {
namespace {

using schema::ReduceKind;

Value reduce(Node &node, ReduceKind kind, Value input, ArrayRef<int64_t> axes) {
  Value x = isPlainInteger(input) && kind != ReduceKind::Mean ? input : node.real(input);
  auto fold = [&](Reduction how) {
    return node.create<ReduceOp>(x ? elementOf(x) : Type(), how, x, axes);
  };
  switch (kind) {
  case ReduceKind::Sum:
    return fold(Reduction::Sum);
  case ReduceKind::Max:
    return fold(Reduction::Max);
  case ReduceKind::Min:
    return fold(Reduction::Min);
  case ReduceKind::Prod:
    return fold(Reduction::Product);
  case ReduceKind::Mean:
    return node.move<MeanOp>(x, axes);
  }
  return node.unknown("operation", kind);
}

Shape withOnesAt(ArrayRef<int64_t> extents, ArrayRef<int64_t> axes) {
  Shape shape(extents);
  for (int64_t axis : axes)
    shape[axis] = 1;
  return shape;
}

/// No axes stand for all.
template <typename Options>
void defineReduction(Node &node, ReduceKind kind, const Options &options) {
  Value input = node.input();
  Shape axes = toShape(options.axes());
  for (Extent &axis : axes)
    axis = node.axis(axis, rankOf(input));
  if (axes.empty())
    llvm::append_range(axes, llvm::seq(rankOf(input)));
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  Value result = reduce(node, kind, input, axes);
  if (!node.failed() && options.keep_dims())
    result = node.reshape(result, withOnesAt(shapeOf(input), axes));
  node.define(result);
}

void importMean(Node &node) {
  defineReduction(node, ReduceKind::Mean, *node.table.kind_as_Mean()->options());
}

void importReduce(Node &node) {
  const auto &options = *node.table.kind_as_Reduce()->options();
  defineReduction(node, options.operation(), options);
}

void importArgMinMax(Node &node) {
  const auto &options = *node.table.kind_as_ArgMinMax()->options();
  bool least = options.function() == schema::Extreme::Min;
  if (!least && options.function() != schema::Extreme::Max)
    node.unknown("function", options.function());
  int64_t axis = node.axis(options.axis(), rankOf(node.input()));
  Value place = argExtremum(node, node.input(), axis, least, node.outputType());
  if (!node.failed() && isFloat(node.input())) {
    // The search starts from the first element, so if that is NaN nothing beats it.
    Value first = node.reshape(node.slice(node.input(), axis, 0, 1), shapeOf(place));
    Value isNumber = node.compare(Comparison::Equal, first, first);
    place = node.select(isNumber, place, node.like(place, 0));
  }
  node.define(place);
}

/// Defines the output as `compute` of the real input, with `axis` last.
void defineAlong(Node &node, int64_t axis, function_ref<Value(Value)> compute) {
  Value x = node.real(node.moveAxis(node.input(), axis, -1));
  if (!node.failed())
    node.define(node.moveAxis(node.asOutput(compute(x)), -1, axis));
}

void importSoftmax(Node &node) {
  const auto &options = *node.table.kind_as_Softmax()->options();
  defineAlong(node, options.axis(),
              [&](Value x) { return node.move<SoftmaxOp>(x, APFloat(options.beta())); });
}

void importLogSoftmax(Node &node) {
  const auto &options = *node.table.kind_as_LogSoftmax()->options();
  defineAlong(node, options.axis(), [&](Value x) {
    return node.move<LogSoftmaxOp>(node.move<MulOp>(x, node.scalar(options.beta())));
  });
}

/// `(x - mean) * gamma / sqrt(variance + epsilon) + beta`, from `x - mean`.
Value normalize(Node &node, Value centred, Value variance, float epsilon, Value gamma, Value beta) {
  Value inverse = node.unary(UnaryKind::Rsqrt, node.move<AddOp>(variance, node.scalar(epsilon)));
  return node.move<AddOp>(node.move<MulOp>(centred, node.move<MulOp>(inverse, gamma)), beta);
}

void importBatchNorm(Node &node) {
  const schema::BatchNorm &table = *node.table.kind_as_BatchNormalization();
  auto read = [&](const schema::ConstTensor *tensor, StringRef role) {
    return node.real(node.stored(tensor, role));
  };
  schema::Layout layout = table.options()->layout();
  Value x = node.real(node.enter(node.input(), layout));
  Value mean = read(table.mean(), "mean"), variance = read(table.variance(), "variance");
  Value gamma = read(table.gamma(), "gamma"), beta = read(table.beta(), "beta");
  x = normalize(node, node.move<SubOp>(x, mean), variance, table.options()->epsilon(), gamma, beta);
  node.define(node.leave(x, layout));
}

void importInstanceNorm(Node &node) {
  const auto &options = *node.table.kind_as_InstanceNormalization()->options();
  Value x = node.real(node.enter(node.input(), options.layout()));
  if (node.failed() || !node.require(rankOf(x) == 4, "an input of rank 4"))
    return;
  Shape image{1, 2}, kept = withOnesAt(shapeOf(x), image);
  auto mean = [&](Value values) { return node.reshape(node.move<MeanOp>(values, image), kept); };
  Value centred = node.move<SubOp>(x, mean(x));
  x = normalize(node, centred, mean(node.unary(UnaryKind::Square, centred)), options.epsilon(),
                node.scalar(options.gamma()), node.scalar(options.beta()));
  node.define(node.leave(x, options.layout()));
}

/// A lower rank counts as rank 4 with ones in front. Epsilon bounds the square of the length.
void importL2Norm(Node &node) {
  const auto &options = *node.table.kind_as_L2Normalization()->options();
  ArrayRef<int64_t> shape = shapeOf(node.input());
  if (!node.require(shape.size() <= 4, "an input of rank 4 at most"))
    return;
  Value x = node.reshape(node.input(), joined(Shape(4 - shape.size(), 1), shape));
  x = node.move<L2NormalizeOp>(node.real(node.enter(x, options.layout())),
                               APFloat(std::sqrt(options.epsilon())));
  node.define(node.reshape(node.leave(x, options.layout()), shape));
}

StringRef lackOfLocalNorm(const File &, const Layer &layer) {
  const auto &options = *layer.table->kind_as_Normalization()->options();
  return options.method() == schema::LocalMethod::LocalBrightness ? "" : "by LocalContrast";
}

void importLocalNorm(Node &node) {
  const auto &options = *node.table.kind_as_Normalization()->options();
  bool across = options.region() == schema::Region::Across;
  if (!across && options.region() != schema::Region::Within)
    node.unknown("region", options.region());
  int64_t radius = options.size() / 2;
  Value x = node.move<LocalResponseNormOp>(
      node.real(node.enter(node.input(), options.layout())),
      across ? Shape{0, 0, 0, radius} : Shape{0, radius, radius, 0}, APFloat(options.k()),
      APFloat(options.alpha()), APFloat(options.beta()));
  node.define(node.leave(x, options.layout()));
}

using schema::Kind;

} // namespace

ArrayRef<Entry> reductionLayers() {
  static constexpr Entry table[] = {
      {Kind::Mean, importMean},
      {Kind::Reduce, importReduce},
      {Kind::ArgMinMax, importArgMinMax},
      {Kind::Softmax, importSoftmax},
      {Kind::LogSoftmax, importLogSoftmax},
      {Kind::BatchNormalization, importBatchNorm},
      {Kind::InstanceNormalization, importInstanceNorm},
      {Kind::L2Normalization, importL2Norm},
      {.kind = Kind::Normalization, .import = importLocalNorm, .lack = lackOfLocalNorm},
  };
  return table;
}

} // namespace ingot::armnn
