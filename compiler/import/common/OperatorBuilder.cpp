#include "compiler/import/common/OperatorBuilder.h"

#include "compiler/import/common/Extents.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot {

void OperatorBuilder::fail(const Twine &message) {
  // What goes wrong once an open extent has been taken for a number is not the cause.
  if (!std::exchange(hasFailed, true) && succeeded(ExtentScope::verify(builder.getLoc())))
    emitError(builder.getLoc(), message);
}

bool OperatorBuilder::require(bool holds, const Twine &need) {
  if (!holds)
    fail("needs " + need);
  return !hasFailed;
}

bool OperatorBuilder::lacks(Value input) { return !require(input != nullptr, "more inputs"); }

bool OperatorBuilder::requireTable(double count, int64_t &total) {
  constexpr int64_t trifling = 1 << 12, longest = 1 << 24, mostInAll = 1 << 26;
  if (!require(count >= 0 && count <= longest,
               "a size that takes a table of at most " + Twine(longest) + " entries"))
    return false;
  total += count > trifling ? static_cast<int64_t>(count) : 0;
  return require(total <= mostInAll,
                 "the model's tables to have at most " + Twine(mostInAll) + " entries in all");
}

int64_t OperatorBuilder::axis(int64_t index, int64_t rank) {
  if (index >= -rank && index < rank)
    return index < 0 ? index + rank : index;
  fail("names axis " + Twine(index) + " of a tensor of rank " + Twine(rank));
  return 0;
}

SmallVector<int64_t> OperatorBuilder::evaluate(Value &tensor, StringRef role) {
  constexpr int64_t longest = 1 << 20;
  if (!require(tensor && (storageOf(tensor).isInteger(32) || storageOf(tensor).isInteger(64)) &&
                   surely(product(shapeOf(tensor)) <= longest),
               "a short tensor of int32 or int64 for its " + role))
    return {};
  ElementsAttr elements = evaluateOperators(tensor);
  if (!require(elements != nullptr, "to know its " + role + " at compile time"))
    return {};
  if (!tensor.getDefiningOp<ConstantOp>())
    tensor = ConstantOp::create(builder, tensor.getType(), elements);
  ElementBytes bytes(elements);
  bool wide = storageOf(tensor).isInteger(64);
  SmallVector<int64_t> numbers;
  for (int64_t k : llvm::seq(elements.getNumElements()))
    numbers.push_back(wide ? bytes.at<int64_t>(k) : bytes.at<int32_t>(k));
  auto isSmall = [](int64_t number) { return llvm::isInt<32>(number); };
  if (!require(llvm::all_of(numbers, isSmall), "its " + role + " to fit 32 bits"))
    numbers.clear();
  return numbers;
}

SmallVector<Type> OperatorBuilder::unshaped(ArrayRef<Type> elements) {
  return llvm::map_to_vector(elements, [](Type e) -> Type { return RankedTensorType::get({}, e); });
}

static LogicalResult inferAndVerify(Operation *op) {
  FailureOr<Shapes> shapes = cast<Operator>(op).inferShapes();
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
    result.setType(tensorType(shape, elementOf(result)));
  // `verify` would check a region's dominance too, in time that grows with the block around it.
  OperationName name = op->getName();
  return success(succeeded(name.verifyInvariants(op)) &&
                 succeeded(name.verifyRegionInvariants(op)));
}

Values OperatorBuilder::finish(Operation *op, LogicalResult invariants) {
  Values results(op->getNumResults());
  hasFailed = mlir::failed(ExtentScope::verify(op->getLoc())) || mlir::failed(invariants) ||
              mlir::failed(inferAndVerify(op));
  if (hasFailed)
    return results;
  if (std::optional<Shape> values = foldExtents(op)) {
    Value result = extents(*values, tensorTypeOf(op->getResult(0)));
    op->erase();
    return {result};
  }
  SmallVector<OpFoldResult> folded;
  if (mlir::failed(op->fold(folded)) || folded.empty())
    return op->getResults();
  op->erase();
  return llvm::map_to_vector(folded, [](OpFoldResult result) { return llvm::cast<Value>(result); });
}

