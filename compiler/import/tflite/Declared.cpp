// What a TFLite file says of itself.
#include "compiler/import/common/Declared.h"

#include "compiler/import/tflite/File.h"
#include "compiler/import/tflite/Import.h"

namespace ingot {

template <typename Number>
static llvm::json::Array listed(const flatbuffers::Vector<Number> *numbers) {
  llvm::json::Array all;
  for (Number number : list(numbers))
    all.push_back(std::isfinite(static_cast<double>(number)) ? number : 0);
  return all;
}

static llvm::json::Array declaredPorts(const tflite::File &file, bool inputs) {
  llvm::json::Array ports;
  for (auto [i, port] : llvm::enumerate(tflite::portNames(file, inputs))) {
    int32_t index = (inputs ? file.main().inputs() : file.main().outputs())->Get(i);
    const tflite::schema::Tensor &tensor = *file.main().tensors()->Get(index);
    const auto &quantization = tflite::orDefaults(tensor.quantization());
    ports.push_back(llvm::json::Object{
        {"port", validText(port)},
        {"name", validText(text(tensor.name()))},
        {"index", index},
        {"type", StringRef(EnumNameTensorType(tensor.type())).lower()},
        {"shape", listed(tensor.shape())},
        {"shape_signature",
         listed(list(tensor.shape_signature()).size() ? tensor.shape_signature() : tensor.shape())},
        {"scales", listed(quantization.scale())},
        {"zero_points", listed(quantization.zero_point())},
        {"axis", quantization.axis()}});
  }
  return ports;
}

FailureOr<llvm::json::Value> declaredByTflite(llvm::MemoryBufferRef contents, StringRef signature,
                                              Location loc) {
  std::optional<tflite::File> file = tflite::File::open(contents, signature, "", loc);
  if (!file)
    return failure();
  llvm::json::Object signatures;
  for (const tflite::schema::Signature *each : list(file->model().signatures()))
    signatures[validText(text(each->key()))] = each->subgraph();
  return llvm::json::Value(llvm::json::Object{{"format", "tflite"},
                                              {"inputs", declaredPorts(*file, true)},
                                              {"outputs", declaredPorts(*file, false)},
                                              {"signatures", std::move(signatures)}});
}

} // namespace ingot
