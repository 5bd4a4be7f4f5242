#include "dialect/ingot/Checks.h"

namespace ingot {

FailureOr<Shapes> ConstantOp::inferShapes() {
  return Shapes{Shape(getValue().getShapedType().getShape())};
}

LogicalResult ConstantOp::verify() {
  if (getValue().getElementType() != storageOf(getResult()))
    return emitOpError("needs a value stored as ") << storageOf(getResult());
  return verifyElements(*this, getValue());
}

FailureOr<Shapes> ParameterOp::inferShapes() {
  return Shapes{Shape(getValue().getShapedType().getShape())};
}

LogicalResult ParameterOp::verify() {
  if (!getValue().getElementType().isF32() || !elementOf(getResult()).isF32())
    return emitOpError("needs a value of f32");
  return verifyElements(*this, getValue());
}

FailureOr<Shapes> ReshapeOp::inferShapes() {
  if (failed(verifyLimits(getShape(), [&] { return emitOpError("gives a result that "); })))
    return failure();
  if (!agree(product(getShape()), product(shapeOf(getInput())), getLoc()))
    return emitOpError("cannot reshape ")
           << describe(shapeOf(getInput())) << " to " << describe(getShape());
  return Shapes{Shape(getShape())};
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (getInput().getType() == getType())
    return getInput();
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return {};
  if (inner.getInput().getType() == getType())
    return inner.getInput();
  getInputMutable().assign(inner.getInput());
  return getResult();
}

FailureOr<Shapes> TransposeOp::inferShapes() {
  auto axes = llvm::to_vector(llvm::seq(rankOf(getInput())));
  if (!std::ranges::is_permutation(getOrder(), axes))
    return emitOpError("needs an order that names each axis once, not ") << describe(getOrder());
  auto extent = [&](int64_t axis) { return shapeOf(getInput())[axis]; };
  return Shapes{Shape(llvm::map_to_vector(getOrder(), extent))};
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  return llvm::is_sorted(getOrder()) ? getInput() : Value();
}

FailureOr<Shapes> SliceOp::inferShapes() {
  if (failed(expectPerAxis(*this, "begin", getBegin())) ||
      failed(expectPerAxis(*this, "sizes", getSizes())) ||
      failed(expectPerAxis(*this, "steps", getSteps())))
    return failure();
  for (auto [axis, extent, first, size, step] :
       llvm::enumerate(shapeOf(getInput()), getBegin(), getSizes(), getSteps())) {
    Extent last = first + (size - 1) * step;
    auto holds = [&, count = size](Claim claim) {
      return surely(claim) || needs(*this, claim.slack * indicator(count > 0) >= 0,
                                    "a slice that lies inside its input");
    };
    if (!holds((step < 0 ? last : first) >= 0) || !holds((step < 0 ? first : last) < extent))
      return emitOpError("reads outside axis ") << axis << " of " << describe(shapeOf(getInput()));
  }
  return Shapes{Shape(getSizes())};
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  bool forward = llvm::all_of(getSteps(), [](int64_t step) { return step > 0; });
  return forward && getInput().getType() == getType() ? getInput() : Value();
}

FailureOr<Shapes> PadOp::inferShapes() { return inferPadded(*this, getBefore(), getAfter()); }

OpFoldResult PadOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

FailureOr<Shapes> TileOp::inferShapes() {
  if (failed(expectPerAxis(*this, "multiples", getMultiples())))
    return failure();
  Shape shape(shapeOf(getInput()));
  for (auto [extent, multiple] : llvm::zip_equal(shape, getMultiples()))
    extent *= multiple;
  return Shapes{shape};
}

OpFoldResult TileOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

FailureOr<Shapes> ConcatOp::inferShapes() {
  if (getParts().empty() || getAxis() >= shapeOf(getParts().front()).size())
    return emitOpError("needs parts that have axis ") << getAxisAttr().getInt();
  Shape shape(shapeOf(getParts().front()));
  Extent total = 0;
  for (Value part : getParts()) {
    if (shapeOf(part).size() == shape.size())
      total += shape[getAxis()] = shapeOf(part)[getAxis()];
    if (failed(expectShape(*this, "a part", part, shape)))
      return failure();
  }
  shape[getAxis()] = total;
  return Shapes{shape};
}

LogicalResult ConcatOp::verify() {
  for (Value part : getParts()) {
    bool rescales = isQuantized(part, 8) && isQuantized(getResult(), 8);
    if (elementOf(part) != elementOf(getResult()) && !rescales)
      return emitOpError("cannot join ") << elementOf(part) << " into " << elementOf(getResult());
  }
  return success();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  Value first = getParts().front();
  return getParts().size() == 1 && first.getType() == getType() ? first : Value();
}

} // namespace ingot
