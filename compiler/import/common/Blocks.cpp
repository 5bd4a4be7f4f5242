#include "compiler/import/common/Blocks.h"

namespace ingot {
namespace {

bool isBlockSize(int64_t size) { return size > 0 && llvm::isInt<16>(size); }

bool requireImages(OperatorBuilder &builder, Value images, int64_t block, bool alongChannels) {
  if (builder.failed())
    return false;
  ShapeRef shape = shapeOf(images);
  return builder.require(shape.size() == 4 && isBlockSize(block) &&
                             builder.agree(alongChannels ? shape[3] % (block * block)
                                                         : shape[1] % block + shape[2] % block,
                                           0),
                         "images that divide into blocks of " + Twine(block));
}

/// An entry for every axis of the input.
struct Borders {
  Borders(OperatorBuilder &builder, Value input, ShapeRef sizes, ShapeRef pairs)
      : before(builder.failed() ? 0 : rankOf(input), 0), after(before) {
    if (!builder.require(sizes.size() <= 3 && sizes.size() < before.size() &&
                             pairs.size() == 2 * sizes.size() && llvm::all_of(sizes, isBlockSize),
                         "a positive size and two borders for each of up to three axes"))
      return;
    for (size_t i : llvm::seq(sizes.size())) {
      before[i + 1] = pairs[2 * i];
      after[i + 1] = pairs[2 * i + 1];
    }
  }

  Shape before, after;
};

} // namespace

Value shuffle(OperatorBuilder &builder, Value input, const Shape &parts, const Shape &order,
              const Shape &shape) {
  // Parts of extent 1 would only count towards the limit on axes.
  Shape kept, places, keptOrder;
  for (Extent extent : parts) {
    places.push_back(std::ssize(kept));
    if (extent != 1)
      kept.push_back(extent);
  }
  for (int64_t part : order)
    if (parts[part] != 1)
      keptOrder.push_back(places[part]);
  return builder.reshape(builder.transpose(builder.reshape(input, kept), keptOrder), shape);
}

Value spaceToDepth(OperatorBuilder &builder, Value images, int64_t block) {
  if (!requireImages(builder, images, block, /*alongChannels=*/false))
    return {};
  ShapeRef shape = shapeOf(images);
  Extent rows = shape[1] / block, columns = shape[2] / block;
  return shuffle(builder, images, {shape[0], rows, block, columns, block, shape[3]},
                 {0, 1, 3, 2, 4, 5}, {shape[0], rows, columns, shape[3] * block * block});
}

Value depthToSpace(OperatorBuilder &builder, Value images, int64_t block) {
  if (!requireImages(builder, images, block, /*alongChannels=*/true))
    return {};
  ShapeRef shape = shapeOf(images);
  Extent channels = shape[3] / (block * block);
  return shuffle(builder, images, {shape[0], shape[1], shape[2], block, block, channels},
                 {0, 1, 3, 2, 4, 5}, {shape[0], shape[1] * block, shape[2] * block, channels});
}

Value spaceToBatch(OperatorBuilder &builder, Value input, ShapeRef sizes, ShapeRef borders) {
  Borders padding(builder, input, sizes, borders);
  Value padded = builder.move<PadOp>(input, padding.before, padding.after);
  if (builder.failed())
    return {};
  Shape shape(shapeOf(padded)), parts{shape[0]}, inner, outer{0};
  for (auto [i, size] : llvm::enumerate(sizes)) {
    if (!builder.require(builder.agree(shape[i + 1] % size, 0),
                         "padded extents that divide into blocks"))
      return {};
    outer.push_back(std::ssize(parts));
    inner.push_back(std::ssize(parts) + 1);
    parts.append({shape[i + 1] /= size, size});
    shape[0] *= size;
  }
  outer.push_back(std::ssize(parts));
  parts.push_back(product(ShapeRef(shape).drop_front(sizes.size() + 1)));
  return shuffle(builder, padded, parts, joined(inner, outer), shape);
}

Value batchToSpace(OperatorBuilder &builder, Value input, ShapeRef sizes, ShapeRef borders) {
  Borders crops(builder, input, sizes, borders);
  if (builder.failed() || !builder.require(builder.agree(shapeOf(input)[0] % product(sizes), 0),
                                           "a batch that divides into blocks"))
    return {};
  Shape shape(shapeOf(input));
  int64_t count = std::ssize(sizes);
  shape[0] /= product(sizes);
  Shape parts = joined(sizes, ShapeRef(shape).take_front(count + 1)), order{count};
  parts.push_back(product(ShapeRef(shape).drop_front(count + 1)));
  for (int64_t i : llvm::seq(count)) {
    order.append({count + 1 + i, i});
    shape[i + 1] *= sizes[i];
  }
  order.push_back(2 * count + 1);
  Value whole = shuffle(builder, input, parts, order, shape);
  for (auto [extent, before, after] : llvm::zip_equal(shape, crops.before, crops.after))
    extent -= before + after;
  return builder.move<SliceOp>(whole, crops.before, shape, Shape(shape.size(), 1));
}

Value padOrCrop(OperatorBuilder &builder, Value input, int64_t axis, Extent before, Extent after,
                Value fill) {
  if (builder.failed())
    return {};
  Extent extent = before + shapeOf(input)[axis] + after;
  Shape befores(rankOf(input), 0), afters = befores;
  befores[axis] = greater(before, 0);
  afters[axis] = greater(after, 0);
  if (befores[axis] || afters[axis])
    input = builder.move<PadWithOp>(input, fill, befores, afters);
  return builder.slice(input, axis, befores[axis] - before, extent);
}

Value spread(OperatorBuilder &builder, Value input, int64_t axis, int64_t gap, Value fill) {
  if (!builder.require(gap >= 0, "gaps that are not negative") || gap == 0 ||
      shapeOf(input)[axis] == 0)
    return input;
  Shape shape(shapeOf(input));
  Value apart = builder.reshape(input, {product(ShapeRef(shape).take_front(axis + 1)), 1,
                                        product(ShapeRef(shape).drop_front(axis + 1))});
  shape[axis] *= gap + 1;
  apart = builder.reshape(padOrCrop(builder, apart, 1, 0, gap, fill), shape);
  return padOrCrop(builder, apart, axis, 0, -gap, fill);
}

Value withDiagonal(OperatorBuilder &builder, Value diagonal, Value others) {
  if (builder.failed() || !builder.require(rankOf(diagonal) > 0, "a diagonal of rank 1 or more"))
    return {};
  int64_t length = shapeOf(diagonal).back();
  if (!others)
    others = builder.zeros(joined(shapeOf(diagonal), length), elementOf(diagonal));
  if (builder.failed() ||
      !builder.require(rankOf(others) == rankOf(diagonal) + 1 &&
                           shapeOf(others).drop_back(2) == shapeOf(diagonal).drop_back() &&
                           *llvm::min_element(shapeOf(others).take_back(2)) == length,
                       "a diagonal that fits its matrices"))
    return {};
  int64_t rows = shapeOf(others).end()[-2], last = rankOf(diagonal) - 1;
  Type i32 = builder.attributes().getI32Type();
  Value row = builder.reshape(builder.iota(rows, i32), {rows, 1});
  Value isOn = builder.compare(Comparison::Equal, row, builder.iota(shapeOf(others).back(), i32));
  Value column = padOrCrop(builder, diagonal, last, 0, rows - length, builder.like(diagonal, 0));
  return builder.select(isOn, builder.reshape(column, joined(shapeOf(others).drop_back(), 1)),
                        others);
}

} // namespace ingot
