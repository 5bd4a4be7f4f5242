// The values of a subgraph's tensors, as its operators are imported in order.
#pragma once

#include "compiler/import/common/ImportOptions.h"
#include "compiler/import/common/Random.h"
#include "compiler/import/tflite/File.h"

#include "llvm/ADT/StringMap.h"

namespace ingot::tflite {

/// Something kept between runs: a variable tensor or a resource variable.
struct State {
  std::string name;
  BlockArgument argument;
  Value current;
  /// Null for zeros.
  ElementsAttr initial;
  bool isResource = false;
};

/// The operands of a SLICE whose shape depends on data.
struct OpenSlice {
  Value input, begin, sizes;

  /// Null after a diagnostic.
  Value build(ImplicitLocOpBuilder &place) const;
};

/// What all of a model's subgraphs are imported into.
struct Program {
  Program(const File &file, Block &body, MLIRContext *context)
      : file(file), builder(ImplicitLocOpBuilder::atBlockEnd(UnknownLoc::get(context), &body)),
        random(body) {}

  /// Appends an argument for a new state, and returns its index in `states`.
  size_t addState(StringRef name, Type type, ElementsAttr initial);

  const File &file;
  ImplicitLocOpBuilder builder;
  /// For its parameters.
  const ImportOptions *options = nullptr;
  RandomSource random;
  SmallVector<State> states;
  /// Resource variables' indices in `states`, by container and name.
  llvm::StringMap<size_t> resources;
  /// The entries of the tables that have been worked out.
  int64_t tableEntries = 0;
};

class Graph {
public:
  Graph(Program &program, const schema::Subgraph &table, const Graph *caller = nullptr)
      : program(program), table(table), caller(caller), values(list(table.tensors()).size()) {}

  LogicalResult importOperators();

  const schema::Tensor &tensor(int32_t index) const { return *table.tensors()->Get(index); }
  const schema::Subgraph &subgraph(int32_t index) const {
    return *program.file.model().subgraphs()->Get(index);
  }
  /// Null after a diagnostic. A constant or variable is imported when it is first read.
  Value read(int32_t index);
  void write(int32_t index, Value value);
  /// Null if nothing has written or read the tensor.
  Value valueOf(int32_t index) const { return values[index]; }

  Program &program;
  const schema::Subgraph &table;
  /// Null for the main subgraph.
  const Graph *const caller;
  /// The variable that each resource tensor names.
  DenseMap<int32_t, std::string> handles;
  /// A complex tensor's value is its real part. This holds the other.
  DenseMap<int32_t, Value> imaginary;
  /// These tensors get a value only when they are read, as two that a CONCATENATION puts together
  /// never are.
  DenseMap<int32_t, OpenSlice> openSlices;

private:
  Value readVariable(int32_t index);

  std::vector<Value> values;
  /// Variable tensors' indices in the program's states.
  DenseMap<int32_t, size_t> variables;
};

} // namespace ingot::tflite
