// Operators that draw random numbers.
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Graph.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

int64_t seedOf(Node &node) { return std::bit_cast<int32_t>(node.floatAttr("seed", 0)); }

Array uniform(Node &node, ShapeRef shape) {
  return {node, node.graph.program.random.uniform(node, shape, seedOf(node))};
}

void defineAs(Node &node, const Array &result, const Format &otherwise) {
  const Format &format = node.has("dtype") ? node.typeAttr("dtype") : otherwise;
  node.defineAsIs({convert(result, format), &format});
}

template <bool isNormal, bool isLike>
void importRandom(Node &node) {
  Shape shape = isLike ? operand(node).shape() : node.intsAttr("shape");
  if (!requireSizes(node, shape, "shape"))
    return;
  double low = node.floatAttr(isNormal ? "mean" : "low", 0),
         width = node.floatAttr(isNormal ? "scale" : "high", 1) - (isNormal ? 0 : low);
  Array unit = isNormal ? Array(node, node.graph.program.random.normal(node, shape, seedOf(node)))
                        : uniform(node, shape);
  defineAs(node, unit * width + low, isLike ? node.formatOf(0) : Format::named("float"));
}

void importBernoulli(Node &node) {
  Array chances = operand(node).cast(node.builder.getF32Type());
  defineAs(node, uniform(node, chances.shape()) < chances, node.formatOf(0));
}

void importMultinomial(Node &node) {
  Array logits = operand(node).cast(node.builder.getF32Type());
  int64_t samples = node.intAttr("sample_size", 1);
  if (requireSizes(node, samples, "sample size", 1))
    defineAs(node,
             {node, node.graph.program.random.categorical(node, logits, samples, seedOf(node))},
             Format::named("int32"));
}

} // namespace

ArrayRef<Entry> randomOperators() {
  static constexpr Entry entries[] = {
      {"Bernoulli", importBernoulli},
      {"Multinomial", importMultinomial},
      {"RandomNormal", importRandom<true, false>, 0},
      {"RandomNormalLike", importRandom<true, true>, 1, Bits},
      {"RandomUniform", importRandom<false, false>, 0},
      {"RandomUniformLike", importRandom<false, true>, 1, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
