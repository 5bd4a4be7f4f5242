// Operators that draw random numbers.
#include "compiler/import/tflite/Node.h"
#include "compiler/import/tflite/Operators.h"

namespace ingot::tflite {
namespace {

int64_t seedOf(Node &node) {
  const auto &options = node.options<schema::RandomOptions>();
  return std::bit_cast<int64_t>(std::rotl(std::bit_cast<uint64_t>(options.seed()), 32)) ^
         options.second_seed();
}

template <auto draw>
void importRandom(Node &node) {
  node.define((node.graph.program.random.*draw)(node, node.extents(0, "shape"), seedOf(node)));
}

void importMultinomial(Node &node) {
  Extent samples = node.extent(1, "number of samples");
  Value picks = node.graph.program.random.categorical(node, node.input(0), samples, seedOf(node));
  node.define(node.cast(picks, node.outputType()));
}

using enum schema::Builtin;

} // namespace

ArrayRef<Entry> randomOperators() {
  static constexpr Entry table[] = {
      {RANDOM_UNIFORM, importRandom<&RandomSource::uniform>, 1, Int32 | Int64},
      {RANDOM_STANDARD_NORMAL, importRandom<&RandomSource::normal>, 1, Int32 | Int64},
      {MULTINOMIAL, importMultinomial, 2, Float32},
  };
  return table;
}

} // namespace ingot::tflite
