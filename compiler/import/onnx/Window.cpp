#include "compiler/import/onnx/Window.h"

namespace ingot::onnx {

Window::Window(Node &node, Value input, ShapeRef kernel)
    : padding(static_cast<Padding>(
          node.stringAttr("auto_pad", "").empty()
              ? 0
              : node.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}))) {
  node.ignore("pads");
  size_t count = kernel.size();
  Shape moves = node.intsAttr("strides", Shape(count, 1));
  Shape gaps = node.intsAttr("dilations", Shape(count, 1));
  Shape pads(2 * count, 0);
  if (padding == Explicit)
    pads = node.intsAttr("pads", pads);
  auto fits = [](ShapeRef list, size_t length, int64_t least) {
    return list.size() == length &&
           llvm::all_of(list, [&](int64_t n) { return n >= least && n <= INT32_MAX; });
  };
  if (node.failed() ||
      !node.require(count >= 1 && count <= 3 && shapeOf(input).size() == count + 2,
                    "a window of 1 to 3 axes, and an input with 2 more") ||
      !node.require(fits(kernel, count, 1) && fits(moves, count, 1) && fits(gaps, count, 1) &&
                        fits(pads, 2 * count, 0),
                    "a positive size, stride and dilation, and two pads, for each axis"))
    return;
  extents.assign(shapeOf(input).drop_front(2));
  size.assign(kernel);
  strides = moves;
  dilations = gaps;
  before.assign(ShapeRef(pads).take_front(count));
  after.assign(ShapeRef(pads).take_back(count));
}

Window Window::ofWeights(Node &node, Value input, Value weights) {
  ShapeRef size = shapeOf(weights).drop_front(std::min<int64_t>(rankOf(weights), 2));
  node.require(node.intsAttr("kernel_shape", size) == size, "weights of its kernel_shape");
  return {node, input, size};
}

void Window::split(int64_t axis, Extent total) {
  Extent half = floorDiv(total, 2);
  before[axis] = padding == SameUpper ? half : total - half;
  after[axis] = total - before[axis];
}

void Window::padToSame() {
  if (padding != SameUpper && padding != SameLower)
    return;
  for (int64_t i : llvm::seq(rank())) {
    Extent reach = roundUp(extents[i], strides[i]) - strides[i] + span(i);
    split(i, greater(reach - extents[i], 0));
  }
}

void Window::liftToPlane() {
  if (rank() != 1)
    return;
  for (Shape *list : {&extents, &size, &strides, &dilations})
    list->insert(list->begin(), 1);
  for (Shape *list : {&before, &after})
    list->insert(list->begin(), 0);
}

Shape Window::borders() const {
  Shape pairs;
  for (int64_t i : llvm::seq(rank()))
    pairs.append({before[i], after[i]});
  return pairs;
}

Value liftToPlane(Node &node, Value tensor) {
  if (node.failed() || rankOf(tensor) != 3)
    return tensor;
  return node.reshape(tensor, joined({shapeOf(tensor)[0], 1}, shapeOf(tensor).drop_front()));
}

Value lowerToRank(Node &node, Value tensor, int64_t rank) {
  if (node.failed() || rankOf(tensor) == rank)
    return tensor;
  return node.reshape(tensor, joined(shapeOf(tensor)[0], shapeOf(tensor).drop_front(2)));
}

} // namespace ingot::onnx