Value OperatorBuilder::extents(ShapeRef values, RankedTensorType type) {
  if (values.isOpen())
    return ExtentsOp::create(builder, type, values.stored());
  Type storage = storageType(type.getElementType());
  auto numbers = llvm::map_to_vector(values.stored(), [&](int64_t number) -> Attribute {
    return IntegerAttr::get(storage, number);
  });
  return ConstantOp::create(builder, type, DenseElementsAttr::get(type.clone(storage), numbers));
}

Value OperatorBuilder::constant(ShapeRef integers, Type element) {
  if (hasFailed || !require(element.isInteger(32) || element.isInteger(64), "int32 or int64"))
    return {};
  return extents(integers, tensorType(std::ssize(integers), element));
}

std::optional<Extent> OperatorBuilder::knownExtent(Value tensor, int64_t index) {
  if (lacks(tensor))
    return 0;
  auto origin = originOf(tensor, index);
  if (std::optional<Shape> values = extentsIn(origin.first))
    return (*values)[origin.second];
  for (Block *block = builder.getBlock(); block;
       block = block->getParentOp() ? block->getParentOp()->getBlock() : nullptr)
    for (MeasureOp measure : block->getOps<MeasureOp>())
      if (originOf(measure.getValues(), 0) == origin)
        return measure.getDimensions().front();
  return std::nullopt;
}

Extent OperatorBuilder::extentOf(Value tensor, int64_t index, Extent limit, int64_t least) {
  if (std::optional<Extent> known = knownExtent(tensor, index))
    return *known;
  // "Range #12 'name'" finds the dimension Range_12.
  auto place = builder.getLoc()->findInstanceOf<NameLoc>();
  auto [kind, number] = (place ? place.getName().strref() : "size").split(" #");
  Dimension dimension{(kind + "_" + number.take_while(llvm::isDigit)).str(), least};
  dimension.limit = limit;
  dimension.typical = std::min(dimension.typical, limit.typical());
  Extent open = openDimension(dimension);
  Value one = slice(reshape(tensor, product(shapeOf(tensor))), 0, index, 1);
  createMany<MeasureOp>({}, cast(one, builder.getI64Type()), open);
  return hasFailed ? Extent(0) : open;
}

Shape OperatorBuilder::extentsOf(Value tensor, StringRef role, int64_t least) {
  constexpr int64_t longest = 64;
  Shape all;
  if (lacks(tensor) ||
      !require(isPlainInteger(tensor) && surely(product(shapeOf(tensor)) <= longest),
               "a short tensor of integers for its " + role))
    return all;
  for (int64_t index : llvm::seq<int64_t>(product(shapeOf(tensor))))
    all.push_back(extentOf(tensor, index, INT32_MAX, least));
  return hasFailed ? Shape() : all;
}

Shape OperatorBuilder::resolveShape(Value asked, Extent size, std::optional<Shape> copied) {
  Shape shape;
  if (!require(isPlainInteger(asked) && rankOf(asked) == 1 && surely(shapeOf(asked)[0] <= 64),
               "a short list as its shape"))
    return shape;
  Value resolved;
  auto is = [&](Value list, int number) {
    return compare(Comparison::Equal, list, like(list, number));
  };
  for (int64_t i : llvm::seq<int64_t>(shapeOf(asked)[0])) {
    std::optional<Extent> known = knownExtent(asked, i);
    if (!known && !resolved) {
      Value all = asked;
      if (copied) {
        copied->resize(shapeOf(asked)[0]);
        all = select(is(asked, 0), constant(*copied, elementOf(asked)), asked);
      }
      Value one = like(all, 1),
            others = reduce(Reduction::Product, select(is(all, -1), one, all), 0);
      resolved =
          select(is(all, -1), div(constant(size, elementOf(asked)), maximum(others, one)), all);
    }
    shape.push_back(
        known ? *known
              : extentOf(resolved, i, size != 0 && isBounded(size) ? size.greatest() : INT32_MAX));
  }
  return shape;
}

