// Operators that read or write an image at positions of their own.
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Sampler.h"
#include "compiler/import/onnx/Window.h"

namespace ingot::onnx {
namespace {

void importGridSample(Node &node) {
  bool corners = node.flag("align_corners");
  Sampler sampler{
      static_cast<Sampler::Mode>(
          node.choice("mode", {"linear", "cubic", "nearest", "bilinear", "bicubic"}) % 3),
      static_cast<Sampler::Padding>(node.choice("padding_mode", {"zeros", "border", "reflection"})),
      corners ? 0 : 0.5};
  Array images = operand(node).real().moveAxis(1, -1), grid = operand(node, 1).real();
  int64_t axes = images.rank() - 2;
  if (!node.require(axes > 0 && grid.rank() == axes + 2 && grid.extent(-1) == axes,
                    "a grid with a coordinate for each axis of its images"))
    return;
  Shape extents(shapeOf(grid).slice(1, axes));
  Arrays positions;
  for (int64_t axis : llvm::seq(axes)) {
    Array x = grid.regroup(1, axes, product(extents)).at(2, axes - 1 - axis) + 1;
    auto extent = static_cast<double>(images.extent(1 + axis));
    positions.push_back(corners ? x / 2 * (extent - 1) : (x * extent - 1) / 2);
  }
  Array y = sampler.samples(images, positions).regroup(1, 1, extents);
  node.define(y.castLike(operand(node)).moveAxis(-1, 1));
}

/// Samples the windows' taps where the offsets move them, as an im2col, and multiplies.
void importDeformConv(Node &node) {
  Array x = operand(node).real(), weights = operand(node, 1).real(),
        offsets = operand(node, 2).real();
  Window window = Window::ofWeights(node, node.input(), node.input(1));
  int64_t groups = node.intAttr("group", 1), sets = node.intAttr("offset_group", 1);
  Extent batch = x.extent(0);
  int64_t channels = x.extent(1), outputs = weights.extent(0);
  if (!requireSizes(node, {groups, sets}, "groups", 1) ||
      !node.require(channels == groups * weights.extent(1) && channels % sets == 0 &&
                        outputs % groups == 0,
                    "channels that divide into its groups"))
    return;
  int64_t axes = window.rank(), taps = product(window.size);
  Shape extents;
  for (int64_t i : llvm::seq(axes))
    extents.push_back((window.before[i] + window.extents[i] + window.after[i] - window.span(i)) /
                          window.strides[i] +
                      1);
  if (!node.require(offsets.shape() == joined({batch, sets * taps * axes}, extents),
                    "offsets for each tap of each window"))
    return;
  int64_t places = product(extents);
  Arrays positions;
  for (int64_t i : llvm::seq(axes)) {
    auto line = [&](int64_t count, int64_t gap, int64_t after) {
      return (counting(node, count).castLike(x) * static_cast<double>(gap))
          .reshape(joined(count, Shape(after, 1)));
    };
    Array fixed = line(window.size[i], window.dilations[i], 2 * axes - 1 - i) -
                  static_cast<double>(window.before[i]);
    fixed = (fixed + line(extents[i], window.strides[i], axes - 1 - i))
                .broadcast(joined(window.size, extents));
    Array moved = offsets.reshape({batch * sets, taps, axes, places}).at(2, i) +
                  fixed.reshape({taps, places});
    positions.push_back(moved.regroup(1, 2, taps * places));
  }
  Array columns = Sampler().samples(
      x.regroup(0, 2, {batch * sets, channels / sets}).moveAxis(1, -1), positions);
  if (node.input(4))
    columns = columns * operand(node, 4).real().reshape({batch * sets, taps * places, 1});
  columns =
      columns.reshape({batch, sets, taps, places, channels / sets}).transpose({0, 3, 1, 4, 2});
  int64_t depth = channels / groups * taps;
  Array y = matmul(columns.reshape({batch * places, groups, depth}).moveAxis(1, 0),
                   weights.reshape({groups, outputs / groups, depth}).moveAxis(1, 2));
  y = y.moveAxis(0, 1).reshape(joined(joined(batch, extents), outputs));
  y = node.input(3) ? y + operand(node, 3).real().reshape(outputs) : y;
  node.define(y.castLike(operand(node)).moveAxis(-1, 1));
}

void importAffineGrid(Node &node) {
  Array theta = operand(node).real();
  Shape size = node.integers(1, "size");
  if (!requireSizes(node, size, "size", 1) ||
      !node.require(size.size() == 4 || size.size() == 5, "the size of images or volumes"))
    return;
  Shape pixels(size.begin() + 2, size.end());
  Arrays coordinates{theta.constant(1).broadcast(pixels)};
  for (auto [axis, count] : llvm::enumerate(pixels)) {
    auto extent = static_cast<double>(count);
    Array i = counting(node, count)
                  .castLike(theta)
                  .reshape(joined(count, Shape(pixels.size() - 1 - axis, 1)));
    Array x =
        node.flag("align_corners") ? i * (2 / std::max(extent - 1, 1.0)) : (i * 2 + 1) / extent;
    coordinates.insert(coordinates.begin(), (x - 1).broadcast(pixels));
  }
  if (node.failed())
    return;
  Array points = stack(coordinates, -1).regroup(0, std::ssize(pixels), product(pixels));
  Array grid = matmul(points, theta.moveAxis(1, 2));
  node.define(grid.regroup(1, 1, pixels).castLike(operand(node)));
}

/// Adds each element of each window to its place in the padded image.
void importCol2Im(Node &node) {
  Array x = operand(node).widened();
  Shape pixels = node.integers(1, "image shape"), sizes = node.integers(2, "block shape");
  size_t count = pixels.size();
  Shape strides = node.intsAttr("strides", Shape(count, 1));
  Shape dilations = node.intsAttr("dilations", Shape(count, 1));
  Shape pads = node.intsAttr("pads", Shape(2 * count, 0));
  for (const Shape &list : {pixels, sizes, strides, dilations})
    node.require(requireSizes(node, list, "shapes and strides", 1) && list.size() == count,
                 "a block size, a stride and a dilation for each axis");
  if (!requireSizes(node, pads, "pads") ||
      !node.require(pads.size() == 2 * count, "two pads for each axis"))
    return;
  // `[places in a window, windows]`.
  Array places = counting(node, 1).reshape({1, 1});
  Shape padded;
  for (auto [axis, extent, size, stride, dilation] :
       llvm::enumerate(pixels, sizes, strides, dilations)) {
    padded.push_back(extent + pads[axis] + pads[count + axis]);
    Array along = counting(node, padded.back()).frames(0, (size - 1) * dilation + 1, stride);
    along = along.slice(1, 0, size, dilation).moveAxis(1, 0).unsqueeze(1);
    Array all = places.reshape({places.extent(0), 1, places.extent(1), 1}) *
                    static_cast<double>(padded.back()) +
                along;
    places = all.reshape({all.extent(0) * all.extent(1), all.extent(2) * all.extent(3)});
  }
  if (!node.require(x.extent(1) % places.extent(0) == 0 && x.extent(2) == places.extent(1),
                    "a column for each window"))
    return;
  Shape outer{x.extent(0), x.extent(1) / places.extent(0)};
  Array zeros = x.constant(0).broadcast(joined(padded, outer));
  if (node.failed())
    return;
  Array updates = x.reshape(joined(outer, places.size())).moveAxis(2, 0);
  Array y(node,
          node.move<ScatterOp>(zeros.reshape(joined(product(padded), outer)),
                               places.reshape({places.size(), 1}), updates, /*accumulate=*/true));
  y = y.moveAxis(0, 2).regroup(2, 1, padded);
  for (auto [axis, extent] : llvm::enumerate(pixels))
    y = y.slice(2 + static_cast<int64_t>(axis), pads[axis], extent);
  node.define(y.castLike(operand(node)));
}

/// The indices are row-major places in the whole result.
void importMaxUnpool(Node &node) {
  Array x = operand(node);
  Shape window = node.intsAttr("kernel_shape"), shape = x.shape();
  size_t count = window.size();
  Shape strides = node.intsAttr("strides", Shape(count, 1));
  Shape pads = node.intsAttr("pads", Shape(2 * count, 0));
  if (!requireSizes(node, joined(joined(window, strides), pads), "window") ||
      !node.require(shape.size() == count + 2 && strides.size() == count &&
                        pads.size() == 2 * count,
                    "a window, a stride and two pads for each axis of its images"))
    return;
  for (auto [axis, extent] : llvm::enumerate(llvm::drop_begin(shape, 2)))
    extent = (extent - 1) * strides[axis] + window[axis] - pads[axis] - pads[count + axis];
  Array zeros = x.constant(0).broadcast(node.input(2) ? node.integers(2, "shape") : shape);
  Value flat = node.move<ScatterOp>(zeros.reshape(zeros.size()), operand(node, 1).unsqueeze(-1), x);
  node.define(node.reshape(flat, zeros.shape()));
}

} // namespace

ArrayRef<Entry> samplingOperators() {
  static constexpr Entry entries[] = {
      {"AffineGrid", importAffineGrid, 2}, {"Col2Im", importCol2Im, 3},
      {"DeformConv", importDeformConv, 3}, {"GridSample", importGridSample, 2},
      {"MaxUnpool", importMaxUnpool, 2},   {"com.microsoft.GridSample", importGridSample, 2},
  };
  return entries;
}

} // namespace ingot::onnx
