// A TFLite file whose structure and indices have been checked.
#pragma once

#include "compiler/import/common/FlatBuffers.h"

#include "llvm/Support/MemoryBufferRef.h"

#include <set>
#include <tflite_generated.h>

namespace ingot::tflite {

/// Stands for an omitted tensor in an operator's lists.
constexpr int32_t absent = -1;

/// An omitted table reads as one with its defaults.
template <typename Table>
const Table &orDefaults(const Table *table) {
  // A table with no fields, after the list of its fields.
  static constexpr int32_t empty[] = {0x0004'0004, 4};
  return table ? *table : *reinterpret_cast<const Table *>(&empty[1]);
}

/// Every index of a tensor, buffer, subgraph or operator code in the file is in range.
class File {
public:
  /// `signature` chooses the main subgraph. Without one it is the first.
  static std::optional<File> open(llvm::MemoryBufferRef contents, StringRef signature,
                                  StringRef entry, Location loc);

  const schema::Model &model() const { return *root; }
  int64_t size() const { return std::ssize(bytes); }
  uint32_t mainIndex() const { return chosen ? chosen->subgraph() : 0; }
  const schema::Subgraph &main() const { return *root->subgraphs()->Get(mainIndex()); }
  /// What names the main subgraph's inputs and outputs, or null.
  const schema::Signature *signature() const { return chosen; }
  /// The subgraphs that a run may reach, by index.
  std::set<uint32_t> reachable() const { return reachableFrom({mainIndex()}); }
  std::set<uint32_t> reachableFrom(SmallVector<uint32_t> pending) const;
  SmallVector<uint32_t> callees(const schema::Operator &op) const;

  /// Empty unless the tensor is a constant.
  ArrayRef<char> data(const schema::Tensor &tensor) const;
  ArrayRef<uint8_t> customOptions(const schema::Operator &op) const;

  template <typename Table>
  std::string unknownField(const Table &table) const {
    return ingot::unknownField(bytes, table);
  }

  schema::Builtin code(const schema::Operator &op) const;
  /// The builtin's name in the schema, or a custom operator's own.
  std::string name(const schema::Operator &op) const;
  /// `CONV_2D #3 'its first output'`.
  std::string place(const schema::Subgraph &graph, uint32_t index) const;

private:
  explicit File(StringRef bytes) : bytes(bytes), root(schema::GetModel(bytes.data())) {}

  LogicalResult choose(StringRef signature, Location loc);
  bool holds(uint64_t offset, uint64_t size) const;
  LogicalResult verifyIndices(Location loc) const;
  LogicalResult verifyIndices(const schema::Subgraph &graph, Location loc) const;

  StringRef bytes;
  const schema::Model *root;
  const schema::Signature *chosen = nullptr;
};

/// The signature names the tensors that it lists. A tensor that is listed twice may have two names.
std::vector<std::string> portNames(const File &file, bool inputs);

} // namespace ingot::tflite
