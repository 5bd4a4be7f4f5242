#include "codegen/generate/Problem.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace ingot {

SmallVector<prim::Layout *> Problem::layouts() {
  SmallVector<prim::Layout *> all;
  for (Tensor &tensor : llvm::concat<Tensor>(outputs, extras, factors))
    all.push_back(&tensor.layout);
  if (init)
    all.push_back(&init->layout);
  if (picked)
    all.append({&picked->source.layout, &picked->index.layout});
  return all;
}

void Problem::mergeAxes(int64_t count) {
  prim::coalesce(layouts(), 0, count);
  shape = outputs.front().layout.shape;
}

void Problem::mergeDepth() {
  SmallVector<prim::Layout *> all;
  for (Tensor &factor : factors)
    all.push_back(&factor.layout);
  prim::coalesce(all, rank(), rank() + std::ssize(depth));
  depth.assign(all.front()->shape.begin() + rank(), all.front()->shape.end());
}

void Problem::dropUnitAxes() {
  Shape kept = llvm::filter_to_vector<6>(shape, [](Extent extent) { return extent != 1; });
  if (kept.empty())
    kept.push_back(1);
  for (prim::Layout *layout : layouts())
    *layout = layout->reshaped(joined(kept, ShapeRef(layout->shape).drop_front(rank()))).value();
  shape = kept;
}

void Problem::reorderAxes(ArrayRef<int64_t> order) {
  auto permute = [&](Shape &values) {
    Shape old = values;
    for (auto [to, from] : llvm::enumerate(order))
      values[to] = old[from];
  };
  permute(shape);
  for (prim::Layout *layout : layouts()) {
    permute(layout->shape);
    permute(layout->offset.strides);
    for (prim::Guard &guard : layout->guards)
      permute(guard.position.strides);
  }
}

int64_t Problem::moveBatchAxesFirst() {
  Shape batch, others;
  for (int64_t axis = 0; axis < rank(); ++axis)
    (axis < rank() - 1 && factors[1].layout.variesAlong(axis) ? batch : others).push_back(axis);
  reorderAxes(joined(batch, others));
  return std::ssize(batch);
}

int64_t Problem::bodySize() const {
  return op ? std::ssize(op->getRegion(0).front().getOperations()) : 1;
}

kernel::Combiner Problem::combiner() const {
  auto reduce = dyn_cast_if_present<prim::ReduceOp>(op);
  return reduce ? reduce.getCombiner() : kernel::Combiner::Sum;
}

Type Problem::accumulatorType() const { return op->getRegion(0).getArgument(0).getType(); }

int64_t Problem::zeroPoint(size_t factor) const {
  auto contract = dyn_cast<prim::ContractOp>(op);
  return !contract ? 0 : factor == 0 ? contract.getLhsZero() : contract.getRhsZero();
}

TypedAttr Problem::neutralElement() const {
  Type element = elementOf(factors.front().buffer);
  if (factors.size() == 2)
    return scalarAttr(element, static_cast<double>(zeroPoint(0)));
  return kernel::identityOf(combiner(), element);
}

Expr Problem::identity(KernelBuilder &builder, int64_t width) const {
  return builder.constant(kernel::identityOf(combiner(), accumulatorType()), width);
}

Expr Problem::start(KernelBuilder &builder, ArrayRef<Index> point, Lanes lanes) const {
  return init ? builder.load(*init, point, lanes) : identity(builder, lanes.width);
}

Exprs Problem::loadFactors(KernelBuilder &builder, ArrayRef<Index> point, Lanes lanes) const {
  return llvm::map_to_vector(
      factors, [&](const Tensor &factor) { return builder.load(factor, point, lanes); });
}

Expr Problem::accumulate(Expr accumulator, ArrayRef<Expr> elements) const {
  auto widened = [&](Expr x) { return accumulatorType().isInteger(64) ? toI64(x) : x; };
  if (factors.size() == 1)
    return combine(combiner(), accumulator, widened(elements[0]));
  if (auto contract = dyn_cast<prim::ContractOp>(op); contract && contract.getLowHalves())
    return elements[0].apply<kernel::DotOp>(elements[1].value(), accumulator.value(), 2);
  if (accumulator.isFloat())
    return mulAdd(elements[0], elements[1], accumulator);
  Expr lhs = widened(elements[0] - zeroPoint(0));
  return mulAdd(lhs, widened(elements[1] - zeroPoint(1)), accumulator);
}

