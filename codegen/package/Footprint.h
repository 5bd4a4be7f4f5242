// What the code of a module in kernel IR will take, before any C++ compiler has seen it.
#pragma once

#include "dialect/support/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

struct Footprint {
  explicit Footprint(ModuleOp module);

  /// A bound for an optimised build, in which no value needs more than one place on the stack.
  int64_t stackBytes = 0;
  /// An estimate of the code alone.
  int64_t codeBytes = 0;
};

} // namespace ingot
