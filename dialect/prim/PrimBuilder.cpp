#include "dialect/prim/PrimBuilder.h"

#include "dialect/prim/Access.h"

#include "llvm/ADT/SetVector.h"

namespace ingot::prim {

Value PrimBuilder::constant(ElementsAttr elements) { return ConstantOp::create(*this, elements); }

Value PrimBuilder::scalar(Type element, double value) {
  Attribute number = isa<FloatType>(element)
                         ? Attribute(getFloatAttr(element, value))
                         : Attribute(getIntegerAttr(element, static_cast<int64_t>(value)));
  return constant(DenseElementsAttr::get(RankedTensorType::get({}, element), number));
}

Value PrimBuilder::extent(Type element, Extent value) {
  if (!value.isOpen())
    return scalar(element, static_cast<double>(value.stored()));
  return map(scalar(computeType(element), 0), element,
             [&](auto x) { return x[0].constant(value); });
}

Value PrimBuilder::counting(Extent count, int64_t after) {
  Shape shape = joined(count, Shape(after, 1));
  if (count.isOpen())
    return reshape(IotaOp::create(*this, tensorType(count, getI32Type())), shape);
  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return constant<int32_t>(shape, getI32Type(), numbers);
}

SmallVector<AffineExpr> PrimBuilder::axes(int64_t count, int64_t first) {
  return llvm::map_to_vector(llvm::seq(first, first + count), [&](int64_t i) { return axis(i); });
}

Value PrimBuilder::reshape(Value source, ShapeRef shape) {
  if (auto inner = source.getDefiningOp<ReshapeOp>(); inner && shapeOf(source) != shape)
    source = inner.getSource();
  if (shapeOf(source) == shape)
    return source;
  // Under other formulas for the same extents, a view can keep any strides.
  if (llvm::equal(shapeOf(source), shape, areAgreed))
    return view(source, shape, axes(std::ssize(shape)));
  return ReshapeOp::create(*this, withShape(source, shape), source);
}

Value PrimBuilder::view(Value source, ShapeRef shape, ArrayRef<AffineExpr> indices,
                        TypedAttr fill) {
  Shape symbols;
  DenseMap<AffineExpr, AffineExpr> numbered;
  for (AffineExpr index : indices)
    index.walk([&](AffineExpr part) {
      if (auto symbol = dyn_cast<AffineSymbolExpr>(part);
          symbol && numbered.try_emplace(symbol, getAffineSymbolExpr(symbols.size())).second)
        symbols.push_back(extentOf(symbol));
    });
  auto own = llvm::map_to_vector(
      indices, [&](AffineExpr index) { return symbols.empty() ? index : index.replace(numbered); });
  AffineMap map = AffineMap::get(shape.size(), symbols.size(), own, getContext());
  if (map.isIdentity() && shapeOf(source) == shape)
    return source;
  return ViewOp::create(*this, withShape(source, shape), source, map, fill,
                        symbols.empty() ? nullptr
                                        : getDenseI64ArrayAttr(ShapeRef(symbols).stored()));
}

Value PrimBuilder::view(const Access &access) {
  AffineExpr offset = expressionOf(access.layout.offset.constant, getContext());
  for (auto [along, stride] : llvm::enumerate(access.layout.offset.strides))
    offset = offset + axis(static_cast<int64_t>(along)) * stride;
  return view(reshape(access.root, product(shapeOf(access.root))), access.layout.shape, offset);
}

Value PrimBuilder::broadcast(Value source, ShapeRef shape) {
  int64_t first = static_cast<int64_t>(shape.size()) - rankOf(source);
  SmallVector<AffineExpr> indices = axes(rankOf(source), first);
  for (auto [i, extent] : llvm::enumerate(shapeOf(source)))
    if (extent == 1 && shape[first + i] != 1)
      indices[i] = getAffineConstantExpr(0);
  return view(source, shape, indices);
}

Value PrimBuilder::transpose(Value source, ArrayRef<int64_t> order) {
  Shape shape;
  SmallVector<AffineExpr> indices(order.size());
  for (int64_t from : order) {
    indices[from] = axis(static_cast<int64_t>(shape.size()));
    shape.push_back(shapeOf(source)[from]);
  }
  return view(source, shape, indices);
}

Value PrimBuilder::slice(Value source, int64_t along, Extent begin, Extent extent, int64_t step) {
  Shape shape(shapeOf(source));
  SmallVector<AffineExpr> indices = axes(rankOf(source));
  shape[along] = extent;
  indices[along] = indices[along] * step + begin;
  return view(source, shape, indices);
}

Value PrimBuilder::pad(Value source, ShapeRef before, ShapeRef after, TypedAttr fill) {
  Shape shape(shapeOf(source));
  SmallVector<AffineExpr> indices = axes(rankOf(source));
  for (size_t i = 0; i < shape.size(); ++i) {
    shape[i] += before[i] + after[i];
    indices[i] = indices[i] - before[i];
  }
  return view(source, shape, indices, fill);
}

Value PrimBuilder::compact(Value source, int64_t count) {
  Layout layout = resolve(source).layout;
  for (int64_t along = 0; along < count; ++along)
    layout.shape[along] = layout.variesAlong(along) ? layout.shape[along] : Extent(1);
  return view(source, layout.shape, axes(layout.rank()));
}

Value PrimBuilder::sameViews(Value tensor, Value source, Value replacement) {
  if (tensor == source)
    return replacement;
  Value operand = sameViews(tensor.getDefiningOp()->getOperand(0), source, replacement);
  Operation *copy = clone(*tensor.getDefiningOp());
  copy->setOperand(0, operand);
  copy->getResult(0).setType(withShape(operand, shapeOf(tensor)));
  return copy->getResult(0);
}

Value PrimBuilder::concat(ValueRange parts, int64_t along) {
  if (parts.size() == 1)
    return parts.front();
  Shape shape(shapeOf(parts.front()));
  for (Value part : parts.drop_front())
    shape[along] += shapeOf(part)[along];
  auto alike = llvm::map_to_vector(parts, [&](Value part) {
    Shape own = shape;
    own[along] = shapeOf(part)[along];
    return reshape(part, own);
  });
  return ConcatOp::create(*this, withShape(parts.front(), shape), alike, along);
}

SmallVector<Value> PrimBuilder::broadcastAll(ValueRange operands, ShapeRef shape) {
  return llvm::map_to_vector(operands, [&](Value operand) { return broadcast(operand, shape); });
}

void PrimBuilder::addBody(Computation op, Type accumulator, MultiBody body) {
  InsertionGuard guard(*this);
  Block *block = createBlock(&op->getRegion(0));
  SmallVector<Expr> arguments;
  if (accumulator)
    arguments.emplace_back(*this, block->addArgument(accumulator, getLoc()));
  for (Value extra : op.extras())
    arguments.emplace_back(*this, block->addArgument(computeType(elementOf(extra)), getLoc()));
  YieldOp::create(*this, llvm::map_to_vector(body(arguments), std::mem_fn(&Expr::value)));
}

Value PrimBuilder::addEpilogue(Computation op, Type accumulator, Body body) {
  addBody(op, accumulator, [&](ArrayRef<Expr> arguments) {
    return SmallVector<Expr>{body ? body(arguments) : arguments.front()};
  });
  return op->getResult(0);
}

SmallVector<Value> PrimBuilder::mapMany(ValueRange operands, TypeRange elements, MultiBody body) {
  Shape shape;
  for (Value operand : operands)
    shape = broadcastShape(shape, shapeOf(operand), getLoc()).value();
  SmallVector<Type> types = llvm::map_to_vector(
      elements, [&](Type element) -> Type { return tensorType(shape, element); });
  auto op = MapOp::create(*this, types, broadcastAll(operands, shape));
  addBody(op, {}, body);
  return op.getResults();
}

Value PrimBuilder::map(ValueRange operands, Type element, Body body) {
  return mapMany(operands, element, [&](ArrayRef<Expr> x) { return SmallVector<Expr>{body(x)}; })
      .front();
}

Value PrimBuilder::copy(Value source, Type element) {
  return map(source, element, [](ArrayRef<Expr> x) { return x[0]; });
}

Value PrimBuilder::mapTransposed(Value source, int64_t innermost, Type element, Body body) {
  Shape order = llvm::to_vector<6>(llvm::seq(rankOf(source))), back = order;
  std::rotate(order.begin() + innermost, order.begin() + innermost + 1, order.end());
  std::rotate(back.begin() + innermost, back.end() - 1, back.end());
  return transpose(map(transpose(source, order), element, body), back);
}

Value PrimBuilder::reduce(kernel::Combiner combiner, Value source, int64_t depthRank, Type element,
                          ValueRange extras, Body body, Type accumulator) {
  ShapeRef shape = shapeOf(source).drop_back(depthRank);
  Type type = tensorType(shape, element);
  auto op = ReduceOp::create(*this, type, combiner, source, broadcastAll(extras, shape));
  return addEpilogue(op, accumulator ? accumulator : computeType(elementOf(source)), body);
}

Value PrimBuilder::contract(Product product, Type element, ValueRange extras, Body body) {
  Shape whole = broadcastShape(shapeOf(product.lhs), shapeOf(product.rhs), getLoc()).value();
  ShapeRef shape = ShapeRef(whole).drop_back(product.depthRank);
  Value init = product.init ? product.init : scalar(computeType(elementOf(product.lhs)), 0);
  SmallVector<Value> factors = broadcastAll({product.lhs, product.rhs}, whole);
  init = broadcast(init, shape);
  Type type = tensorType(shape, element);
  auto op = ContractOp::create(*this, type, factors[0], factors[1], init,
                               broadcastAll(extras, shape), product.lhsZero, product.rhsZero);
  return addEpilogue(op, elementOf(init), body);
}

Value PrimBuilder::blockContract(Value lhs, Value weights, Value scales, bool mayRound) {
  Type type = tensorType({shapeOf(lhs)[0], shapeOf(weights)[0]}, getF32Type());
  auto op = BlockContractOp::create(*this, type, lhs, weights, scales, ValueRange(), mayRound);
  return addEpilogue(op, getF32Type(), {});
}

Value PrimBuilder::gather(Value source, Value index) {
  Shape shape = broadcastShape(shapeOf(source).drop_back(), shapeOf(index), getLoc()).value();
  source = broadcast(source, joined(shape, shapeOf(source).back()));
  index = broadcast(index, shape);
  auto op =
      GatherOp::create(*this, TypeRange(withShape(source, shape)), source, index, ValueRange());
  return addEpilogue(op, computeType(elementOf(source)), {});
}

// A gather along an axis of one element, whose index is 1 after a violation.
Value PrimBuilder::require(Value tensor, Value tested, function_ref<Expr(Expr)> isValid) {
  if (product(shapeOf(tested)) == 0)
    return tensor;
  Value violations = map(tested, getI8Type(), [&](ArrayRef<Expr> x) {
    Expr holds = isValid(x[0]);
    return select(holds, Expr(*this, arith::ConstantIntOp::create(*this, 0, 32)), 1);
  });
  Value any = reduce(kernel::Combiner::Max, violations, rankOf(tested), getI32Type());
  Value same = gather(reshape(tensor, joined(shapeOf(tensor), 1)), any);
  same.getDefiningOp<GatherOp>().setChecksValues(true);
  return same;
}

SmallVector<Value> PrimBuilder::repeatWhile(Value condition, ValueRange carried,
                                            function_ref<SmallVector<Value>(ValueRange)> body) {
  SmallVector<Value> operands{condition};
  llvm::append_range(operands, carried);
  TypeRange types(operands);
  auto op = ScanOp::create(*this, types, operands, IntegerAttr(), operands.size());
  InsertionGuard guard(*this);
  Block *block =
      createBlock(&op.getRegion(), {}, types, SmallVector<Location>(types.size(), getLoc()));
  SmallVector<Value> yielded = body(block->getArguments().drop_front());
  for (auto [next, first] : llvm::zip_equal(yielded, operands))
    next = reshape(next, shapeOf(first));
  YieldOp::create(*this, yielded);
  return op.getResults().drop_front();
}

SmallVector<Value> PrimBuilder::scan(Extent steps, ValueRange carried, ValueRange sequences,
                                     function_ref<SmallVector<Value>(ValueRange)> body) {
  SmallVector<Value> operands(carried);
  if (steps == 1) {
    for (Value sequence : sequences)
      operands.push_back(reshape(sequence, shapeOf(sequence).drop_front()));
    SmallVector<Value> results = body(operands);
    for (Value &entry : llvm::drop_begin(results, carried.size()))
      entry = reshape(entry, joined(1, shapeOf(entry)));
    return results;
  }

  Region region;
  SmallVector<Type> types(carried.getTypes());
  {
    InsertionGuard guard(*this);
    Block *block = createBlock(&region);
    for (Value value : carried)
      block->addArgument(value.getType(), getLoc());
    for (Value sequence : sequences)
      block->addArgument(withShape(sequence, shapeOf(sequence).drop_front()), getLoc());
    SmallVector<Value> yielded = body(block->getArguments());
    for (auto [next, first] : llvm::zip(yielded, carried))
      next = reshape(next, shapeOf(first));
    for (Value entry : llvm::drop_begin(yielded, carried.size()))
      types.push_back(withShape(entry, joined(steps, shapeOf(entry))));
    YieldOp::create(*this, yielded);
  }
  for (Value sequence : sequences)
    operands.push_back(reshape(sequence, joined(steps, shapeOf(sequence).drop_front())));
  auto op =
      ScanOp::create(*this, types, operands, getI64IntegerAttr(steps.stored()), carried.size());
  op.getRegion().takeBody(region);
  return op.getResults();
}

} // namespace ingot::prim