/// `value` without the clamps that a saturating store to `storage` repeats.
static Value withoutSaturation(Value value, Type storage) {
  if (isa<FloatType>(storage) || byteWidth(storage) >= 4)
    return value;
  APInt limit;
  if (auto upper = value.getDefiningOp<arith::MinSIOp>();
      upper && matchPattern(upper.getRhs(), m_ConstantInt(&limit)) &&
      limit.sge(rangeOf(storage).max))
    value = upper.getLhs();
  if (auto lower = value.getDefiningOp<arith::MaxSIOp>();
      lower && matchPattern(lower.getRhs(), m_ConstantInt(&limit)) &&
      limit.sle(rangeOf(storage).min))
    value = lower.getLhs();
  return value;
}

static Value lookUp(KernelBuilder &builder, Value table, Value index, Type type) {
  APInt entry;
  if (!matchPattern(index, m_ConstantInt(&entry)))
    return kernel::LookupOp::create(builder, type, table, index);
  Value element = kernel::LoadOp::create(builder, getElementTypeOrSelf(type), table,
                                         builder.valueOf(entry.getSExtValue()));
  return builder.splat(builder.wrap(element), kernel::laneCount(type)).value();
}

/// Copies the ops of a scalar body, on vectors of `width` lanes.
static void widenBody(KernelBuilder &builder, Block &body, IRMapping &mapping, int64_t width,
                      const DenseMap<Attribute, Value> &tables) {
  for (Operation &op : body.without_terminator()) {
    Value result = op.getResult(0);
    Type type = kernel::withLanes(result.getType(), width);
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      mapping.map(result, builder.constant(constant.getValue(), width).value());
    else if (isa<kernel::ExtentOp>(op))
      mapping.map(result,
                  builder.splat(builder.wrap(builder.clone(op)->getResult(0)), width).value());
    else if (auto lookup = dyn_cast<prim::LookupOp>(op))
      mapping.map(result, lookUp(builder, tables.at(lookup.getTable()),
                                 mapping.lookup(lookup.getIndex()), type));
    else
      builder.clone(op, mapping)->getResult(0).setType(type);
  }
}

Exprs Problem::evaluate(KernelBuilder &builder, ArrayRef<Expr> arguments, int64_t width) const {
  if (!op)
    return {arguments.front()};
  Block &body = op->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArguments(), llvm::map_range(arguments, std::mem_fn(&Expr::value)));
  widenBody(builder, body, mapping, width, tables);
  Exprs values;
  for (auto [output, result] : llvm::zip_equal(outputs, resultOfOutput))
    values.push_back(builder.wrap(mapping.lookup(
        withoutSaturation(body.getTerminator()->getOperand(result), elementOf(output.buffer)))));
  return values;
}

Expr Problem::score(KernelBuilder &builder, Expr dots, ArrayRef<Expr> elements) const {
  Block &body = attention->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArgument(0), dots.value());
  mapping.map(body.getArguments().drop_front(),
              llvm::map_range(elements, std::mem_fn(&Expr::value)));
  widenBody(builder, body, mapping, kernel::laneCount(dots.type()), tables);
  return builder.wrap(mapping.lookup(body.back().getOperand(0)));
}

Expr Problem::normalize(Expr mixed, Expr total) const {
  // A sum over no keys is 0.
  Extent keys = sources[1].layout.shape.end()[-2];
  if (maybe(keys <= 0))
    total = total + toF32(bitcast(total).constant(indicator(keys <= 0)));
  Expr mean = mixed * (1 / total);
  return prim::AttentionOp(attention).getZeroesNan() ? select(total > 0, mean, 0) : mean;
}

void Problem::finish(KernelBuilder &builder, ArrayRef<Index> point, Lanes lanes,
                     ArrayRef<Expr> accumulators) const {
  SmallVector<Exprs> stored(outputs.size());
  for (int64_t first = 0; first < lanes.count; first += lanes.width) {
    Point at(point);
    at[lanes.axis] = at[lanes.axis] + first;
    Lanes vector{lanes.axis, std::min(lanes.width, lanes.count - first), lanes.width};
    Exprs arguments;
    if (!accumulators.empty())
      arguments.push_back(accumulators[first / lanes.width]);
    if (picked)
      arguments.push_back(pick(builder, at, vector));
    for (const Tensor &extra : extras)
      arguments.push_back(builder.load(extra, at, vector));
    for (auto [values, value] : llvm::zip_equal(stored, evaluate(builder, arguments, lanes.width)))
      values.push_back(value);
  }
  for (auto [output, values] : llvm::zip_equal(outputs, stored))
    builder.store(output, point, values, lanes);
}

void Problem::computeElement(KernelBuilder &builder, const Point &point) const {
  if (factors.empty())
    return finish(builder, point);
  auto addTerm = [&](const Point &k, Exprs total) {
    return Exprs{accumulate(total[0], loadFactors(builder, joined(point, k)))};
  };
  finish(builder, point, {}, builder.loopNest(depth, {start(builder, point)}, addTerm));
}

} // namespace ingot
