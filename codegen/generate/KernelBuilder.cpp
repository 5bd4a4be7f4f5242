#include "codegen/generate/KernelBuilder.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace ingot {

static SmallVector<Value> valuesOf(ArrayRef<Expr> exprs) {
  return llvm::map_to_vector(exprs, std::mem_fn(&Expr::value));
}

static Exprs wrapAll(KernelBuilder &builder, ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return builder.wrap(value); });
}

Expr KernelBuilder::constant(TypedAttr scalar, int64_t width) {
  if (width > 1)
    scalar = DenseElementsAttr::get(VectorType::get({width}, scalar.getType()),
                                    ArrayRef<Attribute>(scalar));
  return wrap(arith::ConstantOp::create(*this, scalar));
}

Expr KernelBuilder::splat(Expr scalar, int64_t width) {
  if (width == 1)
    return scalar;
  return wrap(
      kernel::SplatOp::create(*this, kernel::withLanes(scalar.type(), width), scalar.value()));
}

Expr KernelBuilder::lane(Expr vector, int64_t lane) {
  if (!isa<VectorType>(vector.type()))
    return vector;
  return wrap(kernel::LaneOp::create(*this, vector.value(), lane));
}

Value KernelBuilder::addParameter(Type type, StringRef name) {
  Region *body = getBlock()->getParent();
  while (!isa<FunctionOpInterface>(body->getParentOp()))
    body = body->getParentRegion();
  return body->addArgument(type, NameLoc::get(getStringAttr(name)));
}

Value KernelBuilder::valueOf(const Index &index) {
  if (index.isConstant() && index.constant().isOpen())
    return kernel::ExtentOp::create(*this, getIndexType(), index.constant());
  if (index.isConstant())
    return arith::ConstantIndexOp::create(*this, index.constant());
  // The constant comes last, so that neighbouring addresses share all the rest.
  Expr sum;
  for (const Index::Term &term : index.terms())
    sum = sum.value() ? sum + wrap(term.value) * term.scale : wrap(term.value) * term.scale;
  Extent number = index.constant().constantTerm();
  if (index.constant().isOpen())
    sum = sum + (index.constant() - number);
  return (sum + number).value();
}

std::pair<Index, Index> KernelBuilder::divide(const Index &index, Extent divisor) {
  // What is a whole multiple needs no division, if what is left is not negative.
  Extent whole = index.constant().isOpen() || divisor.isOpen()
                     ? exactQuotient(index.constant(), divisor).value_or(0)
                     : index.constant() / divisor;
  Index quotient = whole, remainder = index.constant() - whole * divisor;
  for (const Index::Term &term : index.terms()) {
    Index variable(term.value, term.range, term.divisor);
    if (std::optional<Extent> scale = exactQuotient(term.scale, divisor))
      quotient = quotient + variable * *scale;
    else
      remainder = remainder + variable * term.scale;
  }
  if (maybe(remainder.range().min < 0)) {
    quotient = 0;
    remainder = index;
  }
  ExtentRange range = remainder.range();
  if (ExtentRange{0, divisor - 1}.contains(range))
    return {quotient, remainder};
  Expr value = wrap(valueOf(remainder));
  Value by = valueOf(divisor);
  int64_t multiple = 1;
  while (isMultiple(divisor, multiple * 2) && remainder.isMultipleOf(multiple * 2))
    multiple *= 2;
  Extent least = divisor.isOpen() ? 0 : std::max<int64_t>(range.min.least(), 0) / divisor.stored();
  return {quotient +
              Index(value.apply<arith::DivUIOp>(by).value(), {least, floorDiv(range.max, divisor)}),
          Index(value.apply<arith::RemUIOp>(by).value(), {0, divisor - multiple}, multiple)};
}

Index KernelBuilder::lesser(const Index &index, Extent limit) {
  ExtentRange range = index.range();
  if (surely(range.max <= limit))
    return index;
  int64_t multiple = 1;
  while (multiple < 16 && isMultiple(limit, multiple * 2) && index.isMultipleOf(multiple * 2))
    multiple *= 2;
  return {
      min(wrap(valueOf(index)), limit).value(), {ingot::lesser(range.min, limit), limit}, multiple};
}

Point KernelBuilder::unflatten(Index position, ShapeRef shape) {
  Point point(shape.size());
  bool isInside = shape.isOpen() && surely(position.range().max < product(shape));
  for (size_t axis = shape.size(); axis-- > 1;)
    std::tie(position, point[axis]) = divide(position, shape[axis]);
  if (!shape.empty() && maybe(shape[0] > 1))
    point[0] = position;
  // A quotient by open extents has lost its bound.
  if (isInside && shape.size() > 1 && !point[0].isConstant())
    point[0] = {valueOf(position), {0, shape[0] - 1}};
  return point;
}

