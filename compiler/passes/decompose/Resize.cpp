// Positions and weights are in the arithmetic of TFLite's reference kernels. For fixed extents they
// fold to tables.
#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/decompose/Indexing.h"

namespace ingot {
namespace {

constexpr int64_t rowAxis = 1, columnAxis = 2;
/// Signed integers are interpolated at positions with this many bits of fraction.
constexpr int fractionBits = 10;
constexpr int32_t unit = 1 << fractionBits;

/// One axis of a resizing. `from / to` is the distance between neighbouring results.
struct Axis {
  Axis(ResizeOp op, int64_t along)
      : along(along), last(shapeOf(op.getInput())[along] - 1), count(shapeOf(op)[along]),
        halfPixel(op.getHalfPixel()) {
    Extent shortening = op.getAlignCorners() ? indicator(count > 1) : Extent(0);
    from = last + 1 - shortening;
    to = count - shortening;
  }

  Expr position(Expr i) const {
    Expr real = toF32(i), stride = real.constant(from) / to;
    return (halfPixel ? real + 0.5 : real) * stride;
  }

  Expr fixedPosition(Expr i) const {
    Extent stride = floorDiv(from * unit + floorDiv(to, 2), to);
    return toI64(i) * stride + (halfPixel ? floorDiv(stride, 2) - unit / 2 : Extent(0));
  }

  Expr inside(Expr index) const { return clamp(toI32(index), 0, last); }

  /// A value for each place of the result, followed by `after` axes of extent 1.
  Value table(Decomposer &b, Type element, int64_t after, function_ref<Expr(Expr)> entry) const {
    Value values = b.map(b.counting(count, after), element, [&](auto i) { return entry(i[0]); });
    return canEvaluate(values.getDefiningOp())
               ? b.constant(evaluate(values.getDefiningOp()).front())
               : values;
  }

