#include "compiler/import/common/Extents.h"

#include "compiler/evaluate/Scalars.h"
#include "compiler/passes/decompose/Decompose.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
namespace {

bool isShortTensor(Value tensor) {
  constexpr int64_t longest = 64;
  return !shapeOf(tensor).isOpen() && product(shapeOf(tensor)) <= longest;
}

bool holdsExtents(Value tensor) {
  Type type = elementOf(tensor);
  return isShortTensor(tensor) && (type.isInteger(1) || type.isInteger(32) || type.isInteger(64));
}

Shape numbersIn(ElementsAttr elements) {
  Shape numbers;
  ElementBytes bytes(elements);
  withStorageType(elements.getElementType(), [&](auto tag) {
    for (int64_t i : llvm::seq(elements.getNumElements()))
      numbers.push_back(widen(bytes.at<decltype(tag)>(i)));
  });
  return numbers;
}

/// Which of an operand's elements is broadcast to a place of the result.
int64_t placeIn(ShapeRef operand, ShapeRef result, int64_t place) {
  int64_t index = 0, stride = 1;
  for (auto [own, whole] : llvm::zip(llvm::reverse(operand), llvm::reverse(result))) {
    index += place % whole % own * stride;
    stride *= own;
    place /= whole;
  }
  return index;
}

/// An op that only moves elements is evaluated on the bits that stand for them.
std::optional<Shape> foldMovement(Operation *op) {
  Block scratch;
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(&scratch);
  SmallVector<Value> operands(op->getOperands());
  for (auto [i, operand] : llvm::enumerate(operands)) {
    if (i == 1 && isa<GatherOp, ScatterOp>(op))
      continue;
    std::optional<Shape> values = extentsIn(operand);
    if (!values)
      return std::nullopt;
    RankedTensorType type = withElement(operand, builder.getI64Type());
    operand = ConstantOp::create(builder, op->getLoc(), type,
                                 DenseElementsAttr::get(type, ShapeRef(*values).stored()));
  }
  Operation *copy = builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(withElement(op->getResult(0), builder.getI64Type()));
  ElementsAttr moved = evaluateOperators(copy->getResult(0));
  return moved ? std::optional(numbersIn(moved)) : std::nullopt;
}

Extent isEqual(Extent a, Extent b) { return indicator(a >= b) * indicator(a <= b); }

Extent compareExtents(Comparison kind, Extent a, Extent b) {
  switch (kind) {
  case Comparison::Equal:
    return isEqual(a, b);
  case Comparison::NotEqual:
    return 1 - isEqual(a, b);
  case Comparison::Less:
    return indicator(a < b);
  case Comparison::LessEqual:
    return indicator(a <= b);
  case Comparison::Greater:
    return indicator(a > b);
  case Comparison::GreaterEqual:
    return indicator(a >= b);
  }
  llvm_unreachable("unknown comparison");
}

std::optional<Extent> combineExtents(BinaryOp op, Extent a, Extent b) {
  using enum BinaryKind;
  if (op.getKind() == And || op.getKind() == Or)
    return op.getKind() == And ? a * b : a + b - a * b;
  if (!llvm::is_contained({Div, FloorDiv, FloorMod, TruncMod}, op.getKind()) || b == 0 ||
      (b.isOpen() && !assume(b > 0, op.getLoc(), "a divisor of " + b.text() + " to be positive")))
    return std::nullopt;
  Extent quotient = op.getKind() == Div || op.getKind() == TruncMod ? a / b : floorDiv(a, b);
  return op.getKind() == Div || op.getKind() == FloorDiv ? quotient : a - quotient * b;
}

std::optional<Extent> foldElement(Operation *op, ShapeRef x) {
  using Result = std::optional<Extent>;
  // Ends of slices, which are often the greatest integer, are only chosen between.
  auto isSmall = [](Extent extent) { return extent.isOpen() || llvm::isInt<33>(extent.stored()); };
  if (isa<SelectOp>(op) && !x[0].isOpen())
    return x[0] ? x[1] : x[2];
  if (isa<MaximumOp, MinimumOp>(op))
    return isa<MaximumOp>(op) ? greater(x[0], x[1]) : lesser(x[0], x[1]);
  if (auto activation = op->getAttrOfType<ActivationAttr>("activation");
      !llvm::all_of(x, isSmall) || (activation && activation.getValue() != Activation::None))
    return std::nullopt;
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](AddOp) { return x[0] + x[1]; })
      .Case([&](SubOp) { return x[0] - x[1]; })
      .Case([&](MulOp) { return x[0] * x[1]; })
      .Case([&](SelectOp) { return x[2] + x[0] * (x[1] - x[2]); })
      .Case([&](BinaryOp binary) { return combineExtents(binary, x[0], x[1]); })
      .Case([&](CompareOp compare) { return compareExtents(compare.getKind(), x[0], x[1]); })
      .Case([&](CastOp cast) { return isBool(cast) ? 1 - isEqual(x[0], 0) : x[0]; })
      .Case([&](UnaryOp unary) -> Result {
        if (unary.getKind() == UnaryKind::Neg || unary.getKind() == UnaryKind::Not)
          return (unary.getKind() == UnaryKind::Not) - x[0];
        return unary.getKind() == UnaryKind::Abs ? Result(greater(x[0], -x[0])) : std::nullopt;
      })
      .Default(std::nullopt);
}

