#include "compiler/import/tflite/Operators.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {
namespace {

/// Replaces one -1 among `parts` by what is left of the whole.
void completeOpen(Shape &parts, function_ref<Extent()> remainder) {
  if (llvm::count_if(parts, [](Extent part) { return surely(part < 0); }) == 1 &&
      llvm::is_contained(parts, -1))
    *llvm::find(parts, -1) = remainder();
}

void importReshape(Node &node) {
  Shape shape = toShape(node.options<schema::ReshapeOptions>().new_shape());
  Value asked = node.plainInput(1);
  Extent size = product(shapeOf(node.input(0)));
  if (asked && rankOf(asked) == 1)
    shape = evaluateOperators(asked) ? Shape(node.integers(1, "shape"))
                                     : node.resolveShape(asked, size);
  else if (shape == Shape{0}) // Old converters wrote a scalar's shape so.
    shape.clear();
  completeOpen(shape, [&] {
    // Where either shape has a 0, the other extents still have to match.
    Extent count = 1;
    for (Extent extent : shapeOf(node.input(0)))
      count *= extent == 0 && llvm::is_contained(shape, 0) ? Extent(1) : extent;
    for (Extent extent : shape)
      count = surely(extent <= 0) ? count : floorDiv(count, extent);
    return count;
  });
  node.define(node.reshape(node.input(0), shape));
}

void importTranspose(Node &node) {
  SmallVector<int64_t> order = node.integers(1, "permutation");
  for (int64_t &axis : order)
    axis = node.axis(axis, rankOf(node.input(0)));
  node.define(node.move<TransposeOp>(node.input(0), order));
}

void importPad(Node &node) {
  Shape pairs = node.extents(1, "padding");
  Shape sides[2];
  for (auto [i, amount] : llvm::enumerate(pairs))
    sides[i % 2].push_back(amount);
  Value input = node.reinterpret(node.input(0), node.outputType());
  if (node.code() == schema::Builtin::MIRROR_PAD)
    return node.define(node.move<MirrorPadOp>(
        input, sides[0], sides[1], node.options<schema::MirrorPadOptions>().repeat_edge()));
  if (!node.input(2))
    return node.define(node.move<PadOp>(input, sides[0], sides[1]));
  Value value = node.reshape(node.reinterpret(node.input(2), node.outputType()), {});
  node.define(node.move<PadWithOp>(input, value, sides[0], sides[1]));
}

void importTile(Node &node) {
  node.define(node.move<TileOp>(node.input(0), node.extents(1, "multiples")));
}

void importConcatenation(Node &node) {
  const auto &options = node.options<schema::ConcatenationOptions>();
  node.require(options.activation() == schema::Activation::NONE, "no activation");
  node.emit<ConcatOp>(node.allInputs(), node.axis(options.axis(), rankOf(node.input(0))));
}

void importPack(Node &node) {
  Shape shape(shapeOf(node.input(0)));
  const auto &options = node.options<schema::PackOptions>();
  node.expectCount(options.count(), node.allInputs().size());
  int64_t axis = node.axis(options.axis(), std::ssize(shape) + 1);
  shape.insert(shape.begin() + axis, 1);
  Values parts;
  for (Value input : node.allInputs())
    if (node.require(input && node.agree(shapeOf(input), shapeOf(node.input(0))),
                     "inputs of one shape"))
      parts.push_back(node.reshape(node.reinterpret(input, node.outputType()), shape));
  node.emit<ConcatOp>(parts, axis);
}

Values split(Node &node, Value input, int64_t axis, ShapeRef sizes) {
  if (node.failed() || !node.require(sizes.size() == node.outputCount() &&
                                         node.agree(llvm::sum_of(sizes), shapeOf(input)[axis]),
                                     "outputs that together fill axis " + Twine(axis) + " of " +
                                         describe(shapeOf(input))))
    return {};
  Values parts;
  Extent begin = 0;
  for (Extent size : sizes)
    parts.push_back(node.slice(input, axis, std::exchange(begin, begin + size), size));
  return parts;
}

void defineParts(Node &node, ArrayRef<Value> values) {
  for (auto [i, value] : llvm::enumerate(values))
    node.define(value, i);
}

int64_t axisOperand(Node &node, size_t i, Value data) {
  return node.axis(node.integer(i, "axis"), rankOf(data));
}

void importSplit(Node &node) {
  Value input = node.input(1);
  int64_t axis = axisOperand(node, 0, input), count = static_cast<int64_t>(node.outputCount());
  node.expectCount(node.options<schema::SplitOptions>().count(), count);
  if (node.require(count > 0, "an output"))
    defineParts(node, split(node, input, axis, Shape(count, shapeOf(input)[axis] / count)));
}

void importSplitV(Node &node) {
  Value input = node.input(0);
  Shape sizes = node.extents(1, "sizes");
  int64_t axis = axisOperand(node, 2, input);
  node.expectCount(node.options<schema::SplitVOptions>().count(), node.outputCount());
  if (node.failed())
    return;
  completeOpen(sizes, [&] { return shapeOf(input)[axis] - (llvm::sum_of(sizes) + 1); });
  defineParts(node, split(node, input, axis, sizes));
}

void importUnpack(Node &node) {
  Value input = node.input(0);
  const auto &options = node.options<schema::UnpackOptions>();
  node.expectCount(options.count(), node.outputCount());
  int64_t axis = node.axis(options.axis(), rankOf(input));
  Values parts = split(node, input, axis, Shape(node.outputCount(), 1));
  for (Value &part : parts)
    part = node.reshape(
        part, joined(shapeOf(input).take_front(axis), shapeOf(input).drop_front(axis + 1)));
  defineParts(node, parts);
}

void importShape(Node &node) {
  node.expectOutputType(node.options<schema::ShapeOptions>().output_type());
  node.define(node.constant(shapeOf(node.input(0)), node.outputType()));
}

void importFill(Node &node) {
  Shape shape = node.extents(0, "shape");
  node.define(node.move<TileOp>(node.reshape(node.input(1), Shape(shape.size(), 1)), shape));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> movementOperators() {
  static constexpr Entry table[] = {
      {RESHAPE, importReshape, 1, Any | Complex},
      {TRANSPOSE, importTranspose, 2, Any | Complex},
      {PAD, importPad, 2, Any},
      {PADV2, importPad, 2, Any},
      {MIRROR_PAD, importPad, 2, Any | Complex},
      {TILE, importTile, 2, Any | Complex},
      {CONCATENATION, importConcatenation, 1, Any},
      {PACK, importPack, 1, Any},
      {SPLIT, importSplit, 2, Any, /*data=*/1},
      {SPLIT_V, importSplitV, 3, Any},
      {UNPACK, importUnpack, 1, Any},
      {SHAPE, importShape, 1, Any | Complex},
      {FILL, importFill, 2, Any | Complex, /*data=*/1},
  };
  return table;
}

} // namespace ingot::tflite