  int64_t along;
  Extent last, count, from, to;
  bool halfPixel;
};

/// Repeating each slice equally often takes only a view. `mayRepeat` says that open extents do so
/// if one is a multiple of the other.
Value pick(Decomposer &b, Value image, const Axis &axis, function_ref<Expr(Expr)> index,
           bool mayRepeat = false) {
  Value indices = axis.table(b, b.getI32Type(), 0, index);
  std::optional<Extent> times = exactQuotient(axis.count, axis.last + 1);
  if (auto known = indices.getDefiningOp<prim::ConstantOp>(); known && times) {
    ElementBytes all(known.getValue());
    mayRepeat = llvm::all_of(llvm::seq<int64_t>(axis.count),
                             [&](int64_t i) { return all.at<int32_t>(i) == i / *times; });
  }
  if (!times || !mayRepeat)
    return take(b, image, axis.along, indices);
  Shape repeated(shapeOf(image)), merged = repeated;
  repeated.insert(repeated.begin() + axis.along + 1, *times);
  merged[axis.along] = axis.count;
  return b.reshape(b.broadcast(b.expand(image, 3 - axis.along), repeated), merged);
}

Value nearest(Decomposer &b, ResizeOp op) {
  Value image = b.stored(op.getInput());
  for (Axis axis : {Axis(op, columnAxis), Axis(op, rowAxis)}) {
    auto index = [&](Expr i) {
      return axis.inside(op.getAlignCorners() ? roundHalfAway(axis.position(i)) : axis.position(i));
    };
    // Only a power of two has an exact inverse.
    Extent times = exactQuotient(axis.to, axis.from).value_or(0);
    image = pick(b, image, axis, index,
                 !op.getAlignCorners() && !times.isOpen() && llvm::isPowerOf2_64(times.stored()));
  }
  return image;
}

/// The slices below and above each position, and the weight of the one above.
Values neighbours(Decomposer &b, Value image, const Axis &axis, bool isFixed) {
  auto real = [&](Expr i) { return axis.halfPixel ? axis.position(i) - 0.5 : axis.position(i); };
  auto below = [&](Expr i) {
    return axis.inside(isFixed ? axis.fixedPosition(i) >> fractionBits : floor(real(i)));
  };
  auto above = [&](Expr i) {
    return axis.inside(isFixed ? (axis.fixedPosition(i) + (unit - 1)) >> fractionBits
                               : -floor(-real(i)));
  };
  auto weight = [&](Expr i) {
    return isFixed ? toI32(axis.fixedPosition(i) & (unit - 1)) : real(i) - toF32(below(i));
  };
  return {pick(b, image, axis, below), pick(b, image, axis, above),
          axis.table(b, isFixed ? Type(b.getI32Type()) : b.getF32Type(), 3 - axis.along, weight)};
}

Value bilinearFloat(Decomposer &b, ResizeOp op) {
  auto blend = [](ArrayRef<Expr> x) { return x[0] * (1 - x[2]) + x[1] * x[2]; };
  Value wide = b.map(neighbours(b, b.stored(op.getInput()), Axis(op, columnAxis), false),
                     b.getF32Type(), blend);
  return b.map(neighbours(b, wide, Axis(op, rowAxis), false), storageOf(op), blend);
}

/// The four terms are rounded one by one, so the axes cannot be done in turn. The left and right
/// neighbours travel together, as the bytes of an i16.
Value bilinearUnsigned(Decomposer &b, ResizeOp op) {
  Values columns = neighbours(b, b.stored(op.getInput()), Axis(op, columnAxis), false);
  Value pairs = b.map({columns[0], columns[1]}, b.getI16Type(),
                      [](ArrayRef<Expr> x) { return ((x[0] - 128) << 8) | x[1]; });
  Values operands = neighbours(b, pairs, Axis(op, rowAxis), false);
  operands.push_back(columns[2]);
  return b.map(operands, storageOf(op), [](ArrayRef<Expr> x) {
    auto left = [](Expr pair) { return toF32((pair >> 8) + 128); };
    auto right = [](Expr pair) { return toF32(pair & 255); };
    Expr down = x[2], up = 1 - down, ahead = x[3], behind = 1 - ahead;
    Expr sum = left(x[0]) * up * behind + left(x[1]) * down * behind;
    sum = sum + right(x[0]) * up * ahead;
    sum = sum + right(x[1]) * down * ahead;
    return clamp(toI32(sum + 0.5), 0, 255);
  });
}

Value bilinearSigned(Decomposer &b, ResizeOp op) {
  auto blend = [](Expr low, Expr high, Expr weight) { return low * unit + (high - low) * weight; };
  Value wide = b.map(neighbours(b, b.stored(op.getInput()), Axis(op, columnAxis), true),
                     b.getI32Type(), [&](ArrayRef<Expr> x) { return blend(x[0], x[1], x[2]); });
  return b.map(neighbours(b, wide, Axis(op, rowAxis), true), storageOf(op), [&](ArrayRef<Expr> x) {
    Expr sum = storageOf(op).isInteger(8) ? blend(x[0], x[1], x[2])
                                          : blend(toI64(x[0]), toI64(x[1]), toI64(x[2]));
    // Ties go away from zero.
    constexpr int32_t half = unit * unit / 2;
    return toI32(select(sum < 0, sum + (half - 1), sum + half) >> (2 * fractionBits));
  });
}

Value decomposeResize(Decomposer &b, ResizeOp op) {
  if (op.getInterpolation() == Interpolation::Nearest || shapeOf(op) == shapeOf(op.getInput()))
    return nearest(b, op);
  if (isFloat(op))
    return bilinearFloat(b, op);
  return storageOf(op).isUnsignedInteger() ? bilinearUnsigned(b, op) : bilinearSigned(b, op);
}

} // namespace

void addResize(Decompositions &table) { table.add(decomposeResize); }

} // namespace ingot
