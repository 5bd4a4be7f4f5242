#include "dialect/prim/PrimOps.h"

#include "dialect/prim/Access.h"

namespace ingot::prim {

static ParseResult parseInlineMap(OpAsmParser &parser, AffineMapAttr &map) {
  return parser.parseAttribute(map);
}

/// After an operand, an alias such as `#map` would be read as its result number.
static void printInlineMap(OpAsmPrinter &printer, Operation *, AffineMapAttr map) {
  printer << "affine_map<" << map.getValue() << ">";
}

} // namespace ingot::prim

#include "dialect/prim/PrimDialect.cpp.inc"
#include "dialect/prim/PrimInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/prim/PrimOps.cpp.inc"

namespace ingot::prim {

void PrimDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialect/prim/PrimOps.cpp.inc"
      >();
}

bool isBodyOp(Operation *op) {
  using namespace arith;
  return isa<arith::ConstantOp, AddIOp, SubIOp, MulIOp, DivSIOp, RemSIOp, AndIOp, OrIOp, XOrIOp,
             ShLIOp, ShRSIOp, ShRUIOp, MinSIOp, MaxSIOp, CmpIOp, AddFOp, SubFOp, MulFOp, DivFOp,
             NegFOp, CmpFOp, SelectOp, SIToFPOp, FPToSIOp, ExtSIOp, TruncIOp, BitcastOp>(op) ||
         isa<math::AbsFOp, math::AbsIOp, math::SqrtOp, math::FloorOp, math::RoundEvenOp,
             math::RoundOp, math::CountLeadingZerosOp, math::ExpOp, math::TanhOp, math::FmaOp>(
             op) ||
         isa<kernel::MaxOp, kernel::MinOp, kernel::MulAddOp, kernel::Q31MulOp, kernel::ExtentOp,
             LookupOp>(op);
}

static SmallVector<Type> computeTypes(ValueRange tensors) {
  return llvm::map_to_vector(tensors, [](Value tensor) { return computeType(elementOf(tensor)); });
}

static bool isSupportedPredicate(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return compare.getPredicate() <= arith::CmpIPredicate::sge;
  auto compare = dyn_cast<arith::CmpFOp>(op);
  using enum arith::CmpFPredicate;
  return !compare || llvm::is_contained({OEQ, OGT, OGE, OLT, OLE, UNE}, compare.getPredicate());
}

/// The body takes `leading` arguments before those of the extras.
static LogicalResult verifyBody(Operation *op, size_t leading, ValueRange extras) {
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() != extras.size() + leading ||
      !llvm::equal(llvm::drop_begin(body.getArgumentTypes(), leading), computeTypes(extras)))
    return op->emitOpError("needs a body argument of each extra operand's compute type");
  auto yield = body.empty() ? nullptr : dyn_cast<YieldOp>(body.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), computeTypes(op->getResults())))
    return op->emitOpError("needs a body that yields each result's compute type");
  for (Operation &inner : body.without_terminator()) {
    if (!isBodyOp(&inner) || !isSupportedPredicate(&inner))
      return inner.emitOpError("cannot stand in a primitive's body");
    Type type = inner.getResult(0).getType();
    if (!type.isInteger(1) && (!isStorageType(type) || type != computeType(type)))
      return inner.emitOpError("must give f32, i32, i64 or i1 in a primitive's body");
  }
  return success();
}

LogicalResult verifyComputation(Operation *operation) {
  auto op = cast<Computation>(operation);
  if (op->getNumResults() == 0)
    return op.emitOpError("needs a result");
  auto fits = [&](Value tensor) { return shapeOf(tensor) == op.shape(); };
  if (!llvm::all_of(op->getResults(), fits) || !llvm::all_of(op.extras(), fits))
    return op.emitOpError("needs one shape for all results and extra operands");
  return verifyBody(op, op.getNumSources() ? 1 : 0, op.extras());
}

