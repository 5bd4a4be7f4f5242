// Operators that sum, rank or normalise along axes.
#include "compiler/import/common/Reducers.h"
#include "compiler/import/tflite/Operators.h"

namespace ingot::tflite {
namespace {

/// `reduce` builds the op from its axes.
void importReducer(Node &node, function_ref<Value(ArrayRef<int64_t>)> reduce) {
  Value input = node.input(0);
  SmallVector<int64_t> axes = node.integers(1, "axes");
  // A scalar is its own reduction, whatever the axes.
  if (rankOf(input) == 0)
    axes.clear();
  for (int64_t &axis : axes)
    axis = node.axis(axis, rankOf(input));
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  Value result = reduce(axes);
  if (node.options<schema::ReducerOptions>().keep_dims() && !node.failed()) {
    Shape shape(shapeOf(input));
    for (int64_t axis : axes)
      shape[axis] = 1;
    result = node.reshape(result, shape);
  }
  node.define(result);
}

void importMean(Node &node) {
  importReducer(node, [&](ArrayRef<int64_t> axes) {
    Value input = node.input(0);
    if (isFloat(input) || (isQuantized(input) && !isQuantized(input, 32)))
      return node.create<MeanOp>(node.outputType(), input, axes);
    // Plain integers are summed in 64 bits, and the quotient truncates.
    Type plain = storageOf(input), i64 = IntegerType::get(plain.getContext(), 64);
    Value wide = node.create<CastOp>(i64, node.reinterpret(input, plain));
    Value sum = node.create<ReduceOp>(i64, Reduction::Sum, wide, axes);
    if (node.failed())
      return Value();
    Extent count = 1;
    for (int64_t axis : axes)
      count *= shapeOf(input)[axis];
    Value divisor = node.reshape(node.constant(count, i64), {});
    return node.create<CastOp>(plain, node.create<BinaryOp>(i64, BinaryKind::Div, sum, divisor));
  });
}

template <Reduction kind>
void importReduce(Node &node) {
  importReducer(node, [&](ArrayRef<int64_t> axes) {
    Value input = node.input(0);
    if (!isPlainInteger(input) && !isQuantized(input, 32))
      return node.create<ReduceOp>(node.outputType(), kind, input, axes);
    // Narrow integers wrap.
    Type plain = storageOf(input);
    Type wide = kind == Reduction::Sum || kind == Reduction::Product ? computeType(plain) : plain;
    return node.cast(node.reduce(kind, node.cast(node.plainInput(0), wide), axes), plain);
  });
}

void importCumSum(Node &node) {
  const auto &options = node.options<schema::CumsumOptions>();
  int64_t axis = node.axis(node.integer(1, "axis"), rankOf(node.input(0)));
  node.emit<CumSumOp>(node.input(0), axis, options.exclusive(), options.reverse());
}

template <typename Options>
void importArgExtremum(Node &node) {
  node.expectOutputType(node.options<Options>().output_type());
  int64_t axis = node.axis(node.integer(1, "axis"), rankOf(node.input(0)));
  bool least = std::is_same_v<Options, schema::ArgMinOptions>;
  node.define(argExtremum(node, node.input(0), axis, least, node.outputType()));
}

void importTopK(Node &node) {
  Value input = node.input(0);
  if (!node.require(rankOf(input) > 0, "an input of rank 1 or more"))
    return;
  Extent count = node.extentOf(node.scalarInput(1), 0, shapeOf(input).back());
  Values results = node.createMany<TopKOp>({elementOf(input), node.outputType(1)}, input,
                                           rankOf(input) - 1, count);
  node.define(results[0], 0);
  node.define(results[1], 1);
}

void importLogSoftmax(Node &node) { node.emit<LogSoftmaxOp>(node.input(0)); }

void importL2Normalization(Node &node) {
  node.require(node.options<schema::L2NormOptions>().activation() == schema::Activation::NONE,
               "no activation");
  node.emit<L2NormalizeOp>(node.input(0), APFloat(1e-6F));
}

void importLocalResponseNormalization(Node &node) {
  const auto &options = node.options<schema::LocalResponseNormalizationOptions>();
  node.emit<LocalResponseNormOp>(node.input(0), Shape{0, 0, 0, options.radius()},
                                 APFloat(options.bias()), APFloat(options.alpha()),
                                 APFloat(options.beta()));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> axisOperators() {
  constexpr unsigned numbers = Float32 | Bytes | Int16 | Int32 | Int64;
  static constexpr Entry table[] = {
      {MEAN, importMean, 2, numbers},
      {SUM, importReduce<Reduction::Sum>, 2, numbers},
      {REDUCE_PROD, importReduce<Reduction::Product>, 2, numbers & ~UInt8},
      {REDUCE_MAX, importReduce<Reduction::Max>, 2, numbers},
      {REDUCE_MIN, importReduce<Reduction::Min>, 2, numbers},
      {REDUCE_ANY, importReduce<Reduction::Max>, 2, Bool},
      {REDUCE_ALL, importReduce<Reduction::Min>, 2, Bool},
      {CUMSUM, importCumSum, 2, Float32 | Int32 | Int64},
      {ARG_MAX, importArgExtremum<schema::ArgMaxOptions>, 2, Float32 | Bytes | Int32 | Bool},
      {ARG_MIN, importArgExtremum<schema::ArgMinOptions>, 2, Float32 | Bytes | Int32 | Bool},
      {TOPK_V2, importTopK, 2, numbers},
      {LOG_SOFTMAX, importLogSoftmax, 1, Float32 | Bytes},
      {L2_NORMALIZATION, importL2Normalization, 1, Float32 | Bytes},
      {LOCAL_RESPONSE_NORMALIZATION, importLocalResponseNormalization, 1, Float32},
  };
  return table;
}

} // namespace ingot::tflite
