// Reductions, running totals and rankings.
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>

namespace ingot::onnx {
namespace {

using enum UnaryKind;

/// Drops the reduced axes, unless the node keeps them.
Array finishReducing(Node &node, const Array &result, ArrayRef<int64_t> axes) {
  int64_t keeps = node.intAttr("keepdims", 1);
  if (!node.require(keeps == 0 || keeps == 1, "a keepdims of 0 or 1") || keeps == 1)
    return result;
  Shape shape;
  for (int64_t axis : llvm::seq(result.rank()))
    if (!llvm::is_contained(axes, axis))
      shape.push_back(result.extent(axis));
  return result.reshape(shape);
}

template <Array (*reduce)(const Array &, ArrayRef<int64_t>)>
void importReduce(Node &node) {
  Array x = operand(node);
  Shape axes;
  for (int64_t named : node.integersFrom("axes", 1).value_or(Shape()))
    if (!llvm::is_contained(axes, x.axis(named)))
      axes.push_back(x.axis(named));
  if (!node.flag("noop_with_empty_axes") && axes.empty())
    axes = llvm::to_vector<6>(llvm::seq(x.rank()));
  node.define(finishReducing(node, reduce(x, axes).castLike(x), axes));
}

template <Reduction kind>
Array plain(const Array &x, ArrayRef<int64_t> axes) {
  return x.reduce(kind, axes);
}

Array mean(const Array &x, ArrayRef<int64_t> axes) { return x.mean(axes); }
Array l1(const Array &x, ArrayRef<int64_t> axes) { return x.widened().apply(Abs).sum(axes); }
Array logSum(const Array &x, ArrayRef<int64_t> axes) { return x.real().sum(axes).apply(Log); }

Array sumSquare(const Array &x, ArrayRef<int64_t> axes) {
  return x.widened().apply(Square).sum(axes);
}

Array l2(const Array &x, ArrayRef<int64_t> axes) {
  return sumSquare(x.isFloat() ? x : convert(x, Format::named("double")), axes).apply(Sqrt);
}

/// What can be taken out of exponents whose greatest is `peak`. An infinity cannot.
Array finitePart(const Array &peak) { return where(peak.apply(Abs) < INFINITY, peak, 0); }

Array logSumExp(const Array &input, ArrayRef<int64_t> axes) {
  Array x = input.real(), peak = finitePart(x.reduce(Reduction::Max, axes));
  return (x - peak).apply(Exp).sum(axes).apply(Log) + peak;
}

template <bool least>
void importArgExtremum(Node &node) {
  Array x = operand(node);
  int64_t axis = x.axis(node.intAttr("axis", 0));
  Array index = node.flag("select_last_index")
                    ? (x.extent(axis) - 1) - top(x.reverse(axis), axis, 1, least).second
                    : top(x, axis, 1, least).second;
  node.requireExact();
  node.defineAsIs(finishReducing(node, index, axis));
}

void importTopK(Node &node) {
  int64_t axis = node.intAttr("axis", -1);
  Extent count = node.input(1)
                     ? node.extentOf(operand(node, 1).reshape(1), 0, operand(node).extent(axis))
                     : Extent(node.intAttr("k"));
  auto [values, indices] = top(operand(node), axis, count, !node.flag("largest", true));
  node.define(values);
  node.ignore("sorted");
  if (node.wants(1))
    node.requireExact();
  node.defineAsIs(indices, 1);
}

Array softmax(const Array &x) { return x.softmax(); }
Array logSoftmax(const Array &x) { return x.logSoftmax(); }

Array hardmax(const Array &x) {
  x.node().requireExact();
  Array best = top(x, -1, 1, /*least=*/false).second;
  return equal(best, counting(x.node(), x.extent(-1)).castLike(best)).castLike(x);
}

/// Before opset 13 a row is all the axes from `axis` on.
template <Array (*function)(const Array &)>
void importRowwise(Node &node) {
  Array x = operand(node);
  int64_t axis = x.axis(node.intAttr("axis", node.opset < 13 ? 1 : -1));
  Extent length = product(shapeOf(x).drop_front(axis));
  if (x.size() == 0)
    return node.define(x);
  if (node.opset < 13 && length != x.extent(axis))
    return node.define(function(x.regroup(axis, x.rank() - axis, length)).reshape(x.shape()));
  node.define(function(x.moveAxis(axis, -1)).moveAxis(-1, axis));
}

Array shifted(const Array &x, int64_t axis, int64_t gap, double fill) {
  return x.pad(axis, lesser(gap, x.extent(axis)), 0, fill).slice(axis, 0, x.extent(axis));
}

/// After each round an element combines twice as many of those before it.
Array accumulate(Array x, int64_t axis, double identity,
                 Array (*join)(const Term &, const Term &)) {
  for (int64_t gap = 1; gap < std::min<int64_t>(x.extent(axis).greatest(), INT32_MAX); gap *= 2)
    x = join(x, shifted(x, axis, gap, identity));
  return x;
}

Array runningTotals(Node &node, int64_t axis, bool multiplies) {
  Array x = operand(node);
  bool excludes = node.flag("exclusive"), reverses = node.flag("reverse");
  if (!multiplies && !x.isDouble())
    return x.with(node.move<CumSumOp>(x, axis, excludes, reverses));
  auto turn = [&](const Array &y) { return reverses ? y.reverse(axis) : y; };
  double identity = multiplies ? 1 : 0;
  x = shifted(turn(x.widened()), axis, excludes ? 1 : 0, identity);
  x = multiplies ? accumulate(x, axis, identity, operator*)
                 : accumulate(x, axis, identity, operator+);
  return turn(x).castLike(operand(node));
}

/// An axis that is known only at run time chooses among the totals along every axis.
template <bool multiplies>
void importCumulative(Node &node) {
  Array x = operand(node), named = operand(node, 1).reshape({});
  if (node.known(named))
    return node.define(runningTotals(node, x.axis(node.integer(1, "axis")), multiplies));
  auto rank = static_cast<double>(x.rank());
  named = where(named < 0, named + rank, named);
  Array result = runningTotals(node, 0, multiplies);
  for (int64_t axis = 1; axis < x.rank(); ++axis)
    result = where(equal(named, static_cast<double>(axis)), runningTotals(node, axis, multiplies),
                   result);
  node.define(result.checked((0 <= named) & (named < rank)));
}

Array logAddExp(const Term &a, const Term &b) {
  Array high = maximum(a, b);
  return high + (minimum(a, b) - finitePart(high)).apply(Softplus);
}

void importLogCumSumExp(Node &node) {
  Array sums = accumulate(operand(node).real(), node.intAttr("axis", 0), -INFINITY, logAddExp);
  node.define(sums.castLike(operand(node)));
}

} // namespace

ArrayRef<Entry> reductionOperators() {
  static constexpr Entry entries[] = {
      {"ArgMax", importArgExtremum<false>, 1, Wide},
      {"ArgMin", importArgExtremum<true>, 1, Wide},
      {"CumProd", importCumulative<true>, 2, Wide},
      {"CumSum", importCumulative<false>, 2, Wide},
      {"Hardmax", importRowwise<hardmax>, 1, Wide},
      {"LogCumSumExp", importLogCumSumExp},
      {"LogSoftmax", importRowwise<logSoftmax>, 1, Wide},
      {"ReduceL1", importReduce<l1>, 1, Wide},
      {"ReduceL2", importReduce<l2>, 1, Wide},
      {"ReduceLogSum", importReduce<logSum>, 1, Wide},
      {"ReduceLogSumExp", importReduce<logSumExp>, 1, Wide},
      {"ReduceMax", importReduce<plain<Reduction::Max>>, 1, Wide},
      {"ReduceMean", importReduce<mean>, 1, Wide},
      {"ReduceMin", importReduce<plain<Reduction::Min>>, 1, Wide},
      {"ReduceProd", importReduce<plain<Reduction::Product>>, 1, Wide},
      {"ReduceSum", importReduce<plain<Reduction::Sum>>, 1, Wide},
      {"ReduceSumSquare", importReduce<sumSquare>, 1, Wide},
      {"Softmax", importRowwise<softmax>, 1, Wide},
      {"TopK", importTopK, 1, Wide},
  };
  return entries;
}

} // namespace ingot::onnx