static LogicalResult verifySource(Computation op, Value source) {
  if (shapeOf(source).take_front(op.shape().size()) != op.shape())
    return op.emitOpError("needs a source whose shape starts with the results'");
  Type accumulator = op.body().getArgument(0).getType();
  Type loaded = computeType(elementOf(source));
  if (accumulator != loaded && !(accumulator.isInteger(64) && loaded.isInteger(32)))
    return op.emitOpError("cannot accumulate ") << elementOf(source) << " in " << accumulator;
  return success();
}

static LogicalResult verifyInit(Computation op, Value init) {
  if (shapeOf(init) != op.shape() || elementOf(init) != op.body().getArgument(0).getType())
    return op.emitOpError("needs an init of the results' shape and the accumulator's type");
  return success();
}

LogicalResult ReduceOp::verify() { return verifySource(*this, getSource()); }

LogicalResult ContractOp::verify() {
  if (shapeOf(getLhs()) != shapeOf(getRhs()))
    return emitOpError("needs operands of one shape");
  if (elementOf(getInit()).isF32() && (getLhsZero() || getRhsZero()))
    return emitOpError("takes zero points only with integers");
  return success(succeeded(verifySource(*this, getLhs())) &&
                 succeeded(verifySource(*this, getRhs())) &&
                 succeeded(verifyInit(*this, getInit())));
}

LogicalResult PackedContractOp::verify() {
  if (failed(verifySource(*this, getLhs())) || failed(verifyInit(*this, getInit())))
    return failure();
  ShapeRef shape = shapeOf(getInit());
  ShapeRef depth = shapeOf(getLhs()).drop_front(shape.size());
  if (shape.empty() || depth.empty() || rankOf(getRhs()) != rankOf(getInit()) + 2 ||
      !llvm::is_contained({1U, 2U, 4U}, getGroup()) || shapeOf(getRhs()).back() == 0)
    return emitOpError("needs columns, a depth, panels and a group of 1, 2 or 4");
  int64_t width = shapeOf(getRhs()).back();
  Extent groups = product(depth.drop_back()) * ceilDiv(depth.back(), getGroup());
  if (width % getLanes() != 0 || getNarrowGroups() > 2 || getSpareGroups() > INT32_MAX ||
      (getGroup() != 4 && (getNarrowGroups() || getSpareGroups())))
    return emitOpError("needs panels of whole vectors, and bytes for narrow or spare groups");
  groups += rowsForSpareGroups(getSpareGroups(), getLanes());
  Shape expected = joined(shape.drop_back(), {ceilDiv(shape.back(), width), groups, width});
  if (shapeOf(getRhs()) != expected)
    return emitOpError("needs a right operand of shape ")
           << llvm::join(llvm::map_range(expected, std::mem_fn(&Extent::text)), ", ");
  return success();
}

/// Checks the left operand of a product in blocks, against `count` scales along its depth.
static LogicalResult verifyBlocks(Computation op, Extent count) {
  ShapeRef lhs = shapeOf(op->getOperand(0));
  if (op.shape().size() != 2 || lhs.size() != 2 || lhs[0] != op.shape()[0] ||
      Shape{op.shape()[1], lhs[1], count}.isOpen() || count == 0 || lhs[1] == 0 ||
      lhs[1] % (16 * count) != 0 || !op.body().getArgument(0).getType().isF32() ||
      !isa<FloatType>(elementOf(op->getOperand(2))))
    return op.emitOpError("needs matrices, with float scales for blocks of a multiple of 16");
  return success();
}

LogicalResult BlockContractOp::verify() {
  if (failed(verifyBlocks(*this, rankOf(getScales()) == 2 ? shapeOf(getScales())[1] : Extent(0))))
    return failure();
  ShapeRef weights = shapeOf(getWeights());
  Extent columns = shapeOf(getResult(0))[1];
  Shape counts = elementOf(getWeights()).isSignlessInteger(32)  ? Shape{4, 8, 16}
                 : elementOf(getWeights()).isSignlessInteger(8) ? Shape{1}
                                                                : Shape();
  auto fits = [&](Extent each) { return weights == Shape{columns, shapeOf(getLhs())[1] / each}; };
  if (!isa<FloatType>(elementOf(getLhs())) || shapeOf(getScales())[0] != columns ||
      llvm::none_of(counts, fits))
    return emitOpError("needs floats, and a row of weights and of scales for each column");
  return success();
}

