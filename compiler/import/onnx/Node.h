// What the import of one ONNX node is written with.
//
// Values have ONNX's own layouts, and types that are not quantised. An importer that needs the
// channels last transposes there and back; passes remove the transposes, and make integer kernels.
#pragma once

#include "compiler/import/common/OperatorBuilder.h"
#include "compiler/import/onnx/Formats.h"

#include "llvm/ADT/SmallBitVector.h"

namespace ingot::onnx {

namespace schema {
class Attribute;
class Node;
} // namespace schema
class Graph;

/// `real = scale * (stored - zero)`. The last two have rank 0, or broadcast to `stored`.
struct Quantized {
  Value stored, scale, zero;
};

/// A matrix with a scale and a zero point for each block of a column.
struct QuantizedBlocks : Quantized {
  int64_t block;
  /// The middle of the stored integers' range.
  double bias;
};

/// What a name stands for: a tensor, a sequence whose length is known, or nothing.
struct Binding {
  Binding(Value tensor = {}, const Format *format = nullptr)
      : tensor(tensor), format(format && format->isEmulated() ? format : nullptr) {}

  Value tensor;
  std::optional<Values> sequence;
  /// Null unless the elements are emulated.
  const Format *format;
  /// Whether these are doubles that an operator has computed with the precision of floats.
  bool isApproximate = false;
  /// What the tensor was dequantised from, if it was. A product reads that instead.
  std::optional<Quantized> source;
  std::optional<QuantizedBlocks> blocks;
};
using Bindings = SmallVector<Binding, 0>;

/// A node is refused if its importer leaves an attribute or an input unread.
///
/// After an error, a method gives a null value, zero, its default or an empty list.
class Node : public OperatorBuilder {
public:
  Node(Graph &graph, const schema::Node &proto, int64_t opset);

  /// Checks that the first `required` inputs are present. See Entry for `takes`.
  bool readInputs(unsigned required, unsigned takes);
  /// Gives emulated inputs a type that any op takes. Results get the first input's format again.
  void convertInputs();
  void refuseUnread();
  /// For attributes and inputs that are valid here, but change nothing.
  void ignore(std::initializer_list<StringRef> names);
  void ignore(StringRef name) { ignore({name}); }
  void ignoreInput(size_t i) { binding(i); }

  size_t inputCount() const { return inputs.size(); }
  /// Null if it is omitted.
  Value input(size_t i = 0) const { return binding(i).tensor; }
  Binding binding(size_t i) const;
  /// The type that the file gives an input that is a tensor.
  const Format &formatOf(size_t i) const;
  /// The format of an input whose bits the importer works on, or null. See Takes.
  const Format *wideFormat(size_t i) const;
  /// Fails unless all are tensors.
  Values allInputs();

  /// The elements of a tensor, or null if they depend on the model's inputs. Never fails.
  ElementsAttr known(Value tensor);
  /// As `known`, as numbers. Empty if they are not known.
  SmallVector<double> knownReals(Value tensor);
  /// The elements of an input that must be known. Integers may be booleans, and use all 64 bits.
  Shape integers(size_t i, StringRef role);
  SmallVector<double> reals(size_t i, StringRef role);
  /// As `integers`, for sizes, which may be open or depend on data.
  Shape extents(size_t i, StringRef role, int64_t least = 0);
  Extent extent(size_t i, StringRef role);
  /// Such an input that has one element.
  int64_t integer(size_t i, StringRef role);
  double real(size_t i, StringRef role);
  /// A list that is an attribute in older opsets and input `i` in newer ones, if either is there.
  std::optional<Shape> integersFrom(StringRef name, size_t i);
  std::optional<Shape> extentsFrom(StringRef name, size_t i, int64_t least = 0);

  bool has(StringRef name) const { return find(name) != nullptr; }
  /// An attribute without a default is required.
  int64_t intAttr(StringRef name, std::optional<int64_t> otherwise = {});
  bool flag(StringRef name, bool otherwise = false) { return intAttr(name, otherwise) != 0; }
  float floatAttr(StringRef name, std::optional<float> otherwise = {});
  StringRef stringAttr(StringRef name, std::optional<StringRef> otherwise = {});
  /// The index of a string attribute among `known`, whose first entry is the default.
  size_t choice(StringRef name, ArrayRef<StringRef> known);
  Shape intsAttr(StringRef name, ArrayRef<int64_t> otherwise = {});
  SmallVector<float> floatsAttr(StringRef name);
  SmallVector<StringRef> stringsAttr(StringRef name);
  /// Dense or sparse.
  Binding tensorAttr(StringRef name);
  /// The element type that an integer attribute names.
  const Format &typeAttr(StringRef name);

  /// Imports the graph in an attribute at the builder's insertion point, and returns its outputs.
  /// It sees the names of the graphs around it. May be called many times.
  Bindings inlineGraph(StringRef name, ArrayRef<Binding> arguments);

  size_t outputCount() const;
  /// Whether anything reads this output. Those that are not wanted need not be defined.
  bool wants(size_t i) const;
  /// If the inputs are emulated, a result in their carrier gets their format.
  void define(Binding value, size_t i = 0);
  /// For a result whose type does not follow the inputs'. A short tensor that depends only on
  /// constants becomes a constant.
  void defineAsIs(Binding value, size_t i = 0);

  /// Leaves it to later passes whether a float that becomes a half is rounded.
  Value cast(Value input, Type element);
  /// Fails if the node's doubles are approximate, for a result that jumps when they change.
  void requireExact();

  /// `[batch, channels, ...]` to `[batch, ..., channels]`, and back.
  Value channelsLast(Value input) { return moveAxis(input, 1, -1); }
  Value channelsFirst(Value input) { return moveAxis(input, -1, 1); }

  /// Null for an attribute that is absent. Follows a reference to the calling node's.
  const schema::Attribute *find(StringRef name) const;

  // For ops with regions.
  using OperatorBuilder::builder;
  using OperatorBuilder::finish;

  /// The version of this node's domain.
  const int64_t opset;
  Graph &graph;
  const schema::Node &proto;
  /// Whether the doubles that this node gives are approximate.
  bool isApproximate = false;

private:
  /// The attribute, if it is present and of this kind.
  const schema::Attribute *attribute(StringRef name, int kind, bool required);
  ElementsAttr needKnown(size_t i, StringRef role);

  Bindings inputs;
  SmallVector<const Format *> formats;
  /// The emulated format that results inherit, or null.
  const Format *inherited = nullptr;
  unsigned takes = 0;
  mutable llvm::SmallBitVector inputsRead;
  llvm::SmallBitVector attributesRead;
  SmallPtrSet<const schema::Attribute *, 2> inlined;
};

} // namespace ingot::onnx
