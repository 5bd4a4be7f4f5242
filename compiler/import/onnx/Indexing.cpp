// Operators that read or write at positions that a tensor gives.
#include "compiler/import/common/Selections.h"
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>

namespace ingot::onnx {
namespace {

/// Input 1, if it is a tensor of integers that is known and not huge.
std::optional<Shape> knownIndices(Node &node) {
  constexpr int64_t longest = 1 << 22;
  if (maybe(operand(node, 1).size() > longest) || !node.known(node.input(1)))
    return std::nullopt;
  return node.integers(1, "indices");
}

Array requireIndices(const Array &indices) {
  Type type = indices.element();
  indices.node().require(type.isInteger(32) || type.isInteger(64), "indices of int32 or int64");
  return indices;
}

/// Turns positions that count from the end into ones that do not.
Array fromFront(const Array &indices, const Term &extents) {
  return where(requireIndices(indices) < 0, indices + extents, indices);
}

/// For indices whose last axis holds a position along the axes of `x` from `first`.
Array tuplesFromFront(const Array &indices, const Array &x, int64_t first) {
  Node &node = x.node();
  int64_t depth = requireIndices(indices).extent(-1);
  if (!node.require(first >= 0 && first <= x.rank() - depth,
                    "indices that fit " + describe(x.shape())))
    return indices;
  return fromFront(indices,
                   x.with(node.constant(shapeOf(x).slice(first, depth), indices.element())));
}

void importGather(Node &node) {
  Array x = operand(node), indices = operand(node, 1);
  int64_t axis = x.axis(node.intAttr("axis", 0));
  Extent extent = x.extent(axis);
  if (indices.size() == 1 && extent.isOpen())
    if (std::optional<Extent> index = node.knownExtent(requireIndices(indices)))
      return node.define(x.slice(axis, *index + indicator(*index < 0) * extent, 1)
                             .regroup(axis, 1, indices.shape()));
  std::optional<Shape> known = extent.isOpen() ? std::nullopt : knownIndices(node);
  if (!known)
    return node.define(x.take(axis, fromFront(indices, extent)));
  for (Extent &index : *known) {
    if (index < -extent || index >= extent)
      return node.fail("cannot read entry " + index.text() + " of an axis of " + extent.text());
    index += index < 0 ? extent : Extent(0);
  }
  node.define(x.pick(axis, *known).regroup(axis, 1, indices.shape()));
}

void importGatherElements(Node &node) {
  Array x = operand(node);
  int64_t axis = node.intAttr("axis", 0);
  node.define(x.takeAlong(axis, fromFront(operand(node, 1), x.extent(axis))));
}

void importGatherND(Node &node) {
  int64_t batch = node.intAttr("batch_dims", 0);
  Array indices = tuplesFromFront(operand(node, 1), operand(node), batch);
  node.define(node.move<GatherOp>(node.input(), indices, batch, batch));
}

/// A row-major number for each element of a shape.
Array numbering(Node &node, ShapeRef shape) {
  return counting(node, product(shape)).reshape(shape);
}

/// Compares every position with every index, since the scatter primitive can only add.
Array scatterByComparing(const Array &x, const Array &indices, const Array &updates,
                         Reduction kind) {
  Node &node = x.node();
  int64_t depth = indices.extent(-1);
  if (node.failed())
    return x;
  ShapeRef outer = shapeOf(x).take_front(depth);
  Extent count = product(shapeOf(indices).drop_back()), rows = product(outer);
  Extent inner = product(shapeOf(x).drop_front(depth));
  constexpr int64_t mostPairs = 1 << 26;
  node.require(x.size() * count <= mostPairs,
               "at most " + Twine(mostPairs) + " pairs of an element and an index");
  Array targets = x.with(node.move<GatherOp>(numbering(node, outer), indices, 0, 0));
  Array hits = equal(numbering(node, {rows, 1, 1}), targets.reshape({count, 1}));
  Array base = x.reshape({rows, 1, inner});
  Array terms = where(hits, updates.reshape({count, inner}),
                      kind == Reduction::Product ? base.constant(1) : base);
  Array all = concat({base, terms}, 1), result = all.reduce(kind, 1);
  if (x.isFloat() && kind != Reduction::Product)
    result = where(equal(all, all).reduce(Reduction::Min, 1), result, NAN);
  return result.reshape(x.shape());
}

Array scatter(const Array &x, const Array &indices, const Array &updates) {
  Node &node = x.node();
  auto put = [&](const Array &base, const Array &values, bool adds) {
    return x.with(node.move<ScatterOp>(base, indices, values, adds));
  };
  constexpr std::array compared{Reduction::Product, Reduction::Max, Reduction::Min};
  size_t mode = node.choice("reduction", {"none", "add", "mean", "mul", "max", "min"});
  if (mode < 2)
    return put(x, updates, /*adds=*/mode == 1);
  if (mode > 2)
    return scatterByComparing(x, indices, updates, compared[mode - 3]);
  Type wide = x.isFloat() ? Type(node.builder.getF32Type()) : node.builder.getI64Type();
  Array sums = put(x.cast(wide), updates.cast(wide), /*adds=*/true), one = sums.constant(1);
  Array counts = put(one.broadcast(x.shape()), one.broadcast(updates.shape()), /*adds=*/true);
  return combine(x.isFloat() ? BinaryKind::Div : BinaryKind::FloorDiv, sums, counts).castLike(x);
}

void convertIfReducing(Node &node) {
  if (node.stringAttr("reduction", "none") != "none")
    node.convertInputs();
}

/// A range of an axis. A concat along it is taken apart, so that a chain of updates is one concat.
Arrays piecesOf(const Array &x, int64_t axis, int64_t begin, int64_t end) {
  Arrays pieces;
  auto whole = x ? Value(x).getDefiningOp<ConcatOp>() : ConcatOp();
  bool isJoined = whole && whole.getAxisAttr().getInt() == axis;
  for (Value part : isJoined ? Values(whole.getParts()) : Values{x}) {
    int64_t extent = x.with(part).extent(axis), first = std::max<int64_t>(begin, 0);
    if (first < std::min(end, extent))
      pieces.push_back(x.with(part).slice(axis, first, std::min(end, extent) - first));
    begin -= extent;
    end -= extent;
  }
  return pieces;
}

Array replaceBlock(const Array &x, const Array &block, ShapeRef begin, int64_t axis = 0) {
  if (x.node().failed() || axis == std::ssize(begin))
    return block;
  int64_t first = begin[axis], size = block.extent(axis);
  Arrays parts = piecesOf(x, axis, 0, first);
  parts.push_back(replaceBlock(x.slice(axis, first, size), block, begin, axis + 1));
  parts.append(piecesOf(x, axis, first + size, x.extent(axis)));
  return concat(parts, axis);
}

/// PyTorch exports an assignment to a slice as a list of all its positions, in order.
std::optional<Array> scatterBlock(const Array &x, ShapeRef tuples, int64_t depth,
                                  const Array &updates) {
  if (tuples.empty() || shapeOf(x).take_front(depth).isOpen())
    return std::nullopt;
  ShapeRef first = tuples.take_front(depth), last = tuples.take_back(depth);
  Shape sizes = x.shape(), next(first);
  for (auto [size, low, high] : llvm::zip(sizes, first, last)) {
    if (low < 0 || high < low || high >= size)
      return std::nullopt;
    size = high - low + 1;
  }
  if (product(ShapeRef(sizes).take_front(depth)) * depth != std::ssize(tuples))
    return std::nullopt;
  for (ShapeRef tail = tuples; !tail.empty(); tail = tail.drop_front(depth)) {
    if (tail.take_front(depth) != next)
      return std::nullopt;
    for (int64_t axis = depth - 1; axis >= 0 && ++next[axis] > last[axis]; --axis)
      next[axis] = first[axis];
  }
  return replaceBlock(x, updates.reshape(sizes), first);
}

void importScatterND(Node &node) {
  convertIfReducing(node);
  Array x = operand(node), indices = tuplesFromFront(operand(node, 1), x, 0);
  Array updates = operand(node, 2);
  std::optional<Shape> known = knownIndices(node);
  std::optional<Array> result;
  if (known && node.stringAttr("reduction", "none") == "none" && !node.failed())
    result = scatterBlock(x, *known, indices.extent(-1), updates);
  node.define(result ? *result : scatter(x, indices, updates));
}

/// Gives each index its own position along the other axes that `indices` has.
Array scatterAlong(const Array &x, int64_t axis, const Array &indices, const Array &updates) {
  if (x.node().failed())
    return x;
  Arrays parts;
  for (int64_t along : llvm::seq(indices.rank())) {
    Shape shape(indices.rank() - along, 1);
    shape.front() = indices.extent(along);
    Array part = along == axis ? indices : numbering(x.node(), shape).castLike(indices);
    parts.push_back(part.broadcast(indices.shape()));
  }
  return scatter(x, stack(parts, -1), updates);
}

void importScatterElements(Node &node) {
  convertIfReducing(node);
  Array x = operand(node);
  int64_t axis = x.axis(node.intAttr("axis", 0));
  node.require(operand(node, 1).rank() == x.rank(), "indices of its input's rank");
  node.define(scatterAlong(x, axis, fromFront(operand(node, 1), x.extent(axis)), operand(node, 2)));
}

void importTensorScatter(Node &node) {
  Array cache = operand(node), update = operand(node, 1);
  int64_t axis = cache.axis(node.intAttr("axis", -2));
  Extent batch = cache.extent(0);
  if (!node.require(axis > 0, "an axis other than the batch"))
    return;
  Array places = counting(node, update.extent(axis)).cast(node.builder.getI64Type());
  if (node.input(2))
    places = places.checked(0 <= operand(node, 2)) +
             operand(node, 2).reshape(joined(batch, Shape(axis, 1)));
  if (node.choice("mode", {"linear", "circular"}) == 1)
    places = combine(BinaryKind::FloorMod, places, cache.extent(axis));
  // The axes after the sequence move as rows.
  Shape outer(shapeOf(cache).take_front(axis + 1));
  outer.back() = update.extent(axis);
  node.define(scatterAlong(cache, axis, places.broadcast(outer), update));
}

void importOneHot(Node &node) {
  Array values = operand(node, 2).reshape(2);
  Extent count = node.extentOf(operand(node, 1).reshape(1).cast(node.builder.getI64Type()));
  if (!count.isOpen() && !requireTable(node, static_cast<double>(count)))
    return;
  Array indices = operand(node).cast(node.builder.getI64Type());
  if (node.opset >= 11)
    indices = fromFront(indices, count);
  Value hot =
      node.create<OneHotOp>(values.element(), indices, values.at(0, 1), values.at(0, 0), count);
  Binding result = node.binding(2);
  result.tensor = node.moveAxis(hot, -1, node.intAttr("axis", -1));
  result.source.reset();
  if (node.binding(0).isApproximate)
    node.requireExact();
  node.defineAsIs(result);
}

void importReverseSequence(Node &node) {
  int64_t batchAxis = node.intAttr("batch_axis", 1);
  node.require((batchAxis == 0 || batchAxis == 1) && node.intAttr("time_axis", 0) == 1 - batchAxis,
               "the batch and the time as its first two axes");
  Array x = operand(node).moveAxis(batchAxis, 0), lengths = operand(node, 1).unsqueeze(1);
  lengths = lengths.checked((0 <= lengths) & (lengths <= x.extent(1)));
  Array times = counting(node, x.extent(1)).castLike(lengths);
  Array sources = where(times < lengths, lengths - 1 - times, times).unsqueeze(-1);
  node.define(node.moveAxis(node.move<GatherOp>(x, sources, 1, 1), 0, batchAxis));
}

/// The row-major places of the elements of input `i` that are not zero.
Shape knownPlaces(Node &node, size_t i, StringRef role) {
  Shape places;
  for (auto [place, value] : llvm::enumerate(node.reals(i, role)))
    if (value != 0)
      places.push_back(static_cast<int64_t>(place));
  return places;
}

void importCompress(Node &node) {
  Array x = node.has("axis") ? operand(node) : operand(node).reshape(operand(node).size());
  int64_t axis = node.intAttr("axis", 0);
  if (Array condition = operand(node, 1); !node.known(condition) || x.extent(axis).isOpen()) {
    node.require(condition.isBool() && condition.rank() == 1, "a vector of bools as its condition");
    condition = condition.slice(0, 0, lesser(condition.extent(0), x.extent(axis)));
    return node.define(x.take(axis, {node, placesOfTruth(node, condition)}));
  }
  Shape places = knownPlaces(node, 1, "condition");
  llvm::erase_if(places, [&](int64_t place) { return place >= x.extent(axis); });
  node.define(x.pick(axis, places));
}

void importNonZero(Node &node) {
  Array x = operand(node);
  node.requireExact();
  Value places = node.known(x)
                     ? node.constant(knownPlaces(node, 0, "input"), node.builder.getI32Type())
                     : placesOfTruth(node, x.isBool() ? x : ~equal(x, 0));
  node.defineAsIs(unravel(node, places, x.shape()));
}

void importUnique(Node &node) {
  Array x = node.has("axis") ? operand(node) : operand(node).reshape(operand(node).size());
  int64_t axis = x.axis(node.intAttr("axis", 0));
  Array slices = x.moveAxis(axis, 0);
  UniqueRows unique(
      node,
      slices.reshape(
          {x.extent(axis), product(ShapeRef(slices.shape()).drop_front(node.failed() ? 0 : 1))}),
      node.flag("sorted", true));
  node.requireExact();
  node.define(x.take(axis, {node, unique.firsts}));
  for (auto [i, result] : llvm::enumerate(Values{unique.firsts, unique.numbers, unique.counts}))
    node.defineAsIs(node.cast(result, node.builder.getI64Type()), i + 1);
}

} // namespace

ArrayRef<Entry> indexingOperators() {
  static constexpr Entry entries[] = {
      {"Compress", importCompress, 2, Bits},
      {"Gather", importGather, 2, Bits},
      {"GatherElements", importGatherElements, 2, Bits},
      {"GatherND", importGatherND, 2, Bits},
      {"NonZero", importNonZero, 1, Wide},
      {"OneHot", importOneHot, 3, Wide},
      {"ReverseSequence", importReverseSequence, 2, Bits},
      {"Scatter", importScatterElements, 3, Bits},
      {"ScatterElements", importScatterElements, 3, Bits},
      {"ScatterND", importScatterND, 3, Bits},
      {"TensorScatter", importTensorScatter, 2, Bits},
      {"Unique", importUnique},
      {"com.microsoft.GatherND", importGatherND, 2, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