LogicalResult PackedBlockContractOp::verify() {
  ShapeRef scales = shapeOf(getScales());
  if (failed(verifyBlocks(*this, scales.size() == 3 ? scales[1] : Extent(0))))
    return failure();
  ShapeRef lhs = shapeOf(getLhs());
  Shape blocks{lhs[0], scales[1]};
  if (!llvm::is_contained({2U, 4U, 8U}, getBits()) || !elementOf(getWeights()).isInteger(32) ||
      scales[2] == 0 || scales[0] != ceilDiv(shapeOf(getResult(0))[1], scales[2]) ||
      shapeOf(getWeights()) != Shape{scales[0], lhs[1] * getBits() / 32, scales[2]} ||
      shapeOf(getUnits()) != blocks || shapeOf(getStarts()) != blocks)
    return emitOpError(
        "needs panels of words and of scales, and a unit and a start for each block");
  return success();
}

LogicalResult AttentionOp::verifyRegions() {
  ShapeRef result = shapeOf(getResult()), keys = shapeOf(getKeys());
  auto holdsFloats = [](Value tensor) { return isa<FloatType>(elementOf(tensor)); };
  if (result.size() < 2 || keys.size() != result.size() || keys.back().isOpen() ||
      result.back().isOpen() || !holdsFloats(getResult()) ||
      !llvm::all_of(getOperands().take_front(3), holdsFloats))
    return emitOpError("needs floats of one rank, and fixed widths");
  Shape scores = joined(result.drop_back(), keys.end()[-2]);
  if (shapeOf(getQueries()) != joined(result.drop_back(), keys.back()) ||
      keys.drop_back(2) != result.drop_back(2) ||
      shapeOf(getValues()) != joined(keys.drop_back(), result.back()) ||
      llvm::any_of(getOperandList(), [&](Value extra) { return shapeOf(extra) != scores; }))
    return emitOpError("needs a value for each key, and extra operands of the scores' shape");
  return verifyBody(*this, 1, getOperandList());
}

LogicalResult GatherOp::verify() {
  if (rankOf(getSource()) != rankOf(getIndex()) + 1 || shapeOf(getIndex()) != shapeOf(getResult(0)))
    return emitOpError("needs an index of the results' shape, and a source with one more axis");
  return verifySource(*this, getSource());
}

LogicalResult ScatterOp::verify() {
  if (rankOf(getBase()) != 2 || rankOf(getIndex()) != 1 ||
      shapeOf(getUpdates()) != Shape{shapeOf(getIndex()).front(), shapeOf(getBase()).back()})
    return emitOpError("needs a matrix, and a row of updates for each index");
  return success();
}

LogicalResult SortOp::verify() {
  ShapeRef all = shapeOf(getKeys()), kept = shapeOf(getSorted());
  if (!isa<IntegerType>(elementOf(getKeys())) || all.empty() || kept.empty() ||
      kept.drop_back() != all.drop_back() || surely(kept.back() > all.back()))
    return emitOpError("needs integer keys, and results that are at most as long");
  return success();
}

LogicalResult ConstantOp::verify() { return verifyElements(*this, getValue()); }

LogicalResult ReshapeOp::verify() {
  if (!agree(product(shapeOf(getSource())), product(shapeOf(getResult())), getLoc()))
    return emitOpError("must keep the number of elements");
  return success();
}

LogicalResult IotaOp::verify() {
  return rankOf(getResult()) == 1 ? success() : emitOpError("needs a result of rank 1");
}