std::optional<Shape> foldElementwise(Operation *op) {
  SmallVector<Shape, 3> operands;
  for (Value operand : op->getOperands()) {
    std::optional<Shape> values = extentsIn(operand);
    if (!values)
      return std::nullopt;
    operands.push_back(*values);
  }
  ShapeRef shape = shapeOf(op->getResult(0));
  Shape results;
  for (int64_t place : llvm::seq<int64_t>(product(shape))) {
    Shape arguments;
    for (auto [operand, values] : llvm::zip_equal(op->getOperands(), operands))
      arguments.push_back(values[placeIn(shapeOf(operand), shape, place)]);
    std::optional<Extent> result = foldElement(op, arguments);
    if (!result)
      return std::nullopt;
    results.push_back(*result);
  }
  return results;
}

std::optional<Shape> foldReduction(ReduceOp op) {
  Shape values = extentsIn(op.getInput()).value_or(Shape());
  if (values.empty() || product(shapeOf(op)) != 1)
    return std::nullopt;
  Extent total = values.front();
  for (Extent value : llvm::drop_begin(values))
    total = op.getKind() == Reduction::Sum       ? total + value
            : op.getKind() == Reduction::Product ? total * value
            : op.getKind() == Reduction::Max     ? greater(total, value)
                                                 : lesser(total, value);
  return Shape{total};
}

/// An element of a float tensor that is a whole number of these parts. Floats hold it exactly while
/// that number has 24 bits.
struct Fraction {
  Extent parts;
  int64_t unit = 1;
};

std::optional<Fraction> fractionOf(double number) {
  constexpr int64_t finest = 1 << 10;
  for (int64_t unit = 1; unit <= finest && std::abs(number) < 0x1p24; unit *= 2)
    if (double parts = number * static_cast<double>(unit); parts == std::trunc(parts))
      return Fraction{static_cast<int64_t>(parts), unit};
  return std::nullopt;
}

/// Exporters scale extents in floats. `numerators` gains each numerator on the way.
std::optional<Fraction> fractionAt(Value tensor, int64_t index, Shape &numerators, int depth = 0) {
  constexpr int deepest = 12;
  Operation *op = tensor.getDefiningOp();
  if (!op || !isShortTensor(tensor) || depth > deepest)
    return std::nullopt;
  if (!elementOf(tensor).isF32()) {
    std::optional<Shape> whole = extentsIn(tensor);
    return whole ? std::optional(Fraction{numerators.emplace_back((*whole)[index])}) : std::nullopt;
  }
  if (ElementsAttr known = evaluateOperators(tensor))
    return fractionOf(ElementBytes(known).at<float>(index));
  if (!isa<CastOp, ReshapeOp, UnaryOp, AddOp, SubOp, MulOp, BinaryOp, MaximumOp>(op))
    return std::nullopt;
  SmallVector<Fraction, 2> x;
  for (Value operand : op->getOperands()) {
    std::optional<Fraction> part = fractionAt(
        operand, isa<ReshapeOp>(op) ? index : placeIn(shapeOf(operand), shapeOf(tensor), index),
        numerators, depth + 1);
    if (!part || part->unit > 1 << 20)
      return std::nullopt;
    x.push_back(*part);
  }
  Fraction a = x.front(), b = x.back();
  auto noted = [&](Extent parts, int64_t unit) {
    return Fraction{numerators.emplace_back(parts), unit};
  };
  int64_t common = std::max(a.unit, b.unit);
  Extent left = a.parts * (common / a.unit), right = b.parts * (common / b.unit);
  if (auto unary = dyn_cast<UnaryOp>(op)) {
    if (unary.getKind() != UnaryKind::Floor && unary.getKind() != UnaryKind::Ceil)
      return std::nullopt;
    return Fraction{unary.getKind() == UnaryKind::Floor ? floorDiv(a.parts, a.unit)
                                                        : ceilDiv(a.parts, a.unit)};
  }
  if (auto binary = dyn_cast<BinaryOp>(op)) {
    if (binary.getKind() != BinaryKind::Div || b.parts.isOpen() || b.parts <= 0 ||
        !llvm::isPowerOf2_64(b.parts))
      return std::nullopt;
    return noted(a.parts * b.unit, a.unit * b.parts);
  }
  if (isa<MulOp>(op))
    return noted(a.parts * b.parts, a.unit * b.unit);
  if (isa<AddOp, SubOp>(op))
    return noted(isa<AddOp>(op) ? left + right : left - right, common);
  return isa<MaximumOp>(op) ? Fraction{greater(left, right), common} : a;
}

