// Operators whose results' sizes depend on data.
#include "compiler/import/common/Selections.h"

#include "compiler/import/tflite/Node.h"
#include "compiler/import/tflite/Operators.h"

namespace ingot::tflite {
namespace {

void importWhere(Node &node) {
  Value input = node.plainInput(0);
  Value truths =
      isBool(input) ? input : node.compare(Comparison::NotEqual, input, node.like(input, 0));
  node.define(node.transpose(unravel(node, placesOfTruth(node, truths), shapeOf(input)), {1, 0}));
}

void importUnique(Node &node) {

  Value input = node.plainInput(0);
  if (!node.outputType(1) || !node.require(rankOf(input) == 1, "a vector") ||
      !node.require(node.options<schema::UniqueOptions>().index_type() ==
                        node.outputTensor(1).type(),
                    "indices of the type that its options name"))
    return;
  UniqueRows unique(node, node.reshape(input, joined(shapeOf(input), 1)), /*isSorted=*/false);
  node.define(node.take(input, 0, unique.firsts));
  node.define(node.cast(unique.numbers, node.outputType(1)), 1);
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> selectionOperators() {
  static constexpr Entry table[] = {
      {WHERE, importWhere, 1, Float32 | Bytes | Int32 | Int64 | Bool},
      {UNIQUE, importUnique, 1, Float32 | Bytes | Int16 | Int32 | Int64},
  };
  return table;
}

} // namespace ingot::tflite