LogicalResult MeasureOp::verify() {
  if (shapeOf(getValues()) != Shape{std::ssize(getDimensions())} ||
      !llvm::all_of(getDimensions(), asDimension))
    return emitOpError("needs a dimension for each element of a vector");
  return success();
}

SmallVector<AffineExpr> ViewOp::indices() {
  auto symbols = llvm::map_to_vector(getSymbols().value_or(ShapeRef()), [&](Extent extent) {
    return expressionOf(extent, getContext());
  });
  return llvm::map_to_vector(getMap().getResults(), [&](AffineExpr index) {
    return symbols.empty() ? index : index.replaceSymbols(symbols);
  });
}

LogicalResult ViewOp::verify() {
  AffineMap map = getMap();
  if (map.getNumDims() != rankOf(getResult()) || map.getNumResults() != rankOf(getSource()) ||
      map.getNumSymbols() != getSymbols().value_or(ShapeRef()).size())
    return emitOpError("needs a map from the result's axes to the source's");
  if (getFill() && getFill()->getType() != computeType(elementOf(getSource())))
    return emitOpError("needs a fill of type ") << computeType(elementOf(getSource()));
  for (auto [axis, expr] : llvm::enumerate(indices())) {
    std::optional<Linear> index = Linear::from(expr, map.getNumDims());
    if (!index)
      return emitOpError("needs a linear map");
    // With open extents, the operator that made it has assumed what it needs.
    ExtentRange reach = index->range(shapeOf(getResult()));
    if (!getFill() && surely(product(shapeOf(getResult())) > 0) &&
        (surely(reach.min < 0) || surely(reach.max >= shapeOf(getSource())[axis])))
      return emitOpError("needs a fill, since it reads outside axis ") << axis;
  }
  return success();
}

LogicalResult ConcatOp::verify() {
  Shape shape(shapeOf(getResult()));
  if (getAxis() >= shape.size())
    return emitOpError("needs an axis that its result has");
  Extent total = 0;
  for (Value part : getParts()) {
    if (shapeOf(part).size() == shape.size())
      total += shape[getAxis()] = shapeOf(part)[getAxis()];
    if (shapeOf(part) != shape)
      return emitOpError("needs parts that differ only along its axis");
  }
  if (total != shapeOf(getResult())[getAxis()])
    return emitOpError("needs parts that fill its result");
  return success();
}

LogicalResult ScanOp::verifyRegions() {
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  size_t carried = getCarried();
  if (!yield || carried > getNumOperands() || carried > getNumResults() ||
      !llvm::equal(getOperands().take_front(carried).getTypes(),
                   getResults().take_front(carried).getTypes()))
    return emitOpError("needs an operand and a result of one type for each carried value");
  auto flag = RankedTensorType::get({}, IntegerType::get(getContext(), 8, IntegerType::Unsigned));
  if (!getSteps() && (carried == 0 || getOperand(0).getType() != flag ||
                      getNumOperands() != carried || getNumResults() != carried))
    return emitOpError("without steps, needs a first carried value of ")
           << flag << " and no sequences";
  auto matches = [&](TypeRange outer, TypeRange inner) {
    return outer.size() == inner.size() && llvm::all_of(llvm::seq(outer.size()), [&](size_t i) {
             auto entry = dyn_cast<RankedTensorType>(inner[i]);
             Extent steps = getSteps().value_or(0);
             return entry && outer[i] == (i < carried ? entry
                                                      : tensorType(joined(steps, shapeOf(entry)),
                                                                   entry.getElementType()));
           });
  };
  if (!matches(getOperandTypes(), getBody()->getArgumentTypes()))
    return emitOpError("needs a body that takes the carried values and an entry of each sequence");
  if (!matches(getResultTypes(), yield.getOperandTypes()))
    return emitOpError("needs a body that yields the carried values and an entry of each sequence");
  return success();
}

LogicalResult LookupOp::verify() {
  if (getTable().getElementType() != getType() || getTable().empty())
    return emitOpError("needs a table of ") << getType();
  return verifyElements(*this, getTable());
}

} // namespace ingot::prim
