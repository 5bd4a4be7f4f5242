// Operators that cut, join and pad tensors.
#include "compiler/import/common/StridedSlice.h"
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Offsets.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

/// The axes that a node names, or the first `count`.
Shape axesOr(Node &node, size_t input, int64_t count) {
  int64_t rank = operand(node).rank();
  Shape first = llvm::to_vector<6>(llvm::seq(std::min(count, rank)));
  return resolveAxes(node, node.integersFrom("axes", input).value_or(first), rank);
}

void importConcat(Node &node) {
  for (size_t i : llvm::seq(node.inputCount()))
    node.require(&node.formatOf(i) == &node.formatOf(0), "inputs of one element type");
  node.define(concat(arraysOf(node, node.allInputs()), node.intAttr("axis")));
}

void importSplit(Node &node) {
  Array x = operand(node);
  int64_t axis = node.intAttr("axis", 0);
  Extent extent = x.extent(axis);
  auto count = static_cast<int64_t>(node.outputCount());
  Shape sizes = node.extentsFrom("split", 1).value_or(Shape());
  if (sizes.empty())
    sizes = evenSizes(extent, ceilDiv(extent, count), count);
  node.require(std::ssize(sizes) == count && node.intAttr("num_outputs", count) == count,
               "an output for each part");
  for (auto [i, part] : llvm::enumerate(split(x, axis, sizes)))
    node.define(part, i);
}

Array sliceAxis(const Array &x, int64_t axis, Extent begin, Extent end, int64_t step) {
  Extent extent = x.extent(axis);
  if (!x.node().require(step != 0, "steps that are not 0") || extent == 0)
    return x;
  int64_t reach = std::min<int64_t>(extent.greatest(), INT32_MAX), back = step < 0 ? 1 : 0;
  step = std::clamp(step, -reach, reach);
  begin = clampedIndex(begin, extent, 0, extent - back);
  end = clampedIndex(end, extent, -back, extent - back);
  return x.slice(axis, greater(begin, 0), greater(ceilDiv(end - begin, step), 0), step);
}

/// Where data decides how many entries there are: see `sliceAtRunTime`.
Array sliceByData(const Array &x, int64_t axis, const Array &first, const Array &last,
                  int64_t step) {
  Extent extent = x.extent(axis), back = step < 0 ? 1 : 0;
  auto bounded = [&](const Array &place, Extent least) {
    return minimum(maximum(where(place < 0, place + extent, place), least), extent - back);
  };
  Array begin = bounded(first, 0), end = bounded(last, -back);
  Extent stride = std::clamp<int64_t>(step, -INT32_MAX, INT32_MAX);
  Extent count = x.node().extentOf(
      maximum(0 - combine(BinaryKind::FloorDiv, begin - end, stride), 0), 0, extent);
  return x.take(axis, begin + counting(x.node(), count).castLike(begin) * stride);
}

