#include "dialect/ingot/Checks.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

FailureOr<Shapes> ExtentsOp::inferShapes() {
  if (product(shapeOf(getResult())) != getValues().size())
    return emitOpError("needs a value for each element");
  return Shapes{Shape(shapeOf(getResult()))};
}

FailureOr<Shapes> IotaOp::inferShapes() { return Shapes{{getCount()}}; }

FailureOr<Shapes> MeasureOp::inferShapes() {
  if (!isa_and_present<func::FuncOp>((*this)->getParentOp()))
    return emitError(
        "finds a size from data inside a loop or a branch, which Ingot does not support");
  if (!llvm::all_of(getDimensions(), asDimension))
    return emitOpError("needs the names of dimensions");
  if (failed(expectShape(*this, "values", getValues(), std::ssize(getDimensions()))))
    return failure();
  return Shapes();
}

} // namespace ingot
