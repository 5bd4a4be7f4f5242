// What the import of one operator is written with.
#pragma once

#include "compiler/import/common/OperatorBuilder.h"
#include "compiler/import/tflite/Graph.h"

#include <map>

namespace ingot::tflite {

/// One operator of the file.
class Node : public OperatorBuilder {
public:
  /// With `imaginaryPart`, complex inputs and outputs stand for their imaginary parts.
  Node(Graph &graph, const schema::Operator &table, bool imaginaryPart)
      : OperatorBuilder(graph.program.builder), graph(graph), table(table),
        imaginaryPart(imaginaryPart) {}

  /// Checks that the first `required` inputs are present.
  bool readInputs(unsigned required);

  /// A table that the file omits has its defaults.
  template <typename Table>
  const Table &options() {
    const Table *found = nullptr;
    if constexpr (schema::OptionsTraits<Table>::enum_value != schema::Options::NONE)
      found = table.options_as<Table>();
    else
      found = table.later_options_as<Table>();
    optionsRead.push_back(found);
    return orDefaults(found);
  }
  /// A number in a custom operator's FlexBuffer map.
  double customOption(StringRef key, double fallback = 0);
  int32_t customInteger(StringRef key, int32_t fallback = 0);
  /// Fails if the file gives options that the import has not asked for. Returns whether all is
  /// well.
  bool hasReadOptions();

  Activation activation(schema::Activation code);
  /// Checks options that repeat what the outputs say. Zero says nothing.
  void expectOutputType(schema::TensorType type);
  void expectCount(int32_t stated, size_t count);
  schema::Builtin code() const { return graph.program.file.code(table); }

  /// Null if it is omitted.
  Value input(size_t i) const { return i < inputs.size() ? inputs[i] : Value(); }
  ArrayRef<Value> allInputs();
  /// An input's stored values, whatever its scale.
  Value plainInput(size_t i);
  /// An input that has one element, as a tensor of rank 0.
  Value scalarInput(size_t i) { return reshape(plainInput(i), {}); }
  /// The other part of a complex input.
  Value imaginaryInput(size_t i);
  /// For an input and an output that the operator has.
  const schema::Tensor &inputTensor(size_t i) const { return graph.tensor(table.inputs()->Get(i)); }
  const schema::Tensor &outputTensor(size_t i = 0) const {
    return graph.tensor(table.outputs()->Get(i));
  }
  /// The elements of an integer input that does not depend on the model's inputs.
  SmallVector<int64_t> integers(size_t i, StringRef role);
  /// Such an input that has one element. Gives 0 after an error.
  int64_t integer(size_t i, StringRef role);
  /// As those, for sizes, which may be open or depend on data.
  Shape extents(size_t i, StringRef role, int64_t least = 0);
  Extent extent(size_t i, StringRef role);

  size_t outputCount() const { return list(table.outputs()).size(); }
  /// The declared element type of an output or an intermediate.
  Type outputType(size_t i = 0);
  Type intermediateType(size_t i);
  /// Reinterprets `value` if the output declares another quantisation.
  void define(Value value, size_t i = 0);
  void defineComplex(Value real, Value imaginary);
  /// Gives a new value to an input that is a variable.
  void update(size_t i, Value value);

  /// Builds the op that gives the first output.
  template <typename Op, typename... Args>
  void emit(Args &&...args) {
    define(create<Op>(outputType(), std::forward<Args>(args)...));
  }

  Graph &graph;
  const schema::Operator &table;

private:
  Type declaredType(const flatbuffers::Vector<int32_t> *indices, size_t i, StringRef role);

  bool imaginaryPart;
  Values inputs;
  SmallVector<const void *, 2> optionsRead;
  /// The custom options, once one has been asked for, and whether each has been read.
  std::optional<std::map<std::string, std::pair<double, bool>>> custom;
};

template <typename Options>
InputQuantization inputQuantization(const Options &options) {
  return options.asymmetric_inputs() ? InputQuantization::Asymmetric : InputQuantization::Symmetric;
}

} // namespace ingot::tflite
