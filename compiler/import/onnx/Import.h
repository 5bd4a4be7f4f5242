// Reads ONNX models.
#pragma once

#include "compiler/import/common/ImportOptions.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace ingot {

/// The format has no identifier, so this goes by the first bytes, or else by the file's name.
bool isOnnx(llvm::MemoryBufferRef file);

/// The model as a verified `@main` in the ingot dialect, or null after a diagnostic. The buffer's
/// name is the path beside which external data lies. The module does not refer to `file`.
OwningOpRef<ModuleOp> importOnnx(llvm::MemoryBufferRef file, MLIRContext &context,
                                 const ImportOptions &options);

/// Its ports and metadata, for `--emit=json`.
FailureOr<llvm::json::Value> declaredByOnnx(llvm::MemoryBufferRef file, Location loc);

} // namespace ingot