Value OperatorBuilder::zeros(ShapeRef shape, Type element) {
  if (hasFailed)
    return {};
  auto one = tensorType(Shape(shape.size(), 1), storageType(element));
  return move<TileOp>(
      create<ConstantOp>(element, llvm::cast<ElementsAttr>(builder.getZeroAttr(one))), shape);
}

Value OperatorBuilder::slice(Value input, int64_t axis, Extent begin, Extent size, int64_t step) {
  if (lacks(input))
    return {};
  Shape begins(rankOf(input), 0), sizes(shapeOf(input)), steps(rankOf(input), 1);
  begins[axis] = begin;
  sizes[axis] = size;
  steps[axis] = step;
  return move<SliceOp>(input, begins, sizes, steps);
}

Value OperatorBuilder::reverse(Value input, ArrayRef<int64_t> axes) {
  for (int64_t named : axes) {
    int64_t along = lacks(input) ? 0 : axis(named, rankOf(input));
    if (Extent extent = hasFailed ? Extent(0) : shapeOf(input)[along])
      input = slice(input, along, extent - 1, extent, -1);
  }
  return input;
}

Value OperatorBuilder::reinterpret(Value input, Type element) {
  if (lacks(input) || elementOf(input) == element)
    return input;
  return create<ReinterpretOp>(element, input);
}

Value OperatorBuilder::scalar(double value, Type element) {
  if (hasFailed)
    return {};
  Type storage = storageType(element);
  Attribute number;
  if (isa<FloatType>(storage)) {
    number = FloatAttr::get(storage, value);
  } else {
    IntRange range = element.isInteger(1) ? IntRange{0, 1} : rangeOf(storage);
    if (!require(std::abs(value) < 0x1p63, "a value that an integer can hold"))
      return {};
    number =
        IntegerAttr::get(storage, std::clamp(static_cast<int64_t>(value), range.min, range.max));
  }
  return ConstantOp::create(builder, RankedTensorType::get({}, element),
                            DenseElementsAttr::get(RankedTensorType::get({}, storage), number));
}

Value OperatorBuilder::unary(UnaryKind kind, Value input, float alpha) {
  return lacks(input) ? Value() : create<UnaryOp>(elementOf(input), kind, input, APFloat(alpha));
}

Value OperatorBuilder::binary(BinaryKind kind, Value lhs, Value rhs) {
  return lacks(lhs) ? Value() : create<BinaryOp>(elementOf(lhs), kind, lhs, rhs);
}

Value OperatorBuilder::transpose(Value input, ArrayRef<int64_t> order) {
  Value result = move<TransposeOp>(input, order);
  auto inner = hasFailed ? TransposeOp() : input.getDefiningOp<TransposeOp>();
  if (!inner)
    return result;
  auto merged = llvm::map_to_vector(order, [&](int64_t axis) { return inner.getOrder()[axis]; });
  return move<TransposeOp>(inner.getInput(), merged);
}

Value OperatorBuilder::moveAxis(Value input, int64_t from, int64_t to) {
  if (lacks(input))
    return {};
  int64_t rank = rankOf(input);
  from = axis(from, rank);
  to = axis(to, rank);
  if (hasFailed)
    return {};
  auto order = llvm::to_vector(llvm::seq(rank));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return transpose(input, order);
}

