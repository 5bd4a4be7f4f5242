#include "compiler/driver/Load.h"

#include "compiler/import/armnn/Import.h"
#include "compiler/import/common/OtherFiles.h"
#include "compiler/import/onnx/Import.h"
#include "compiler/import/tflite/Import.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/xxhash.h"

namespace ingot {

namespace {

/// While it lasts, a fault that belongs to no operator is the file's.
struct FileScope : ScopedDiagnosticHandler {
  FileScope(StringRef path, MLIRContext &context) : ScopedDiagnosticHandler(&context) {
    setHandler([path, &context](Diagnostic &diagnostic) {
      if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
          !isa<UnknownLoc>(diagnostic.getLocation()))
        return failure();
      emitError(NameLoc::get(StringAttr::get(&context, path)), diagnostic.str());
      return success();
    });
  }
};

/// Null after an error.
std::unique_ptr<llvm::MemoryBuffer> readModel(StringRef path, MLIRContext &context) {
  auto error = [&] { return emitError(UnknownLoc::get(&context)); };
  auto file =
      llvm::MemoryBuffer::getFile(path, false, /*RequiresNullTerminator=*/path.ends_with(".mlir"));
  if (!file) {
    error() << "cannot read '" << path << "': " << file.getError().message()
            << (llvm::sys::fs::is_directory(path) ? StringRef(folderAdvice) : "");
    return nullptr;
  }
  FileScope scope(path, context);
  if (std::string kind = explainOtherFile(**file); !kind.empty()) {
    error() << kind;
    return nullptr;
  }
  return std::move(*file);
}

} // namespace

FailureOr<std::string> declarationOf(StringRef path, StringRef signature, MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> file = readModel(path, context);
  if (!file)
    return failure();
  FileScope scope(path, context);
  Location loc = UnknownLoc::get(&context);
  if (path.ends_with(".mlir") || isArmnn(*file))
    return emitError(loc, "--emit=json takes a TFLite or an ONNX model");
  auto declared =
      isOnnx(*file) ? declaredByOnnx(*file, loc) : declaredByTflite(*file, signature, loc);
  return failed(declared) ? FailureOr<std::string>(failure())
                          : llvm::formatv("{0:2}\n", *declared).str();
}

OwningOpRef<ModuleOp> loadModel(StringRef path, ImportOptions import, MLIRContext &context,
                                uint64_t &hash) {
  auto error = [&] { return emitError(UnknownLoc::get(&context)); };
  bool isText = path.ends_with(".mlir");
  std::unique_ptr<llvm::MemoryBuffer> file = readModel(path, context);
  if (!file)
    return {};
  FileScope scope(path, context);
  hash = llvm::xxHash64(file->getBuffer());
  import.doneWithFile = [&] { file.reset(); };
  if (isOnnx(*file))
    return importOnnx({file->getBuffer(), path}, context, import);
  if (!isText)
    return (isArmnn(*file) ? importArmnn : importTflite)(*file, context, import);
  if (!import.inputShapes.empty() || !import.inputValues.empty()) {
    error() << "--input-shape and --input-value do not apply to a .mlir model: edit its text";
    return {};
  }
  if (!import.signature.empty()) {
    error() << "a .mlir model has no signatures: its entry is @main";
    return {};
  }
  if (import.taps) {
    error() << "--taps does not apply to a .mlir model: return the tensors that you want";
    return {};
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(file), {});
  return parseSourceFile<ModuleOp>(sources, &context);
}

} // namespace ingot
