// Reads the tensors of an ONNX file.
#pragma once

#include "compiler/import/onnx/Formats.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ingot::onnx {

namespace schema {
class SparseTensor;
class Tensor;
} // namespace schema

/// The files that hold a model's external data.
class DataFiles {
public:
  DataFiles(StringRef model, std::vector<std::string> *read) : model(model), read(read) {}

  /// Fails after a diagnostic.
  FailureOr<StringRef> open(StringRef location, Location loc);

private:
  StringRef model;
  std::vector<std::string> *read;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> files;
};

/// Constants in their formats' carriers. Null after a diagnostic.
Value makeConstant(const schema::Tensor &tensor, DataFiles &files, ImplicitLocOpBuilder &builder);
Value makeConstant(const schema::SparseTensor &tensor, DataFiles &files,
                   ImplicitLocOpBuilder &builder);
/// `bytes` holds all the elements, as a file does.
Value makeConstant(StringRef bytes, const Format &format, ShapeRef shape,
                   ImplicitLocOpBuilder &builder);

} // namespace ingot::onnx
