// ONNX Runtime's quantised operators. Each dequantises, does what its float twin does, and
// quantises; fusion leaves no tensor of floats between the three.
#include "compiler/import/onnx/Array.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/import/onnx/Quantization.h"

namespace ingot::onnx {
namespace {

Array realInput(Node &node, size_t first) { return {node, dequantizeInputs(node, first).tensor}; }

template <Array (*combine)(const Term &, const Term &)>
void importQLinearBinary(Node &node) {
  Array lhs = realInput(node, 0), rhs = realInput(node, 3);
  defineQuantized(node, combine(lhs, rhs), 6, node.input());
}

template <Array (*function)(const Array &)>
void importQLinearUnary(Node &node) {
  defineQuantized(node, function(realInput(node, 0)), 3, node.input());
}

Array realSigmoid(const Array &x) { return x.logistic(); }

Array realLeakyRelu(const Array &x) {
  return x.apply(UnaryKind::LeakyRelu, x.node().floatAttr("alpha", 0.01F));
}

/// Before opset 13 a softmax runs over all the axes from the one that it names.
Array realSoftmax(const Array &x) {
  int64_t axis = x.axis(x.node().intAttr("axis", -1));
  if (x.node().intAttr("opset") >= 13)
    return x.moveAxis(axis, -1).softmax().moveAxis(-1, axis);
  Shape shape = x.shape();
  Extent length = product(ShapeRef(shape).drop_front(axis));
  return x.regroup(axis, x.rank() - axis, length).softmax().reshape(shape);
}

void importQLinearConcat(Node &node) {
  Arrays parts;
  for (size_t first = 2; first < node.inputCount(); first += 3)
    parts.push_back(realInput(node, first));
  defineQuantized(node, concat(parts, node.intAttr("axis")), 0, node.input(2));
}

void importQLinearWhere(Node &node) {
  Array chosen = realInput(node, 1), other = realInput(node, 4);
  defineQuantized(node, where(operand(node), chosen, other), 7, node.input(1));
}

} // namespace

ArrayRef<Entry> qLinearOperators() {
  static constexpr Entry entries[] = {
      {"com.microsoft.QLinearAdd", importQLinearBinary<operator+ >, 2},
      {"com.microsoft.QLinearConcat", importQLinearConcat, 4},
      {"com.microsoft.QLinearLeakyRelu", importQLinearUnary<realLeakyRelu>, 2},
      {"com.microsoft.QLinearMul", importQLinearBinary<operator*>, 2},
      {"com.microsoft.QLinearSigmoid", importQLinearUnary<realSigmoid>, 2},
      {"com.microsoft.QLinearSoftmax", importQLinearUnary<realSoftmax>, 2},
      {"com.microsoft.QLinearWhere", importQLinearWhere, 3},
  };
  return entries;
}

} // namespace ingot::onnx