Value OperatorBuilder::broadcast(Value input, ShapeRef shape) {
  if (lacks(input) || shapeOf(input) == shape)
    return input;
  Shape extents(shapeOf(input)), multiples;
  bool fits = extents.size() <= shape.size();
  if (fits)
    extents.insert(extents.begin(), shape.size() - extents.size(), 1);
  for (auto [from, to] : llvm::zip(extents, shape)) {
    fits = fits && (from == 1 || agree(from, to));
    multiples.push_back(from == 1 ? to : Extent(1));
  }
  require(fits, describe(shapeOf(input)) + " to broadcast to " + describe(shape));
  return move<TileOp>(reshape(input, extents), multiples);
}

Value OperatorBuilder::concat(ArrayRef<Value> parts, int64_t axis) {
  if (!require(!parts.empty(), "something to join") || lacks(parts.front()))
    return {};
  return create<ConcatOp>(elementOf(parts.front()), parts, axis);
}

Value OperatorBuilder::take(Value input, int64_t axis, Value indices, int64_t batchRank) {
  if (lacks(indices))
    return {};
  return move<GatherOp>(input, reshape(indices, joined(shapeOf(indices), 1)), axis, batchRank);
}

Value OperatorBuilder::iota(Extent count, Type element, Extent first, int64_t stride) {
  if (count.isOpen() || first.isOpen()) {
    Value numbers = cast(create<IotaOp>(builder.getI32Type(), count), element);
    numbers = stride == 1 ? numbers : mul(numbers, constant(stride, element));
    return first == 0 ? numbers : add(numbers, constant(first, element));
  }
  constexpr int64_t longest = 1 << 24;
  if (!require(count >= 0 && count <= longest, "to number at most " + Twine(longest) + " places"))
    return {};
  auto build = [&]<typename T>(T) {
    auto at = [&](int64_t i) { return static_cast<T>(first.stored() + i * stride); };
    return constant<T>(count, element, llvm::map_to_vector(llvm::seq<int64_t>(count), at));
  };
  return element.isInteger(64) ? build(int64_t{}) : build(int32_t{});
}

Values OperatorBuilder::scan(Extent steps, ArrayRef<Value> carried, ArrayRef<Value> sequences,
                             function_ref<Values(ValueRange)> body) {
  Values operands(carried);
  llvm::append_range(operands, sequences);
  if (llvm::any_of(operands, [&](Value operand) { return lacks(operand); }) || hasFailed)
    return {};
  Region region;
  SmallVector<Type> types;
  {
    OpBuilder::InsertionGuard guard(builder);
    Block *block = builder.createBlock(&region);
    for (auto [i, operand] : llvm::enumerate(operands)) {
      ShapeRef entry = shapeOf(operand).drop_front(i < carried.size() ? 0 : 1);
      block->addArgument(withShape(operand, entry), builder.getLoc());
    }
    Values yielded = body(block->getArguments());
    if (hasFailed)
      return {};
    YieldOp::create(builder, yielded);
    for (auto [i, value] : llvm::enumerate(yielded))
      types.push_back(withShape(value, i < carried.size() ? Shape(shapeOf(value))
                                                          : joined(steps, shapeOf(value))));
  }
  auto op = ScanOp::create(builder, types, operands, steps, carried.size());
  op.getRegion().takeBody(region);
  Values results = finish(op, op.verifyInvariantsImpl());
  return hasFailed ? Values() : results;
}

Value OperatorBuilder::compare(Comparison kind, Value lhs, Value rhs) {
  return create<CompareOp>(builder.getI1Type(), kind, lhs, rhs);
}

Value OperatorBuilder::select(Value condition, Value chosen, Value other) {
  return lacks(chosen) ? Value() : create<SelectOp>(elementOf(chosen), condition, chosen, other);
}

Value OperatorBuilder::reduce(Reduction kind, Value input, ArrayRef<int64_t> axes) {
  return lacks(input) ? Value() : create<ReduceOp>(elementOf(input), kind, input, axes);
}

Value OperatorBuilder::cast(Value input, Type element) {
  return lacks(input) || elementOf(input) == element ? input : create<CastOp>(element, input);
}

} // namespace ingot
