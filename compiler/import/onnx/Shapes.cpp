// Operators that give the same elements another shape, or that make a tensor of a given shape.
#include "compiler/import/common/Blocks.h"
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Offsets.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>

namespace ingot::onnx {
namespace {

void importReshape(Node &node) {
  Array x = operand(node);
  bool allowsZero = node.flag("allowzero");
  Shape shape = node.known(node.input(1))
                    ? node.integers(1, "shape")
                    : node.resolveShape(node.input(1), x.size(),
                                        allowsZero ? std::nullopt : std::optional(x.shape()));
  if (!requireSizes(node, shape, "shape", -1))
    return;
  Extent known = 1;
  for (auto [i, extent] : llvm::enumerate(shape)) {
    if (extent == 0 && !allowsZero)
      extent = x.extent(static_cast<int64_t>(i));
    known *= extent == -1 ? Extent(1) : extent;
    known = known.isOpen() ? known : lesser(known, UINT32_MAX);
  }
  if (auto *open = llvm::find(shape, -1); open != shape.end()) {
    Extent quotient = floorDiv(x.size(), known);
    if (llvm::count(shape, -1) > 1 || known == 0 || !node.agree(quotient * known, x.size()))
      return node.fail("cannot reshape " + describe(x.shape()) + " to " + describe(shape));
    *open = quotient;
  }
  node.define(x.reshape(shape));
}

void importFlatten(Node &node) {
  Array x = operand(node);
  int64_t axis = node.intAttr("axis", 1);
  axis = axis == x.rank() ? axis : x.axis(axis);
  ShapeRef shape = shapeOf(x);
  node.define(x.reshape({product(shape.take_front(axis)), product(shape.drop_front(axis))}));
}

void importSqueeze(Node &node) {
  Array x = operand(node);
  Shape axes = node.integersFrom("axes", 1).value_or(Shape()), shape;
  for (Extent &axis : axes)
    axis = x.axis(axis);
  for (int64_t axis : llvm::seq(x.rank())) {
    if (Extent past = x.extent(axis) - 1; axes.empty() && past.isOpen() && maybe(past <= 0))
      node.require(past * past > 0, "axes to be named, since its result's rank changes when " +
                                        x.extent(axis).text() + " is 1");
    if (axes.empty() ? x.extent(axis) != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(x.extent(axis));
    else
      node.require(node.agree(x.extent(axis), 1),
                   "an extent of 1 along axis " + Twine(axis) + " of " + describe(x.shape()));
  }
  node.define(x.reshape(shape));
}

void importUnsqueeze(Node &node) {
  std::optional<Shape> named = node.integersFrom("axes", 1);
  if (!node.require(named && named->size() <= 64, "a short list of axes"))
    return;
  Shape shape = operand(node).shape();
  Shape axes = resolveAxes(node, *named, std::ssize(shape) + std::ssize(*named));
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  node.define(operand(node).reshape(shape));
}

void importExpandDims(Node &node) { node.define(operand(node).unsqueeze(node.integer(1, "axis"))); }

void importUnfoldTensor(Node &node) {
  Array x = operand(node);
  int64_t axis = x.axis(node.intAttr("dim", -1));
  node.define(x.frames(axis, node.intAttr("size"), node.intAttr("step", 1)).moveAxis(axis + 1, -1));
}

void importTranspose(Node &node) {
  Array x = operand(node);
  auto reversed = llvm::to_vector(llvm::reverse(llvm::seq(x.rank())));
  node.define(x.transpose(resolveAxes(node, node.intsAttr("perm", reversed), x.rank())));
}

void importExpand(Node &node) {
  Array x = operand(node), list = operand(node, 1);
  Shape asked;
  if (node.known(list) ||
      !node.require(list.rank() == 1 && surely(list.size() <= 64), "a short list as its shape"))
    asked = node.integers(1, "shape");
  for (int64_t i = std::ssize(asked); !node.failed() && i < list.size(); ++i) {
    // Along an axis that cannot grow, what data asks for has only to fit.
    Extent own = list.size() - i <= x.rank() ? x.extent(i - list.size()) : Extent(1);
    bool isChecked = own != 1 && !own.isOpen() && !node.knownExtent(list, i);
    if (isChecked)
      x = x.checked(equal(list.at(0, i), own) | equal(list.at(0, i), 1));
    asked.push_back(isChecked ? own : node.extentOf(list, i));
  }
  std::optional<Shape> shape = broadcastShape(x.shape(), asked, node.builder.getLoc());
  if (requireSizes(node, asked, "shape") &&
      node.require(shape.has_value(),
                   "shapes that broadcast, not " + describe(x.shape()) + " and " + describe(asked)))
    node.define(x.broadcast(*shape));
}

void importTile(Node &node) {
  node.define(node.move<TileOp>(node.input(), node.extents(1, "repeats")));
}

/// In the order of the channels, DCR has the place in the block first, and CRD has it last.
void importBlocks(Node &node, bool toSpace) {
  Array x = operand(node);
  int64_t block = node.intAttr("blocksize");
  bool dcr = node.choice("mode", {"DCR", "CRD"}) == 0;
  if (!requireSizes(node, block, "block size", 1) ||
      !node.require(x.rank() == 4 && node.agree(toSpace ? x.extent(1) % (block * block)
                                                        : x.extent(2) % block + x.extent(3) % block,
                                                0),
                    "images that divide into blocks of " + Twine(block)))
    return;
  Shape s = x.shape();
  Value images = node.channelsLast(x);
  if (dcr)
    return node.define(
        node.channelsFirst((toSpace ? depthToSpace : spaceToDepth)(node, images, block)));
  Extent area = block * block, rows = s[2] / block, columns = s[3] / block;
  node.define(node.channelsFirst(
      toSpace ? shuffle(node, images, {s[0], s[2], s[3], s[1] / area, block, block},
                        {0, 1, 4, 2, 5, 3}, {s[0], s[2] * block, s[3] * block, s[1] / area})
              : shuffle(node, images, {s[0], rows, block, columns, block, s[1]}, {0, 1, 3, 5, 2, 4},
                        {s[0], rows, columns, s[1] * area})));
}

void importDepthToSpace(Node &node) { importBlocks(node, /*toSpace=*/true); }
void importSpaceToDepth(Node &node) { importBlocks(node, /*toSpace=*/false); }

void importSize(Node &node) { node.defineAsIs(integer(node, operand(node).size())); }

void importConstantOfShape(Node &node) {
  Binding value = node.has("value") ? node.tensorAttr("value") : node.scalar(0);
  Shape shape = node.extents(0, "shape");
  if (requireSizes(node, shape, "shape"))
    node.defineAsIs({node.broadcast(node.reshape(value.tensor, {}), shape), value.format});
}

double realStep(Node &node) { return node.input(2) ? node.real(2, "step") : 1; }

/// How many elements a range has. Its start need not be known if its length is.
double countRange(Node &node) {
  if (operand(node).isFloat()) {
    double start = node.real(0, "start"), span = node.real(1, "limit") - start;
    return std::ceil((operand(node).isDouble() ? span : static_cast<float>(span)) / realStep(node));
  }
  APInt start(128, 0), limit(128, 0), step(128, node.input(2) ? node.integer(2, "step") : 1, true);
  std::optional<int64_t> span = node.known(node.input())
                                    ? std::nullopt
                                    : likelyDifference(node, node.input(1), node.input(), 0);
  if (span) {
    limit = APInt(128, *span, true);
  } else {
    start = APInt(128, node.integer(0, "start"), true);
    limit = APInt(128, node.integer(1, "limit"), true);
  }
  if (step.isZero())
    return NAN;
  return llvm::APIntOps::RoundingSDiv(limit - start, step, APInt::Rounding::UP)
      .signedRoundToDouble();
}

/// A range whose length is open, or depends on data.
Array openRange(Node &node) {
  Array start = operand(node).widened().reshape({}), limit = operand(node, 1).widened().reshape({});
  Array step = node.input(2) ? operand(node, 2).widened().reshape({}) : start.constant(1);
  if (!node.known(step))
    start = start.checked(~equal(step, 0));
  Array count = start.isFloat() ? ((limit - start) / step).apply(UnaryKind::Ceil)
                                : 0 - combine(BinaryKind::FloorDiv, start - limit, step);
  Extent length = node.extentOf(maximum(count, 0).cast(node.builder.getI64Type()));
  return start + counting(node, length).castLike(start) * step;
}

void importRange(Node &node) {
  node.ignore("stash_type");
  node.requireExact();
  bool hasEnds =
      node.known(node.input())
          ? node.known(node.input(1)) != nullptr
          : !operand(node).isFloat() && likelyDifference(node, node.input(1), node.input(), 0);
  if (!hasEnds || (node.input(2) && !node.known(node.input(2))))
    return node.define(openRange(node).castLike(operand(node)));
  double count = countRange(node);
  if (!node.require(std::isfinite(count), "a finite range and a step that is not 0"))
    return;
  count = std::clamp(count, 0.0, 0x1p62);
  Array start = operand(node).widened().reshape({});
  Array step = node.input(2) ? operand(node, 2).widened().reshape({}) : start.constant(1);
  if (!start.isFloat() && !node.known(start)) {
    Array limit = operand(node, 1).widened().reshape({}), end = start + step * count;
    Array before = count > 0 ? end - step : limit - step;
    start = start.checked(
        where(0 < step, (before < limit) & (limit <= end), (limit < before) & (end <= limit)));
  }
  Array places = counting(node, static_cast<int64_t>(count)).castLike(start);
  node.define((start + places * step).castLike(operand(node)));
}

/// Each element's column less its row, in the last two axes.
Array diagonals(const Array &x) {
  Array rows = counting(x.node(), x.extent(-2)).unsqueeze(1);
  return (counting(x.node(), x.extent(-1)) - rows).cast(x.node().builder.getI64Type());
}

void importEyeLike(Node &node) {
  Array x = operand(node);
  node.require(x.rank() == 2, "a matrix");
  Array eye = equal(diagonals(x), static_cast<double>(node.intAttr("k", 0)));
  const Format &format = node.has("dtype") ? node.typeAttr("dtype") : node.formatOf(0);
  node.defineAsIs({convert(eye, format), &format});
}

void importTrilu(Node &node) {
  Array x = operand(node), places = diagonals(x);
  Array k = node.input(1) ? operand(node, 1).reshape({}) : places.constant(0);
  node.define(where(node.flag("upper", true) ? k <= places : places <= k, x, 0));
}

} // namespace

ArrayRef<Entry> shapeOperators() {
  static constexpr Entry entries[] = {
      {"ConstantOfShape", importConstantOfShape, 1, Bits},
      {"DepthToSpace", importDepthToSpace, 1, Bits},
      {"Expand", importExpand, 2, Bits},
      {"EyeLike", importEyeLike, 1, Bits},
      {"Flatten", importFlatten, 1, Bits},
      {"Range", importRange, 3, Wide},
      {"Reshape", importReshape, 2, Bits},
      {"Size", importSize, 1, Bits},
      {"SpaceToDepth", importSpaceToDepth, 1, Bits},
      {"Squeeze", importSqueeze, 1, Bits},
      {"Tile", importTile, 2, Bits},
      {"Transpose", importTranspose, 1, Bits},
      {"Trilu", importTrilu, 1, Bits},
      {"Unsqueeze", importUnsqueeze, 1, Bits},
      {"com.microsoft.ExpandDims", importExpandDims, 2, Bits},
      {"com.microsoft.Range", importRange, 2, Wide},
      {"com.microsoft.Trilu", importTrilu, 1, Bits},
      {"com.microsoft.UnfoldTensor", importUnfoldTensor, 1, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
