#include "codegen/package/Footprint.h"

#include "codegen/generate/Program.h"

namespace ingot {

Footprint::Footprint(ModuleOp module) {
  // Beside the kernels: the library's functions, the plan, and what they call in the C library.
  constexpr int64_t otherStack = 512, otherCode = 1024, operationBytes = 8;
  int64_t planStack = 0;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    int64_t frame = 0;
    function.walk([&](Operation *op) {
      codeBytes += isa<arith::ConstantOp>(op) ? 0 : operationBytes;
      if (auto local = dyn_cast<kernel::LocalOp>(op))
        frame += local.getType().getNumElements() * byteWidth(elementOf(local)) + bufferAlignment;
      for (Type type : op->getResultTypes())
        frame += kernel::laneCount(type) * (getElementTypeOrSelf(type).isInteger(64) ? 8 : 4);
    });
    int64_t &most = function.getName() == program::run ? planStack : stackBytes;
    most = std::max(most, frame);
  }
  stackBytes = roundUp(stackBytes + planStack + otherStack, bufferAlignment);
  codeBytes = roundUp(codeBytes + otherCode, bufferAlignment);
}

} // namespace ingot
