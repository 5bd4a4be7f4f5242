#include "dialect/kernel/KernelOps.h"

#include "dialect/kernel/CpuOps.h"
#include "dialect/kernel/GpuOps.h"
#include "dialect/support/Storage.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect/kernel/KernelDialect.cpp.inc"
#include "dialect/kernel/KernelEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/kernel/KernelAttributes.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/kernel/CpuOps.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/kernel/GpuOps.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/kernel/KernelOps.cpp.inc"

namespace ingot::kernel {

void KernelDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialect/kernel/KernelAttributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/kernel/CpuOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "dialect/kernel/GpuOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "dialect/kernel/KernelOps.cpp.inc"
      >();
}

TypedAttr identityOf(Combiner combiner, Type type) {
  if (combiner == Combiner::Sum || combiner == Combiner::Product)
    return scalarAttr(type, combiner == Combiner::Product ? 1 : 0);
  bool isMax = combiner == Combiner::Max;
  if (isa<FloatType>(type))
    return scalarAttr(type, (isMax ? -1 : 1) * std::numeric_limits<double>::infinity());
  return IntegerAttr::get(computeType(type), isMax ? rangeOf(type).min : rangeOf(type).max);
}

LogicalResult ShuffleOp::verify() {
  int64_t lanes = laneCount(getType());
  if (std::ssize(getPicks()) != lanes ||
      llvm::any_of(getPicks(), [&](int64_t pick) { return pick < 0 || pick >= 2 * lanes; }))
    return emitOpError("needs a pick from 0 to ") << 2 * lanes - 1 << " for each lane";
  return success();
}

LogicalResult DotOp::verify() {
  if (getGroup() != 2 && getGroup() != 4)
    return emitOpError("needs a group of 2 or 4");
  return success();
}

LogicalResult NarrowDotOp::verify() {
  if ((getNumOperands() != 3 && getNumOperands() != 5) ||
      llvm::any_of(getOperandTypes(), [&](Type type) { return type != getType(); }))
    return emitOpError("needs one or two pairs of factors and an addend, of the result's type");
  return success();
}

LogicalResult ShareOp::verify() {
  if (getBody()->getNumArguments() != 2 ||
      !llvm::all_of(getBody()->getArgumentTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("needs a body that takes two indices");
  return success();
}

LogicalResult LaneOp::verify() {
  if (getLane() >= static_cast<uint64_t>(laneCount(getValue().getType())))
    return emitOpError("needs a lane that the vector has");
  return success();
}

static LogicalResult verifyTransfer(Operation *op, Value buffer, TypeRange values, int64_t count) {
  if (values.empty() || !llvm::all_equal(values))
    return op->emitOpError("needs one or more values of one type");
  Type expected = computeType(elementOf(buffer));
  if (getElementTypeOrSelf(values.front()) != expected)
    return op->emitOpError("needs values of ") << expected << " for this buffer";
  int64_t lanes = laneCount(values.front()) * static_cast<int64_t>(values.size());
  if (count < 1 || count > lanes)
    return op->emitOpError("needs a count from 1 to ") << lanes;
  return success();
}

LogicalResult LoadOp::verify() {
  return verifyTransfer(*this, getBuffer(), getOperation()->getResultTypes(), getCount());
}

LogicalResult LoadIfOp::verify() {
  return verifyTransfer(*this, getBuffer(), getOperation()->getResultTypes(), getCount());
}

LogicalResult StoreOp::verify() {
  return verifyTransfer(*this, getBuffer(), getValues().getTypes(), getCount());
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(*this, getKernelAttr());
  if (!callee)
    return emitOpError("needs a function named ") << getKernelAttr();
  if (!llvm::equal(callee.getArgumentTypes().take_front(getBuffers().size()),
                   getBuffers().getTypes()))
    return emitOpError("needs the buffers that ") << getKernelAttr() << " takes";
  return success();
}

} // namespace ingot::kernel
