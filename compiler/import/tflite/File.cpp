#include "compiler/import/tflite/File.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ingot::tflite {

static LogicalResult verifyStructure(StringRef bytes, Location loc) {
  constexpr size_t headerSize = 8, mostDepth = 16;
  if (bytes.size() < headerSize || !schema::ModelBufferHasIdentifier(bytes.data()))
    return emitError(loc, "not a TFLite model: the file lacks the identifier TFL3 (Ingot also "
                          "reads ONNX, Arm NN and .mlir files)");
  // Only weights may lie beyond a FlatBuffer's greatest size. A table takes at least four bytes,
  // unless it is shared.
  size_t size = std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(bytes.bytes_begin(), size, mostDepth, size);
  if (!schema::VerifyModelBuffer(verifier))
    return emitError(loc, "the TFLite model is damaged or cut short: download or export it again");
  return success();
}

std::optional<File> File::open(llvm::MemoryBufferRef contents, StringRef signature, StringRef entry,
                               Location loc) {
  if (failed(verifyStructure(contents.getBuffer(), loc)))
    return std::nullopt;
  File file(contents.getBuffer());
  if (signature.empty() && list(file.root->signatures()).size() > 1)
    signature = entry;
  if (failed(file.verifyIndices(loc)) || failed(file.choose(signature, loc)))
    return std::nullopt;
  return file;
}

LogicalResult File::choose(StringRef signature, Location loc) {
  SmallVector<StringRef> keys;
  for (const schema::Signature *offered : list(root->signatures())) {
    keys.push_back(text(offered->key()));
    if (!chosen && (signature.empty() ? offered->subgraph() == 0 : keys.back() == signature))
      chosen = offered;
  }
  if (!chosen && !signature.empty())
    return emitError(loc) << "the model has no signature named '" << signature << "'; it has "
                          << (keys.empty() ? "none" : "'" + llvm::join(keys, "', '") + "'");
  if (mainIndex() >= root->subgraphs()->size())
    return emitError(loc) << "signature '" << signature << "' refers to subgraph " << mainIndex()
                          << ", which is not there";
  return success();
}

bool File::holds(uint64_t offset, uint64_t size) const {
  return offset <= 1 || (offset <= bytes.size() && size <= bytes.size() - offset);
}

SmallVector<uint32_t> File::callees(const schema::Operator &op) const {
  auto indices = [](auto... all) { return SmallVector<uint32_t>{static_cast<uint32_t>(all)...}; };
  const auto &branches = orDefaults(op.options_as_IfOptions());
  const auto &loop = orDefaults(op.options_as_WhileOptions());
  switch (code(op)) {
  case schema::Builtin::CALL_ONCE:
    return indices(orDefaults(op.options_as_CallOnceOptions()).subgraph());
  case schema::Builtin::IF:
    return indices(branches.then_subgraph(), branches.else_subgraph());
  case schema::Builtin::WHILE:
    return indices(loop.condition(), loop.body());
  case schema::Builtin::STABLEHLO_COMPOSITE:
    return indices(orDefaults(op.later_options_as_CompositeOptions()).decomposition());
  case schema::Builtin::STABLEHLO_CASE:
    return llvm::to_vector_of<uint32_t>(
        toShape(orDefaults(op.later_options_as_CaseOptions()).branches()));
  default:
    return {};
  }
}

std::set<uint32_t> File::reachableFrom(SmallVector<uint32_t> pending) const {
  std::set<uint32_t> found;
  while (!pending.empty())
    if (uint32_t index = pending.pop_back_val(); found.insert(index).second)
      for (const schema::Operator *op : list(root->subgraphs()->Get(index)->operators()))
        pending.append(callees(*op));
  return found;
}

