// Reads TFLite models.
#pragma once

#include "compiler/import/common/ImportOptions.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace ingot {

/// The chosen signature, or else the first subgraph, as a verified `@main` in the ingot dialect, or
/// null after a diagnostic. The module does not refer to `file`.
OwningOpRef<ModuleOp> importTflite(llvm::MemoryBufferRef file, MLIRContext &context,
                                   const ImportOptions &options);

/// Its ports and signatures, for `--emit=json`.
FailureOr<llvm::json::Value> declaredByTflite(llvm::MemoryBufferRef contents, StringRef signature,
                                              Location loc);

/// Markdown tables of the operators that importTflite takes, with the types of their data, and of
/// those that it refuses.
void printTfliteOperators(llvm::raw_ostream &out);

} // namespace ingot
