// Problem's reads and writes at indices that come from data.
#include "codegen/generate/Problem.h"
#include "runtime/include/ingot/abi.h"

namespace ingot {

/// Reports an index that is out of range. Returns whether it is in range, and the index or else 0.
static std::pair<Condition, Index> check(KernelBuilder &builder, Expr index, Extent extent,
                                         Value status, int32_t code = INGOT_ENTRY_BAD_INDEX) {
  auto report = [&] {
    builder.store({status, prim::Layout::dense({1})}, Index(0),
                  builder.constant(builder.getI32IntegerAttr(code)));
  };
  if (extent == 0) {
    report();
    return {{true, {}}, 0};
  }
  Extent last = extent.isOpen() ? extent - 1 : lesser(extent - 1, INT32_MAX);
  builder.when({false, ((index < 0) | (index > last)).value()}, report);
  Expr isGood = (index >= 0) & (index <= last);
  Value safe =
      arith::IndexCastOp::create(builder, builder.getIndexType(), select(isGood, index, 0).value());
  return {{false, isGood.value()}, Index(safe, {0, last})};
}

Expr Problem::pick(KernelBuilder &builder, const Point &point, Lanes lanes) const {
  const auto &[source, index] = picked.value();
  assert(lanes.width == 1 || !index.layout.variesAlong(lanes.axis));
  bool checksValues = cast<prim::GatherOp>(op).getChecksValues();
  auto [isGood, position] =
      check(builder, builder.load(index, point), source.layout.shape.back(), status,
            checksValues ? INGOT_ENTRY_BAD_VALUE : INGOT_ENTRY_BAD_INDEX);
  // In place of a bad index it reads the first element, if there is one.
  return builder.load(source, joined(point, position), lanes,
                      maybe(source.layout.shape.back() < 1) ? isGood : Condition());
}

void Problem::count(KernelBuilder &builder, const Point &point) const {
  Value number =
      arith::IndexCastOp::create(builder, builder.getI32Type(), builder.valueOf(point[0]));
  for (const Tensor &output : outputs)
    builder.store(output, point, builder.wrap(number));
}

void Problem::scatterColumns(KernelBuilder &builder, const Index &first, int64_t count,
                             int64_t width) const {
  const Tensor &indices = extras[0], &updates = extras[1], &result = outputs.front();
  Type element = elementOf(result.buffer);
  bool accumulates = prim::ScatterOp(scatter).getAccumulate();
  builder.loop(0, indices.layout.shape.front(), 1, [&](const Index &u) {
    std::pair checked = check(builder, builder.load(indices, u), shape.front(), status);
    builder.when(checked.first, [&] {
      builder.tiles(0, count, width, [&](const Index &column, int64_t used) {
        Lanes lanes{1, used, width};
        Point target{checked.second, first + column};
        Expr value = builder.load(updates, {u, first + column}, lanes);
        if (accumulates)
          value = builder.load(result, target, lanes) + value;
        // Stores saturate, so wrap first.
        if (accumulates && !value.isFloat() && byteWidth(element) < 4) {
          auto [least, most] = rangeOf(element);
          value = ((value - least) & (most - least)) + least;
        }
        builder.store(result, target, value, lanes);
      });
    });
  });
}

} // namespace ingot