/// Slices axis `i` of those that the node names, where inputs give the start and the end. The run
/// fails if they give another extent than they seemed to, as when ONNX clamps them.
Array sliceAtRunTime(const Array &x, int64_t axis, int64_t i, int64_t step) {
  Node &node = x.node();
  Type i64 = node.builder.getI64Type();
  auto bound = [&](size_t input) { return operand(node, input).cast(i64).at(0, i); };
  if (!node.require(step != 0, "steps that are not 0"))
    return x;
  if (auto begin = node.knownExtent(node.input(1), i), end = node.knownExtent(node.input(2), i);
      begin && end)
    return sliceAxis(x, axis, *begin, *end, step);
  std::optional<int64_t> first = knownElement(node, node.input(1), i),
                         last = knownElement(node, node.input(2), i);
  if (first && last)
    return sliceAxis(x, axis, *first, *last, step)
        .checked(equal(bound(1), integer(node, *first)) & equal(bound(2), integer(node, *last)));
  std::optional<int64_t> span = likelyDifference(node, node.input(2), node.input(1), i);
  if (!span || x.extent(axis).isOpen())
    return sliceByData(x, axis, bound(1), bound(2), step);
  int64_t extent = x.extent(axis), reach = std::max<int64_t>(extent, 1);
  step = std::clamp(step, -reach, reach);
  int64_t count = ceilDiv(std::clamp(*span, -2 * reach, 2 * reach), step);
  if (!node.require(count >= 0 && (count - 1) * std::abs(step) < extent,
                    "a slice that fits an axis of " + Twine(extent) + ", not one that spans " +
                        Twine(*span)))
    return x;
  auto size = static_cast<double>(extent), stride = static_cast<double>(step),
       back = step < 0 ? 1.0 : 0.0;
  auto fromStart = [&](const Array &place) { return where(place < 0, place + size, place); };
  Array begin = fromStart(bound(1)).clamp(0, size - back),
        end = fromStart(bound(2)).clamp(-back, size - back);
  Array found = maximum(
      ((step < 0 ? begin - end : end - begin) + (std::abs(stride) - 1)) / std::abs(stride), 0);
  Array places = begin + counting(node, count).cast(i64) * stride;
  return x.take(axis, places.clamp(0, size - 1)).checked(equal(found, static_cast<double>(count)));
}

void importSlice(Node &node) {
  bool isKnown = node.has("starts") || (node.known(node.input(1)) && node.known(node.input(2)));
  auto bounds = [&](StringRef name, size_t i) {
    if (isKnown || !node.input(i))
      return node.integersFrom(name, i);
    node.require(operand(node, i).rank() == 1 && surely(operand(node, i).size() <= 64),
                 "a short list of " + name);
    return std::optional(Shape(node.failed() ? 0 : operand(node, i).size().stored()));
  };
  std::optional<Shape> starts = bounds("starts", 1), ends = bounds("ends", 2);
  if (!node.require(starts && ends, "starts and ends"))
    return;
  Shape axes = axesOr(node, 3, std::ssize(*starts));
  Shape steps = node.integersFrom("steps", 4).value_or(Shape(axes.size(), 1));
  if (!node.require(llvm::all_equal({axes.size(), starts->size(), ends->size(), steps.size()}),
                    "a start, an end and a step for each axis"))
    return;
  Array x = operand(node);
  for (auto [i, axis, begin, end, step] : llvm::enumerate(axes, *starts, *ends, steps))
    x = isKnown ? sliceAxis(x, axis, begin, end, step)
                : sliceAtRunTime(x, axis, static_cast<int64_t>(i), step);
  node.define(x);
}

/// The border is left, top, right and bottom. A `scale` is the height and the width to keep.
void importCrop(Node &node) {
  Array x = operand(node);
  Shape border = node.intsAttr("border"), size = node.intsAttr("scale");
  if (!requireSizes(node, joined(border, size), "border and scale") ||
      !node.require(border.size() == 4 && (size.empty() || size.size() == 2),
                    "a border on four sides"))
    return;
  for (int64_t axis : {0, 1}) {
    Extent begin = border[1 - axis];
    x = x.slice(2 + axis, begin,
                size.empty() ? x.extent(2 + axis) - begin - border[3 - axis] : size[axis]);
  }
  node.define(x);
}

enum class Border : uint8_t { Constant, Reflect, Edge, Wrap };

/// The element that stands at `place`, which may be outside the axis.
int64_t sourceOf(Border border, int64_t place, int64_t extent) {
  if (border == Border::Edge || extent == 1)
    return std::clamp<int64_t>(place, 0, extent - 1);
  if (border == Border::Wrap)
    return llvm::mod(place, extent);
  int64_t folded = llvm::mod(place, 2 * (extent - 1));
  return std::min(folded, 2 * (extent - 1) - folded);
}

/// `sourceOf` for open extents.
Array sourcesOf(Border border, const Array &places, Extent extent) {
  if (border == Border::Edge)
    return minimum(maximum(places, 0), extent - 1);
  Extent period = greater(border == Border::Wrap ? extent : 2 * (extent - 1), 1);
  Array folded = combine(BinaryKind::FloorMod, places, period);
  return border == Border::Wrap ? folded : minimum(folded, period - folded);
}

