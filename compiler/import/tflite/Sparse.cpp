// Makes sparse constants dense. tflite.fbs describes the format.
#include "compiler/import/tflite/Tensors.h"

namespace ingot::tflite {
namespace {

template <typename List>
Shape numbersOf(const void *table) {
  const auto &values = list(orDefaults(static_cast<const List *>(table)).values());
  return Shape(values.begin(), values.end());
}

Shape numbersOf(schema::IndexList type, const void *table) {
  switch (type) {
  case schema::IndexList::Int32List:
    return numbersOf<schema::Int32List>(table);
  case schema::IndexList::UInt16List:
    return numbersOf<schema::UInt16List>(table);
  case schema::IndexList::UInt8List:
    return numbersOf<schema::UInt8List>(table);
  default:
    return {};
  }
}

/// An axis of the tensor, in units of blocks, or an axis of a block.
struct Axis {
  int64_t extent, stride;
};

std::optional<SmallVector<Axis>> axesOf(const schema::Sparsity &sparsity, ShapeRef shape) {
  Shape order = toShape(sparsity.order()), blocked = toShape(sparsity.blocked());
  int64_t rank = std::ssize(shape), count = rank + std::ssize(blocked);
  if (list(sparsity.levels()).size() != count ||
      !std::ranges::is_permutation(order, Shape(llvm::to_vector(llvm::seq(count)))))
    return std::nullopt;
  SmallVector<Axis> axes;
  for (int64_t i : llvm::seq(rank))
    axes.push_back({shape[i], product(shape.drop_front(i + 1))});
  for (int64_t along : blocked) {
    auto level = static_cast<uint32_t>(llvm::find(order, std::ssize(axes)) - order.begin());
    int64_t size = sparsity.levels()->Get(level)->size();
    if (along < 0 || along >= rank || size < 1 || axes[along].extent % size != 0)
      return std::nullopt;
    axes.push_back({size, axes[along].stride});
    axes[along] = {axes[along].extent / size, axes[along].stride * size};
  }
  return llvm::map_to_vector(order, [&](int64_t i) { return axes[i]; });
}

/// From the row-major offsets of one level's nodes to those of their children.
std::optional<Shape> descend(const Shape &parents, const schema::Level &level, Axis axis) {
  Shape children;
  if (!level.compressed()) {
    for (int64_t parent : parents)
      for (int64_t i : llvm::seq(axis.extent))
        children.push_back(parent + i * axis.stride);
    return children;
  }
  Shape segments = numbersOf(level.segments_type(), level.segments());
  Shape indices = numbersOf(level.indices_type(), level.indices());
  if (segments.size() != parents.size() + 1 || segments.front() != 0 ||
      !llvm::is_sorted(segments) || segments.back() > std::ssize(indices))
    return std::nullopt;
  for (auto [node, parent] : llvm::enumerate(parents)) {
    if (segments[node + 1] - segments[node] > axis.extent)
      return std::nullopt;
    for (int64_t i : llvm::seq<int64_t>(segments[node], segments[node + 1])) {
      if (indices[i] < 0 || indices[i] >= axis.extent)
        return std::nullopt;
      children.push_back(parent + indices[i] * axis.stride);
    }
  }
  return children;
}

} // namespace

std::optional<std::vector<char>> densify(const schema::Sparsity &sparsity, ShapeRef shape,
                                         int64_t width, ArrayRef<char> data) {
  // The other axes could have any number of nodes.
  if (product(shape) == 0)
    return std::vector<char>();
  std::optional<SmallVector<Axis>> axes = axesOf(sparsity, shape);
  std::optional<Shape> offsets = Shape{0};
  for (uint32_t i = 0; axes && offsets && i < axes->size(); ++i)
    offsets = descend(*offsets, *sparsity.levels()->Get(i), (*axes)[i]);
  if (!axes || !offsets || std::ssize(*offsets) * width > std::ssize(data))
    return std::nullopt;
  std::vector<char> dense(product(shape) * width);
  for (auto [i, offset] : llvm::enumerate(*offsets))
    llvm::copy(data.slice(i * width, width), dense.begin() + offset * width);
  return dense;
}

} // namespace ingot::tflite
