// Operators that rearrange or resize.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/common/Terms.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {
namespace {

void importExpandDims(Node &node) {
  Shape shape(shapeOf(node.input(0)));
  shape.insert(shape.begin() + node.axis(node.integer(1, "axis"), std::ssize(shape) + 1), 1);
  node.define(node.reshape(node.input(0), shape));
}

void importSqueeze(Node &node) {
  Shape axes = toShape(node.options<schema::SqueezeOptions>().axes()), shape;
  for (Extent &axis : axes)
    axis = node.axis(axis, rankOf(node.input(0)));
  for (auto [axis, extent] : llvm::enumerate(shapeOf(node.input(0)))) {
    node.require(!axes.empty() || !extent.isOpen() || surely(extent > 1),
                 "axes to be named, since its result's rank changes when " + extent.text() +
                     " is 1");
    if (axes.empty() ? extent != 1 : !llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(extent);
    else
      node.require(node.agree(extent, 1), "an extent of 1 along axis " + Twine(axis));
  }
  node.define(node.reshape(node.input(0), shape));
}

void importReverse(Node &node) {
  node.define(node.reverse(node.input(0), node.integers(1, "axes")));
}

void importBroadcastTo(Node &node) {
  node.define(node.broadcast(node.input(0), node.extents(1, "shape")));
}

void importBroadcastArgs(Node &node) {
  Shape first = node.extents(0, "first shape"), second = node.extents(1, "second shape");
  std::optional<Shape> shape = broadcastShape(first, second, node.graph.program.builder.getLoc());
  node.require(shape.has_value(),
               "shapes that broadcast, not " + describe(first) + " and " + describe(second));
  node.define(node.constant(shape.value_or(Shape()), node.outputType()));
}

void importRank(Node &node) {
  node.define(node.reshape(node.constant(rankOf(node.input(0)), node.outputType()), {}));
}

void importZerosLike(Node &node) {
  node.define(node.zeros(shapeOf(node.input(0)), elementOf(node.input(0))));
}

/// Floats are added up one step after another, as LiteRT does.
template <typename T>
void defineRange(Node &node, ArrayRef<ElementsAttr> operands) {
  auto number = [&](size_t i) { return ElementBytes(operands[i]).at<T>(0); };
  using Real = std::conditional_t<std::is_integral_v<T>, long double, T>;
  T start = number(0), step = number(2);
  Real count = std::ceil((static_cast<Real>(number(1)) - start) / step);
  if (!node.require(count >= 0, "a step that leads to its limit") ||
      !node.requireTable(static_cast<double>(count), node.graph.program.tableEntries))
    return;
  std::vector<T> values(static_cast<size_t>(count), start);
  for (size_t i = 1; i < values.size(); ++i)
    values[i] = values[i - 1] + step;
  node.define(node.constant<T>(std::ssize(values), operands[0].getElementType(), values));
}

/// Integers may start anywhere at run time, if their limit keeps its distance.
Value shiftedRange(Node &node) {
  Value start = node.scalarInput(0), limit = node.scalarInput(1), step = node.scalarInput(2);
  if (node.failed() || !isPlainInteger(start) || elementOf(limit) != elementOf(start))
    return {};
  Affine first = termOf(start), stride = termOf(step);
  std::optional<int64_t> span = distance(first, termOf(limit));
  if (!first.tensor || !span || stride.tensor || stride.offset == 0 || *span * stride.offset < 0)
    return {};
  int64_t count = ceilDiv(*span, stride.offset);
  if (!node.requireTable(static_cast<double>(count), node.graph.program.tableEntries))
    return {};
  return node.add(start, node.iota(count, elementOf(start), 0, stride.offset));
}

/// A range whose length is open, or depends on data. Floats are not added up, but multiplied.
Value openRange(Node &node) {
  Value start = node.scalarInput(0), limit = node.scalarInput(1), step = node.scalarInput(2);
  Value count = isFloat(start)
                    ? node.unary(UnaryKind::Ceil, node.div(node.sub(limit, start), step))
                    : node.sub(node.like(start, 0),
                               node.binary(BinaryKind::FloorDiv, node.sub(start, limit), step));
  Type i64 = node.attributes().getI64Type();
  Value places = node.iota(node.extentOf(node.cast(count, i64)), i64);
  return node.add(start, node.mul(node.cast(places, storageOf(node.input(0))), step));
}

void importRange(Node &node) {
  if (Value shifted = shiftedRange(node))
    return node.define(shifted);
  Type type = storageOf(node.input(0));
  SmallVector<ElementsAttr> operands;
  for (Value input : {node.input(0), node.input(1), node.input(2)})
    if (!node.require(storageOf(input) == type && product(shapeOf(input)) == 1,
                      "three numbers of one type"))
      return;
  for (Value input : {node.input(0), node.input(1), node.input(2)})
    if (!operands.emplace_back(evaluateOperators(input)))
      return node.define(openRange(node));
  if (type.isF32())
    return defineRange<float>(node, operands);
  return type.isInteger(64) ? defineRange<int64_t>(node, operands)
                            : defineRange<int32_t>(node, operands);
}

template <typename Options, auto rearrange>
void importDepth(Node &node) {
  node.define(rearrange(node, node.input(0), node.options<Options>().block()));
}

/// Padding has the result's zero point.
template <auto rearrange>
void importBatch(Node &node) {
  Shape sizes(node.integers(1, "block shape")), borders = node.extents(2, "borders");
  node.define(rearrange(node, node.reinterpret(node.input(0), node.outputType()), sizes, borders));
}

template <typename Options, Interpolation interpolation>
void importResize(Node &node) {
  const auto &options = node.options<Options>();
  node.emit<ResizeOp>(node.reinterpret(node.input(0), node.outputType()), interpolation,
                      node.extents(1, "size", 1), options.align_corners(), options.half_pixel());
}

/// A sparse constant is made dense when it is read.
void importDensify(Node &node) { node.define(node.input(0)); }

using enum schema::Builtin;

constexpr unsigned images = Float32 | Bytes | Int16, wide = Float32 | Int32 | Int64;

} // namespace

ArrayRef<Entry> shapeOperators() {
  static constexpr Entry table[] = {
      {EXPAND_DIMS, importExpandDims, 2, Any | Complex},
      {SQUEEZE, importSqueeze, 1, Any | Complex},
      {REVERSE_V2, importReverse, 2, Any},
      {BROADCAST_TO, importBroadcastTo, 2, Any},
      {BROADCAST_ARGS, importBroadcastArgs, 2, Int32 | Int64},
      {RANK, importRank, 1, Any | Complex},
      {ZEROS_LIKE, importZerosLike, 1, wide},
      {RANGE, importRange, 3, wide},
      {SPACE_TO_DEPTH, importDepth<schema::SpaceToDepthOptions, spaceToDepth>, 1, wide | Bytes},
      {DEPTH_TO_SPACE, importDepth<schema::DepthToSpaceOptions, depthToSpace>, 1, wide | Bytes},
      {SPACE_TO_BATCH_ND, importBatch<spaceToBatch>, 3, Any | Complex},
      {BATCH_TO_SPACE_ND, importBatch<batchToSpace>, 3, Any | Complex},
      {RESIZE_BILINEAR, importResize<schema::ResizeBilinearOptions, Interpolation::Bilinear>, 2,
       images},
      {RESIZE_NEAREST_NEIGHBOR, importResize<schema::ResizeNearestOptions, Interpolation::Nearest>,
       2, Any & ~Int64},
      {DENSIFY, importDensify, 1, Float | Int8},
  };
  return table;
}

} // namespace ingot::tflite
