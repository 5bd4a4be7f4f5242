#pragma once

#include "compiler/import/common/ImportOptions.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Reads a model of any format into the ingot dialect, or returns null after a diagnostic.
/// `hash` gets the file's XXH64, because a pipe cannot be read again.
OwningOpRef<ModuleOp> loadModel(StringRef path, ImportOptions import, MLIRContext &context,
                                uint64_t &hash);

/// What the file says of its ports and of itself, as JSON. It need not be a model that compiles.
FailureOr<std::string> declarationOf(StringRef path, StringRef signature, MLIRContext &context);

} // namespace ingot
