// `ingot.top_k`, which is also arg-max, arg-min and a sort.
#include "compiler/passes/decompose/Indexing.h"

namespace ingot {
namespace {

/// Integers that are greater for the elements that `top_k` takes sooner.
class Keys {
public:
  explicit Keys(TopKOp op)
      : type(isFloat(op.getInput()) ? IntegerType::get(op.getContext(), 32)
                                    : storageOf(op.getInput())),
        range(rangeOf(type)), floats(isFloat(op.getInput())), least(op.getLeast()) {}

  Expr encode(Expr x) const {
    if (!floats)
      return mirror(x);
    Expr bits = bitcast(x);
    Expr key = mirror(flipNegatives(select(equal(bits, INT32_MIN), 0, bits)));
    return select(equal(x, x), key, INT32_MIN);
  }
  Expr decode(Expr key) const { return floats ? bitcast(flipNegatives(mirror(key))) : mirror(key); }

  Type type;
  IntRange range;

private:
  static Expr flipNegatives(Expr bits) { return bits ^ ((bits >> 31) & INT32_MAX); }
  Expr mirror(Expr x) const { return least ? (range.min + range.max) - x : x; }

  bool floats, least;
};

/// The greatest key along the last axis, and its first position. Two reductions use whole vectors,
/// which a sort does not.
Values argMax(Decomposer &b, Value keys) {
  Type i32 = b.getI32Type();
  Value best = b.expand(b.reduce(kernel::Combiner::Max, keys, 1, elementOf(keys)));
  Value ties = b.map({keys, best, b.counting(shapeOf(keys).back())}, i32,
                     [](auto v) { return select(equal(v[0], v[1]), v[2], INT32_MAX); });
  return {best, b.expand(b.reduce(kernel::Combiner::Min, ties, 1, i32))};
}

Values decomposeTopK(Decomposer &b, TopKOp op) {
  int64_t axis = op.getAxisAttr().getInt();
  Extent count = op.getCount();
  Type valueType = storageOf(op.getValues()), indexType = storageOf(op.getIndices());
  if (count == 0)
    return {b.broadcast(b.scalar(valueType, 0), shapeOf(op.getValues())),
            b.broadcast(b.scalar(indexType, 0), shapeOf(op.getIndices()))};
  Keys code(op);
  Value keys = b.stored(op.getInput());
  if (isFloat(keys) || op.getLeast())
    keys = b.map(keys, code.type, [&](auto x) { return code.encode(x[0]); });
  keys = b.withAxesLast(keys, axis);
  auto kept = tensorType(joined(shapeOf(keys).drop_back(), count), code.type);
  Values taken =
      count == 1
          ? argMax(b, keys)
          : Values(prim::SortOp::create(b, kept, tensorType(shapeOf(kept), b.getI32Type()), keys)
                       .getResults());
  Shape order = llvm::to_vector<6>(llvm::seq(rankOf(keys)));
  std::rotate(order.begin() + axis, order.end() - 1, order.end());
  return {b.map(b.transpose(taken[0], order), valueType, [&](auto x) { return code.decode(x[0]); }),
          b.map(b.transpose(taken[1], order), indexType,
                [&](auto x) { return indexType.isInteger(64) ? toI64(x[0]) : x[0]; })};
}

} // namespace

void addTopK(Decompositions &table) { table.add(decomposeTopK); }

} // namespace ingot