Array padWithElements(const Array &x, int64_t axis, Extent before, Extent after, Border border) {
  Extent extent = x.extent(axis);
  bool isOpen = Shape{extent, before, after}.isOpen();
  if (before + after == 0 || !x.node().require(extent > 0, "elements to pad with") ||
      (!isOpen && !requireTable(x.node(), static_cast<double>(before + after))))
    return x;
  auto part = [&](Extent first, Extent count) {
    if (isOpen)
      return x.take(axis, sourcesOf(border, counting(x.node(), count) + first, extent));
    auto source = [&](int64_t place) { return sourceOf(border, place, extent); };
    return x.pick(axis, llvm::map_to_vector(llvm::seq<int64_t>(first, first + count), source));
  };
  return concat({part(-before, before), x, part(extent, after)}, axis);
}

/// A negative width crops. A constant border is added before that, and others copy what is left.
Array pad(Array x, ArrayRef<int64_t> axes, ShapeRef widths, Border border, Value fill) {
  Node &node = x.node();
  if (!requireSizes(node, widths, "pads", -INT32_MAX) ||
      !node.require(widths.size() == 2 * axes.size(), "two pads for each axis"))
    return x;
  Shape befores(x.rank(), 0), afters = befores;
  auto sides = llvm::zip(axes, widths, widths.drop_front(axes.size()));
  for (auto [axis, before, after] : sides) {
    befores[axis] = greater(before, 0);
    afters[axis] = greater(after, 0);
  }
  if (border == Border::Constant)
    x = x.with(fill ? node.move<PadWithOp>(x, fill, befores, afters)
                    : node.move<PadOp>(x, befores, afters));
  for (auto [axis, before, after] : sides) {
    Extent first = befores[axis] - before, left = x.extent(axis) - first - (afters[axis] - after);
    node.require(left >= 0, "pads that crop no more than there is");
    x = x.slice(axis, first, left);
    if (border != Border::Constant)
      x = padWithElements(x, axis, befores[axis], afters[axis], border);
  }
  return x;
}

/// Null for zero.
Value fillOf(Node &node) {
  if (!node.input(2) || operand(node, 2).size() == 0) {
    float value = node.floatAttr("value", 0);
    return value == 0 ? Value() : convert({node, node.scalar(value)}, node.formatOf(0));
  }
  return node.known(node.input(2)) && node.real(2, "value") == 0 ? Value()
                                                                 : operand(node, 2).reshape({});
}

void importPad(Node &node) {
  Array x = operand(node);
  auto border = static_cast<Border>(node.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  Shape widths = node.extentsFrom("pads", 1, -INT32_MAX).value_or(Shape()),
        axes = axesOr(node, 3, x.rank());
  node.define(pad(x, axes, widths, border, fillOf(node)));
}

void importCenterCropPad(Node &node) {
  Array x = operand(node);
  Shape sizes = node.extents(1, "shape"), axes = axesOr(node, 2, x.rank()), befores, afters;
  if (!requireSizes(node, sizes, "shape") ||
      !node.require(sizes.size() == axes.size(), "a size for each axis"))
    return;
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    befores.push_back((size - x.extent(axis)) / 2);
    afters.push_back(size - x.extent(axis) - befores.back());
  }
  node.define(pad(x, axes, joined(befores, afters), Border::Constant, {}));
}

} // namespace

ArrayRef<Entry> sliceOperators() {
  static constexpr Entry entries[] = {
      {"CenterCropPad", importCenterCropPad, 2, Bits},
      {"Concat", importConcat, 1, Bits},
      {"Crop", importCrop, 1, Bits},
      {"DynamicSlice", importSlice, 3, Bits},
      {"Pad", importPad, 1, Bits},
      {"Slice", importSlice, 1, Bits},
      {"Split", importSplit, 1, Bits},
      {"com.microsoft.Pad", importPad, 2, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