Condition KernelBuilder::inRange(const Index &index, Extent extent, Condition also) {
  ExtentRange range = index.range();
  if (also.isNever || surely(range.max < 0) || surely(range.min >= extent) || surely(extent <= 0))
    return {true, {}};
  auto require = [&](Expr test) {
    also.value = (also.value ? wrap(also.value) & test : test).value();
  };
  if (maybe(range.min < 0))
    require(wrap(valueOf(index)) >= 0);
  if (maybe(range.max >= extent))
    require(wrap(valueOf(index)) < extent);
  return also;
}

Condition KernelBuilder::holds(ArrayRef<prim::Guard> guards, ArrayRef<Index> point,
                               Condition also) {
  for (const prim::Guard &guard : guards)
    also = inRange(valueAt(guard.position, point), guard.extent, also);
  return also;
}

void KernelBuilder::when(Condition condition, function_ref<void()> then,
                         function_ref<void()> otherwise) {
  if (condition.isAlways())
    return then();
  if (condition.isNever)
    return otherwise ? otherwise() : void();
  auto branch = scf::IfOp::create(*this, condition.value, static_cast<bool>(otherwise));
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  then();
  if (otherwise) {
    setInsertionPointToStart(branch.elseBlock());
    otherwise();
  }
}

Exprs KernelBuilder::choose(Condition condition, function_ref<Exprs()> then,
                            function_ref<Exprs()> otherwise) {
  if (!condition.value)
    return condition.isNever ? otherwise() : then();
  auto fill = [this](function_ref<Exprs()> arm) {
    return [this, arm](OpBuilder &inner, Location) {
      InsertionGuard guard(*this);
      restoreInsertionPoint(inner.saveInsertionPoint());
      scf::YieldOp::create(*this, valuesOf(arm()));
    };
  };
  OpBuilder outer = *this;
  return wrapAll(*this,
                 scf::IfOp::create(outer, getLoc(), condition.value, fill(then), fill(otherwise))
                     .getResults());
}

void KernelBuilder::loop(const Index &begin, const Index &end, int64_t stride,
                         function_ref<void(Index)> body) {
  loop(begin, end, stride, {}, [&](Index index, Exprs none) {
    body(std::move(index));
    return none;
  });
}

Exprs KernelBuilder::loop(const Index &begin, const Index &end, int64_t stride, Exprs carried,
                          function_ref<Exprs(Index, Exprs)> body) {
  ExtentRange length = (end - begin).range();
  if (surely(length.max <= 0))
    return carried;
  if (surely(length.min > 0) && surely(length.max <= stride))
    return body(begin, std::move(carried));

  ExtentRange range{begin.range().min, end.range().max - 1};
  int64_t divisor = begin.isMultipleOf(stride) ? stride : 1;
  if (begin.isConstant()) {
    range.max -= floorMod(range.max - range.min, stride);
    divisor = std::gcd(begin.constant().divisor(), stride);
  }
  Value first = valueOf(begin), limit = valueOf(end);
  auto op = scf::ForOp::create(*this, first, limit, valueOf(stride), valuesOf(carried),
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  Exprs next =
      body(Index(op.getInductionVar(), range, divisor), wrapAll(*this, op.getRegionIterArgs()));
  scf::YieldOp::create(*this, valuesOf(next));
  return wrapAll(*this, op.getResults());
}

Exprs KernelBuilder::loopNest(ShapeRef shape, Exprs carried,
                              function_ref<Exprs(Point, Exprs)> body) {
  if (shape.empty())
    return body({}, std::move(carried));
  return loop(0, shape.front(), 1, std::move(carried), [&](const Index &index, Exprs outer) {
    return loopNest(shape.drop_front(), std::move(outer), [&](const Point &tail, Exprs inner) {
      return body(joined(Point{index}, tail), std::move(inner));
    });
  });
}

void KernelBuilder::limitedTiles(Extent begin, Extent end, int64_t size, TileBody body) {
  loop(begin, end, size,
       [&](const Index &start) { body(size == 1 ? start : start.limitedTo(end), size); });
}

void KernelBuilder::tiles(Extent begin, Extent end, int64_t size, TileBody body, int64_t tailSize) {
  Extent tail = floorMod(end - begin, size);
  loop(begin, end - tail, size, [&](Index start) { body(std::move(start), size); });
  if (tail.isOpen())
    limitedTiles(end - tail, end, tailSize ? tailSize : size, body);
  else if (tail)
    body(end - tail, tail);
}

void KernelBuilder::tile(const Index &number, Extent extent, int64_t size, TileBody body,
                         int64_t tailSize) {
  Extent whole = floorDiv(extent, size), tail = extent - whole * size;
  when(
      inRange(number, whole), [&] { body(number * size, size); },
      [&] {
        if (tail.isOpen())
          limitedTiles(whole * size, extent, tailSize ? tailSize : size, body);
        else if (tail)
          body(whole * size, tail);
      });
}

} // namespace ingot
