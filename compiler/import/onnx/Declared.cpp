// What an ONNX file says of itself.
#include "compiler/import/common/Declared.h"

#include "compiler/import/onnx/Graph.h"
#include "compiler/import/onnx/Import.h"

namespace ingot {

static llvm::json::Value declaredPort(const onnx::schema::Port &port) {
  const auto &tensor = port.type().tensor();
  llvm::json::Array shape;
  for (const auto &extent : tensor.shape().extents())
    shape.push_back(extent.has_value() && extent.value() >= 0 ? llvm::json::Value(extent.value())
                    : extent.name().empty()                   ? llvm::json::Value(nullptr)
                                                              : validText(extent.name()));
  // What is no tensor can only be a ZipMap's scores.
  return llvm::json::Object{
      {"name", validText(port.name())},
      {"type", tensor.element() ? StringRef(onnx::typeName(tensor.element())).lower() : "float"},
      {"shape", std::move(shape)}};
}

FailureOr<llvm::json::Value> declaredByOnnx(llvm::MemoryBufferRef file, Location loc) {
  onnx::schema::Model model;
  if (failed(onnx::parse(file.getBuffer(), model, loc)))
    return failure();
  llvm::json::Array inputs, outputs;
  for (const onnx::schema::Port *port : onnx::inputsOf(model.graph(), {}))
    inputs.push_back(declaredPort(*port));
  llvm::transform(model.graph().outputs(), std::back_inserter(outputs), declaredPort);
  llvm::json::Object custom;
  for (const auto &setting : model.metadata())
    custom[validText(setting.key())] = validText(setting.value());
  llvm::json::Object metadata{{"producer_name", validText(model.producer())},
                              {"graph_name", validText(model.graph().name())},
                              {"domain", validText(model.domain())},
                              {"description", validText(model.description())},
                              {"graph_description", validText(model.graph().description())},
                              {"version", model.has_version() ? model.version() : INT64_MAX},
                              {"custom_metadata_map", std::move(custom)}};
  return llvm::json::Value(llvm::json::Object{{"format", "onnx"},
                                              {"inputs", std::move(inputs)},
                                              {"outputs", std::move(outputs)},
                                              {"metadata", std::move(metadata)}});
}

} // namespace ingot
