#include "compiler/passes/decompose/Indexing.h"

#include "compiler/evaluate/Evaluator.h"

namespace ingot {

Values components(Decomposer &b, Value tensor) {
  return llvm::map_to_vector(llvm::seq<int64_t>(shapeOf(tensor).back()), [&](int64_t i) {
    return b.reshape(b.slice(tensor, rankOf(tensor) - 1, i, 1), shapeOf(tensor).drop_back());
  });
}

/// From `[batch, outer, positions, inner]` and `[batch, n]` to `[batch, outer, n, inner]`.
static Value takeRows(Decomposer &b, Value source, Value indices) {
  Value rows = b.expand(b.transpose(source, {0, 1, 3, 2}), 2);
  return b.gather(rows, b.expand(b.expand(indices, 1)));
}

Value take(Decomposer &b, Value source, int64_t along, Value indices) {
  Shape shape(shapeOf(source));
  Extent extent = std::exchange(shape[along], shapeOf(indices).front());
  source = b.reshape(source, {1, product(ShapeRef(shape).take_front(along)), extent,
                              product(ShapeRef(shape).drop_front(along + 1))});
  return b.reshape(takeRows(b, source, b.expand(indices, 1)), shape);
}

namespace {

/// Whether each of `positions` is from 0 to its entry of `last`.
Expr areWithin(ArrayRef<Expr> positions, ShapeRef last) {
  Expr inside;
  for (auto [position, limit] : llvm::zip_equal(positions, last)) {
    Expr fits = (position >= 0) & (position <= limit);
    inside = inside.value() ? inside & fits : fits;
  }
  return inside;
}

/// Row-major i32 positions in the first axes of `shape`, or -1 if any part is outside its axis.
Value flatten(Decomposer &b, Value indices, ShapeRef shape) {
  Values parts = components(b, indices);
  if (parts.size() == 1 && !elementOf(indices).isInteger(64))
    return b.as(parts.front(), b.getI32Type());
  Shape last = llvm::map_to_vector(shape.take_front(parts.size()), [](auto n) { return n - 1; });
  return b.map(parts, b.getI32Type(), [&](ArrayRef<Expr> x) {
    Expr flat = toI32(x[0]);
    for (size_t i = 1; i < x.size(); ++i)
      flat = flat * shape[i] + toI32(x[i]);
    return select(areWithin(x, last), flat, -1);
  });
}

Value decomposeGather(Decomposer &b, GatherOp op) {
  ShapeRef shape = shapeOf(op.getInput()), positions = shapeOf(op.getIndices());
  ShapeRef outer = shape.take_front(op.getAxis()), inner = shape.drop_front(op.getAxis());
  Extent batch = product(outer.take_front(op.getBatchRank()));
  Value source =
      b.reshape(b.stored(op.getInput()), {batch, product(outer.drop_front(op.getBatchRank())),
                                          product(inner.take_front(positions.back())),
                                          product(inner.drop_front(positions.back()))});
  Value indices = b.reshape(flatten(b, b.stored(op.getIndices()), inner),
                            {batch, product(positions.drop_back().drop_front(op.getBatchRank()))});
  return b.reshape(takeRows(b, source, indices), shapeOf(op));
}

/// `indices` holds row-major positions in the first `depth` axes of `base`.
Value putRows(Decomposer &b, Value base, size_t depth, Value indices, Value updates, bool add) {
  ShapeRef shape = shapeOf(base);
  Extent count = product(shapeOf(indices)), inner = product(shape.drop_front(depth));
  if (count * inner == 0)
    return base;
  Value rows = b.reshape(base, {product(shape.take_front(depth)), inner});
  return b.reshape(prim::ScatterOp::create(b, rows, b.reshape(indices, count),
                                           b.reshape(updates, {count, inner}), add),
                   shape);
}

Value decomposeScatter(Decomposer &b, ScatterOp op) {
  // Truths are counted in a type that does not wrap.
  bool counts = op.getAccumulate() && elementOf(op).isInteger(1);
  Type sum = counts ? b.getI32Type() : storageOf(op);
  Value indices = flatten(b, b.stored(op.getIndices()), shapeOf(op));
  Value result = putRows(b, b.as(b.stored(op.getInput()), sum), shapeOf(op.getIndices()).back(),
                         indices, b.as(b.stored(op.getUpdates()), sum), op.getAccumulate());
  return counts ? b.map(result, storageOf(op), [](auto x) { return min(x[0], 1); }) : result;
}

/// The last place along each axis where a block can begin.
Shape lastBegin(Value whole, Value block) {
  Shape last(shapeOf(whole));
  for (auto [place, size] : llvm::zip_equal(last, shapeOf(block)))
    place -= size;
  return last;
}

Value decomposeDynamicSlice(Decomposer &b, DynamicSliceOp op) {
  Shape last = lastBegin(op.getInput(), op);
  Values begin = components(b, b.stored(op.getBegin()));
  Value result = b.stored(op.getInput());
  for (int64_t along : llvm::seq(rankOf(op))) {
    // Even a block that is the whole input has its place checked once.
    if (last[along] == 0 && (along > 0 || llvm::sum_of(last) != 0))
      continue;
    Values operands = begin;
    operands.push_back(b.counting(op.getSizes()[along]));
    Value indices = b.map(operands, b.getI32Type(), [&](ArrayRef<Expr> x) {
      return select(areWithin(x.drop_back(), last), toI32(x[along]) + x.back(), -1);
    });
    result = take(b, result, along, indices);
  }
  return result;
}

Value decomposeUpdateSlice(Decomposer &b, UpdateSliceOp op) {
  Shape last = lastBegin(op, op.getUpdate());
  // The last axes, which the block fills, move as rows.
  while (!last.empty() && last.back() == 0)
    last.pop_back();
  if (last.empty())
    return b.stored(op.getUpdate());
  int64_t depth = std::ssize(last);
  Values operands = components(b, b.slice(b.stored(op.getBegin()), 0, 0, depth));
  for (int64_t i : llvm::seq(depth))
    operands.push_back(b.counting(shapeOf(op.getUpdate())[i], depth - 1 - i));
  Value indices = b.map(operands, b.getI32Type(), [&](ArrayRef<Expr> x) {
    Expr flat = x.back().constant(int64_t{0});
    for (int64_t i : llvm::seq(depth))
      flat = flat * shapeOf(op)[i] + toI32(clamp(x[i], 0, last[i])) + x[depth + i];
    return flat;
  });
  return putRows(b, b.stored(op.getInput()), depth, indices, b.stored(op.getUpdate()), false);
}

Value decomposeOneHot(Decomposer &b, OneHotOp op) {
  Value indices = b.expand(b.stored(op.getIndices()));
  Values operands{indices, b.counting(shapeOf(op).back()), b.stored(op.getOn()),
                  b.stored(op.getOff())};
  return b.map(operands, storageOf(op), [&](ArrayRef<Expr> x) {
    return select(equal(x[0], elementOf(indices).isInteger(64) ? toI64(x[1]) : x[1]), x[2], x[3]);
  });
}

/// Joins `border(tensor, axis, width, isBefore)` to both ends of each axis in turn.
template <typename Op>
Value addBorders(Decomposer &b, Op op, function_ref<Value(Value, int64_t, Extent, bool)> border) {
  Value tensor = b.stored(op.getInput());
  for (int64_t along : llvm::reverse(llvm::seq(rankOf(op)))) {
    Values parts{tensor};
    if (Extent width = op.getBefore()[along])
      parts.insert(parts.begin(), border(tensor, along, width, true));
    if (Extent width = op.getAfter()[along])
      parts.push_back(border(tensor, along, width, false));
    tensor = b.concat(parts, along);
  }
  return tensor;
}

Value decomposePadWith(Decomposer &b, PadWithOp op) {
  Value value = b.stored(op.getValue());
  if (isConstant(value)) {
    Type wide = computeType(storageOf(op));
    Value widened = b.copy(value, wide);
    auto fill = cast<DenseElementsAttr>(evaluate(widened.getDefiningOp()).front());
    return b.pad(b.stored(op.getInput()), op.getBefore(), op.getAfter(),
                 cast<TypedAttr>(fill.getSplatValue<Attribute>()));
  }
  return addBorders(b, op, [&](Value tensor, int64_t along, Extent width, bool) {
    Shape shape(shapeOf(tensor));
    shape[along] = width;
    return b.broadcast(value, shape);
  });
}

Value decomposeMirrorPad(Decomposer &b, MirrorPadOp op) {
  int64_t skipped = op.getRepeatEdge() ? 0 : 1;
  return addBorders(b, op, [&](Value tensor, int64_t along, Extent width, bool isBefore) {
    Extent first = isBefore ? width - 1 + skipped : shapeOf(tensor)[along] - 1 - skipped;
    return b.slice(tensor, along, first, width, -1);
  });
}

} // namespace

void addIndexing(Decompositions &table) {
  table.add(decomposeGather);
  table.add(decomposeScatter);
  table.add(decomposeDynamicSlice);
  table.add(decomposeUpdateSlice);
  table.add(decomposeOneHot);
  table.add(decomposePadWith);
  table.add(decomposeMirrorPad);
}

} // namespace ingot