LogicalResult File::verifyIndices(Location loc) const {
  constexpr uint32_t knownVersion = 3;
  if (root->version() != knownVersion)
    return emitError(loc) << "the model has schema version " << root->version() << ", not "
                          << knownVersion;
  if (list(root->subgraphs()).size() == 0)
    return emitError(loc, "the model has no subgraph");
  for (const schema::Buffer *buffer : list(root->buffers()))
    if (!holds(buffer->offset(), buffer->size()))
      return emitError(loc, "the model is cut short: a buffer lies beyond the end of the file. "
                            "Download or export it again");
  for (const schema::Subgraph *graph : *root->subgraphs())
    if (failed(verifyIndices(*graph, loc)))
      return failure();
  return success();
}

LogicalResult File::verifyIndices(const schema::Subgraph &graph, Location loc) const {
  int64_t count = list(graph.tensors()).size();
  auto verify = [&](const flatbuffers::Vector<int32_t> *indices, int32_t least, const Twine &who) {
    for (int32_t index : list(indices))
      if (index < least || index >= count)
        return LogicalResult(emitError(loc) << who << " refers to tensor " << index
                                            << ", but there are " << count);
    return success();
  };
  for (const schema::Tensor *tensor : list(graph.tensors()))
    if (tensor->buffer() != 0 && tensor->buffer() >= list(root->buffers()).size())
      return emitError(loc) << "tensor '" << text(tensor->name()) << "' refers to buffer "
                            << tensor->buffer() << ", which is not there";
  for (uint32_t i : llvm::seq(list(graph.operators()).size())) {
    const schema::Operator &op = *graph.operators()->Get(i);
    if (op.opcode_index() >= list(root->operator_codes()).size())
      return emitError(loc) << "operator #" << i << " refers to operator code " << op.opcode_index()
                            << ", which is not there";
    std::string who = llvm::formatv("{0} #{1}", name(op), i);
    if (failed(verify(op.inputs(), absent, who)) || failed(verify(op.outputs(), 0, who)) ||
        failed(verify(op.intermediates(), absent, who)))
      return failure();
    for (uint32_t callee : callees(op))
      if (callee >= root->subgraphs()->size())
        return emitError(loc) << who << " refers to subgraph " << callee << ", which is not there";
    if (!holds(op.custom_options_offset(), op.custom_options_size()))
      return emitError(loc) << "the model is cut short: it lacks the options of " << who;
  }
  return success(succeeded(verify(graph.inputs(), 0, "the list of inputs")) &&
                 succeeded(verify(graph.outputs(), 0, "the list of outputs")));
}

ArrayRef<char> File::data(const schema::Tensor &tensor) const {
  if (tensor.buffer() == 0)
    return {};
  const schema::Buffer &buffer = *root->buffers()->Get(tensor.buffer());
  if (buffer.offset() > 1)
    return {bytes.data() + buffer.offset(), buffer.size()};
  return {reinterpret_cast<const char *>(list(buffer.data()).data()), list(buffer.data()).size()};
}

ArrayRef<uint8_t> File::customOptions(const schema::Operator &op) const {
  if (op.custom_options_offset() > 1)
    return {bytes.bytes_begin() + op.custom_options_offset(), op.custom_options_size()};
  return {list(op.custom_options()).data(), list(op.custom_options()).size()};
}

schema::Builtin File::code(const schema::Operator &op) const {
  const schema::OperatorCode &entry = *root->operator_codes()->Get(op.opcode_index());
  return std::max(entry.code(), static_cast<schema::Builtin>(entry.short_code()));
}

std::string File::name(const schema::Operator &op) const {
  if (code(op) == schema::Builtin::CUSTOM)
    return text(root->operator_codes()->Get(op.opcode_index())->custom_code()).str();
  std::string known = schema::EnumNameBuiltin(code(op));
  return known.empty() ? "BUILTIN_" + std::to_string(static_cast<int>(code(op))) : known;
}

std::string File::place(const schema::Subgraph &graph, uint32_t index) const {
  const schema::Operator &op = *graph.operators()->Get(index);
  std::string place = llvm::formatv("{0} #{1}", name(op), index);
  if (list(op.outputs()).size() > 0)
    place += " '" + text(graph.tensors()->Get(op.outputs()->Get(0))->name()).str() + "'";
  return place;
}

} // namespace ingot::tflite
