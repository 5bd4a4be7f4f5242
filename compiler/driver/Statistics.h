// What --summary prints.
#pragma once

#include "codegen/target/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Those of one run, before a back end rewrites products. A loop with a condition is one iteration.
void printMultiplyAdds(ModuleOp model, raw_ostream &out);

/// The kernel calls and the memory of a module in kernel IR.
void printStatistics(ModuleOp module, const Target &target, raw_ostream &out);

/// For a model that `--stream` has made.
void printStream(ModuleOp model, raw_ostream &out);

} // namespace ingot
