#include "compiler/import/onnx/Array.h"

#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Graph.h"

#include <cmath>

namespace ingot::onnx {

Extent Array::extent(int64_t index) const {
  index = axis(index);
  return owner->failed() ? Extent(1) : shapeOf(value)[index];
}

Array Array::constant(double number) const {
  if (isDouble())
    return with(integer(*owner, std::bit_cast<int64_t>(number)));
  return with(owner->scalar(number, element()));
}

Array Array::constant(Extent extent) const {
  return extent.isOpen() ? integer(*owner, extent).castLike(*this)
                         : constant(static_cast<double>(extent.stored()));
}

Array Array::cast(Type type) const {
  return format ? convert(*this, Format::of(type)) : with(owner->cast(value, type));
}

Array Array::castLike(const Array &other) const {
  return other.format ? convert(*this, *other.format) : cast(other.element());
}

Array Array::widened() const { return isBool() || format ? *this : cast(computeType(element())); }

Array Array::real() const {
  owner->require(isFloat(), "floats");
  return widened();
}

Array Array::regroup(int64_t first, int64_t count, ShapeRef extents) const {
  Shape all = shape();
  if (!owner->require(first >= 0 && first + count <= rank(),
                      "more axes than " + describe(all) + " has"))
    return with({});
  ShapeRef from = all;
  return reshape(joined(joined(from.take_front(first), extents), from.drop_front(first + count)));
}

Array Array::repeat(int64_t along, Extent times) const {
  along = axis(along);
  if (times == 1)
    return *this;
  Shape multiples(rank() + 1, 1);
  multiples[std::min(along + 1, rank())] = times;
  return with(owner->move<TileOp>(unsqueeze(along + 1), multiples))
      .regroup(along, 2, extent(along) * times);
}

/// A slice that lies in one part of a concat is read from there, so the whole may never be built.
Array Array::slice(int64_t along, Extent begin, Extent count, int64_t step) const {
  along = axis(along);
  auto whole = owner->failed() ? ConcatOp() : value.getDefiningOp<ConcatOp>();
  if (whole && whole.getAxisAttr().getInt() == along && count && step > 0) {
    Extent first = begin;
    for (Value part : whole.getParts()) {
      if (surely(first >= 0) && surely(first + (count - 1) * step < shapeOf(part)[along]))
        return with(owner->slice(part, along, first, count, step));
      first -= shapeOf(part)[along];
    }
  }
  return with(owner->slice(value, along, begin, count, step));
}

Array Array::at(int64_t along, Extent index) const {
  return slice(along, index, 1).regroup(axis(along), 1, {});
}

Array Array::pad(int64_t along, Extent before, Extent after, double fill) const {
  along = axis(along);
  if (owner->failed() || (before == 0 && after == 0))
    return *this;
  Shape befores(rank(), 0), afters = befores;
  befores[along] = before;
  afters[along] = after;
  return with(fill == 0 ? owner->move<PadOp>(value, befores, afters)
                        : owner->move<PadWithOp>(value, constant(fill), befores, afters));
}

Array Array::frames(int64_t along, int64_t length, int64_t step) const {
  return with(owner->move<FramesOp>(value, axis(along), length, step));
}

Array Array::take(int64_t along, const Array &indices) const {
  return with(owner->move<GatherOp>(value, indices.unsqueeze(-1), axis(along), 0));
}

Array Array::takeAlong(int64_t along, const Array &indices) const {
  along = axis(along);
  owner->require(indices.rank() == rank(), "indices of its input's rank");
  Array x = *this;
  for (int64_t other : llvm::seq(rank()))
    if (other != along)
      x = x.slice(other, 0, indices.extent(other));
  Array positions = indices.moveAxis(along, -1).unsqueeze(-1);
  return with(owner->move<GatherOp>(x.moveAxis(along, -1), positions, rank() - 1, rank() - 1))
      .moveAxis(-1, along);
}

Array Array::pick(int64_t along, ArrayRef<int64_t> indices) const {
  constexpr size_t mostRuns = 4;
  SmallVector<ArrayRef<int64_t>> runs;
  for (ArrayRef<int64_t> tail = indices; !tail.empty() && runs.size() <= mostRuns;) {
    size_t count = std::min<size_t>(tail.size(), 2);
    while (count < tail.size() && tail[count] - tail[count - 1] == tail[1] - tail[0])
      ++count;
    runs.push_back(tail.take_front(count));
    tail = tail.drop_front(count);
  }
  if (runs.empty())
    return slice(along, 0, 0);
  if (runs.size() > mostRuns) {
    std::vector<int32_t> narrow(indices.begin(), indices.end());
    Type i32 = owner->builder.getI32Type();
    return take(along, with(owner->constant<int32_t>(std::ssize(narrow), i32, narrow)));
  }
  auto view = [&](ArrayRef<int64_t> run) {
    return slice(along, run[0], std::ssize(run), run.size() > 1 ? run[1] - run[0] : 1);
  };
  return concat(llvm::map_to_vector(runs, view), along);
}

Array Array::apply(UnaryKind kind, float alpha) const {
  return format ? applyWide(kind, *this) : with(owner->unary(kind, value, alpha));
}

Array Array::softmax() const {
  if (!isDouble())
    return with(owner->move<SoftmaxOp>(value));
  Array powers = (*this - reduce(Reduction::Max, -1)).apply(UnaryKind::Exp);
  return powers / powers.sum(-1);
}

Array Array::logSoftmax() const {
  if (!isDouble())
    return with(owner->move<LogSoftmaxOp>(value));
  Array shifted = *this - reduce(Reduction::Max, -1);
  // The sum leaves out one term of 1, so that the others count however small they are.
  Array isPeak = equal(shifted, 0), ties = isPeak.cast(element()).sum(-1) - 1;
  Array others = where(isPeak, 0, shifted.apply(UnaryKind::Exp)).sum(-1) + ties.castLike(*this);
  return shifted - others.apply(UnaryKind::Log1p);
}

Array Array::checked(const Array &condition) const {
  SmallVector<double> known = owner->knownReals(condition);
  bool holds = !known.empty() && !llvm::is_contained(known, 0);
  return holds ? *this : with(owner->move<RequireOp>(value, condition));
}

Array Array::clamp(double least, double greatest) const {
  if (!isFloat() || isDouble()) {
    Array above = std::isinf(least) ? *this : maximum(*this, least);
    return std::isinf(greatest) ? above : minimum(above, greatest);
  }
  auto bound = [&](double limit, double none) {
    return limit == none ? FloatAttr() : owner->builder.getF32FloatAttr(static_cast<float>(limit));
  };
  return with(owner->move<ClampOp>(value, bound(least, -INFINITY), bound(greatest, INFINITY)));
}

/// `build` takes the axes in rising order, and gives a result that lacks them.
static Array reduceWith(const Array &x, ArrayRef<int64_t> axes, function_ref<Value(Shape)> build) {
  Shape sorted = resolveAxes(x.node(), axes, x.rank()), kept = x.shape();
  if (sorted.empty())
    return x;
  llvm::sort(sorted);
  for (int64_t axis : sorted)
    kept[axis] = 1;
  return x.with(build(sorted)).reshape(kept);
}

Array Array::reduce(Reduction kind, ArrayRef<int64_t> axes) const {
  if (format)
    return reduceWide(kind, *this, resolveAxes(*owner, axes, rank()));
  bool compares = kind == Reduction::Max || kind == Reduction::Min;
  Array x = compares || isFloat() ? *this : widened();
  return reduceWith(x, axes,
                    [&](const Shape &sorted) {
                      return owner->create<ReduceOp>(x.element(), kind, x, sorted);
                    })
      .castLike(*this);
}

Array Array::mean(ArrayRef<int64_t> axes) const {
  Extent count = 1;
  for (int64_t along : resolveAxes(*owner, axes, rank()))
    count *= extent(along);
  if (!isFloat() || isDouble() || count == 0)
    return (widened().sum(axes) / count).castLike(*this);
  return reduceWith(*this, axes,
                    [&](const Shape &sorted) { return owner->move<MeanOp>(value, sorted); });
}

static std::pair<Array, Array> alike(const Term &a, const Term &b) {
  Array left = a.like(b), right = b.like(a);
  left.node().require(left.element() == right.element() && left.wide() == right.wide(),
                      "operands of one element type");
  return {left, right};
}

template <typename Op>
static Array arithmetic(const Term &a, const Term &b) {
  auto [left, right] = alike(a, b);
  if (left.isDouble())
    return computeDoubles(std::is_same_v<Op, MulOp> ? Float64Kind::Mul : Float64Kind::Add,
                          {left, std::is_same_v<Op, SubOp> ? right.apply(UnaryKind::Neg) : right});
  if (left.isFloat() || left.wide())
    return left.with(left.node().move<Op>(left, right));
  Array wide = left.widened();
  return left.with(left.node().move<Op>(wide, right.widened())).castLike(left);
}

Array operator+(const Term &a, const Term &b) { return arithmetic<AddOp>(a, b); }
Array operator-(const Term &a, const Term &b) { return arithmetic<SubOp>(a, b); }
Array operator*(const Term &a, const Term &b) { return arithmetic<MulOp>(a, b); }
Array operator/(const Term &a, const Term &b) { return combine(BinaryKind::Div, a, b); }

Array combine(BinaryKind kind, const Term &a, const Term &b) {
  auto [left, right] = alike(a, b);
  return left.wide() ? combineWide(kind, left, right)
                     : left.with(left.node().binary(kind, left, right));
}

Array maximum(const Term &a, const Term &b) {
  auto [left, right] = alike(a, b);
  if (left.wide())
    return where((right < left) | ~equal(left, left), left, right);
  return left.with(left.node().move<MaximumOp>(left, right, /*propagate_nan=*/left.isFloat()));
}

Array minimum(const Term &a, const Term &b) {
  auto [left, right] = alike(a, b);
  if (left.wide())
    return where((left < right) | ~equal(left, left), left, right);
  return left.with(left.node().move<MinimumOp>(left, right, /*propagate_nan=*/left.isFloat()));
}

Array compare(Comparison kind, const Term &a, const Term &b) {
  auto [left, right] = alike(a, b);
  if (left.wide())
    return compareWide(kind, left, right);
  Node &node = left.node();
  return {node, node.create<CompareOp>(node.builder.getI1Type(), kind, left, right)};
}

Array where(const Array &condition, const Term &chosen, const Term &other) {
  auto [left, right] = alike(chosen, other);
  return left.with(left.node().create<SelectOp>(left.element(), condition, left, right));
}

Array concat(ArrayRef<Array> parts, int64_t along) {
  const Array &first = parts.front();
  return first.with(first.node().concat(llvm::to_vector_of<Value>(parts), first.axis(along)));
}

Array stack(ArrayRef<Array> parts, int64_t along) {
  return concat(llvm::map_to_vector(parts, [&](const Array &x) { return x.unsqueeze(along); }),
                along);
}

Arrays split(const Array &x, int64_t axis, ShapeRef sizes) {
  Arrays parts;
  if (!requireSizes(x.node(), sizes, "sizes") ||
      !x.node().require(x.node().agree(llvm::sum_of(sizes), x.extent(axis)),
                        "sizes that add up to " + x.extent(axis).text()))
    return parts;
  Extent begin = 0;
  for (Extent size : sizes)
    parts.push_back(x.slice(axis, std::exchange(begin, begin + size), size));
  return parts;
}

Shape evenSizes(Extent extent, Extent size, int64_t count) {
  Shape sizes(count, size);
  if (count > 0)
    sizes.back() = extent - (count - 1) * size;
  return sizes;
}

Arrays arraysOf(Node &node, ArrayRef<Value> values) {
  return llvm::map_to_vector(values, [&](Value value) { return Array(node, value); });
}

Array matmul(const Array &a, const Array &b) {
  if (a.isFloat() && a.extent(-1) != 0)
    return a.with(a.node().move<BatchMatMulOp>(a, b));
  return (a.unsqueeze(-1) * b.unsqueeze(-3)).sum(-2).at(-2, 0);
}

std::pair<Array, Array> top(const Array &x, int64_t axis, Extent count, bool least) {
  Node &node = x.node();
  Array keys = x.wide() ? rankingKeys(x, least) : x;
  Values results = node.createMany<TopKOp>({x.element(), node.builder.getI64Type()}, keys,
                                           x.axis(axis), count, least);
  Array indices(node, results[1]);
  return {x.wide() ? x.takeAlong(axis, indices) : x.with(results[0]), indices};
}

Array counting(Node &node, Extent count) {
  if (count.isOpen())
    return {node, node.iota(count, node.builder.getI32Type())};
  std::vector<int32_t> numbers(requireTable(node, static_cast<double>(count)) ? count.stored() : 0);
  std::iota(numbers.begin(), numbers.end(), 0);
  return {node, node.constant<int32_t>(std::ssize(numbers), node.builder.getI32Type(), numbers)};
}

Array floats(Node &node, ShapeRef shape, ArrayRef<float> values) {
  return {node, node.failed() ? Value() : node.constant(shape, node.builder.getF32Type(), values)};
}

Shape resolveAxes(Node &node, ArrayRef<int64_t> axes, int64_t rank) {
  Shape resolved;
  for (int64_t named : axes) {
    int64_t axis = node.axis(named, rank);
    if (!node.require(!llvm::is_contained(resolved, axis), "axes that differ"))
      return {};
    resolved.push_back(axis);
  }
  return resolved;
}

bool requireSizes(Node &node, ShapeRef numbers, StringRef role, int64_t least) {
  for (Extent number : numbers)
    if (number.isOpen() ? !assume(number >= least, node.builder.getLoc(),
                                  "no less than " + Twine(least) + " in its " + role)
                        : number < least || number > INT32_MAX)
      node.fail("cannot have " + number.text() + " in its " + role);
  return !node.failed();
}

bool requireTable(Node &node, double count) {
  return node.requireTable(count, node.graph.program.tableEntries);
}

} // namespace ingot::onnx
