// Weights that the user may replace. compiler/passes/primitives/Prepare.h has how passes see them.
#pragma once

#include "compiler/import/common/ImportOptions.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Adds `@prepare` to a model that has just been imported. Fails unless each pattern has matched.
LogicalResult declareParameters(ModuleOp module, const ImportOptions &options);

/// Takes `@prepare` out as a model of its own, whose one output is the *block* of slots that the
/// other still reads. That one's weights start with the block for the parameters' own values.
OwningOpRef<ModuleOp> splitPrepare(ModuleOp module);

/// Makes that model's kernels round as constants are folded, so that equal values give equal
/// results.
void roundAsFolded(ModuleOp preparation);

/// The parameters of `other` as a file, if nothing else sets it apart from `model`. Both have just
/// been imported. codegen/support/parameters.h defines the file.
FailureOr<std::string> parameterFile(ModuleOp model, ModuleOp other);

} // namespace ingot