std::optional<Shape> foldTruncation(CastOp op) {
  Shape results, numerators;
  for (int64_t place : llvm::seq<int64_t>(product(shapeOf(op)))) {
    std::optional<Fraction> real = fractionAt(op.getInput(), place, numerators);
    if (!real)
      return std::nullopt;
    results.push_back(real->parts / real->unit);
  }
  if (!numerators.isOpen())
    return std::nullopt;
  for (Extent parts : numerators)
    if (!assume(parts <= 1 << 24, op.getLoc(), parts.text() + " to be a number that a float holds"))
      return std::nullopt;
  return results;
}

} // namespace

std::optional<Shape> extentsIn(Value tensor) {
  if (auto extents = tensor.getDefiningOp<ExtentsOp>())
    return Shape(extents.getValues());
  ElementsAttr known = holdsExtents(tensor) ? evaluateOperators(tensor) : ElementsAttr();
  return known ? std::optional(numbersIn(known)) : std::nullopt;
}

std::optional<Shape> foldExtents(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumRegions() > 0 || !holdsExtents(op->getResult(0)))
    return std::nullopt;
  if (auto cast = dyn_cast<CastOp>(op); cast && isFloat(cast.getInput()) && !isBool(cast))
    return ExtentScope::hasDimensions() ? foldTruncation(cast) : std::nullopt;
  if (llvm::none_of(op->getOperands(),
                    [](Value operand) { return operand.getDefiningOp<ExtentsOp>(); }))
    return std::nullopt;
  auto scatter = dyn_cast<ScatterOp>(op);
  if (isa<ReshapeOp, SliceOp, ConcatOp, TransposeOp, TileOp, PadOp, PadWithOp, GatherOp>(op) ||
      (scatter && !scatter.getAccumulate()))
    return foldMovement(op);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return foldReduction(reduce);
  if (isa<AddOp, SubOp, MulOp, SelectOp, BinaryOp, CompareOp, CastOp, UnaryOp, MaximumOp,
          MinimumOp>(op))
    return foldElementwise(op);
  return std::nullopt;
}

std::pair<Value, int64_t> originOf(Value tensor, int64_t index) {
  Operation *op = tensor.getDefiningOp();
  if (!op || op->getNumOperands() == 0 || !holdsExtents(op->getOperand(0)))
    return {tensor, index};
  Value source = op->getOperand(0);
  bool widens = isa<CastOp>(op) && elementOf(tensor).getIntOrFloatBitWidth() >=
                                       elementOf(source).getIntOrFloatBitWidth();
  if (isa<ReshapeOp>(op) || widens)
    return originOf(source, index);
  if (auto slice = dyn_cast<SliceOp>(op);
      slice && rankOf(tensor) == 1 && !slice.getBegin().isOpen())
    return originOf(source, slice.getBegin()[0] + index * slice.getSteps()[0]);
  if (auto concat = dyn_cast<ConcatOp>(op);
      concat && concat.getAxis() == 0 && isShortTensor(tensor)) {
    for (Value part : concat.getParts()) {
      if (index < product(shapeOf(part)))
        return originOf(part, index);
      index -= product(shapeOf(part));
    }
  }
  return {tensor, index};
}

} // namespace ingot
