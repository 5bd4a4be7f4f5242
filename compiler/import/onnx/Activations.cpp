// Activation functions, and Dropout, which does nothing outside training.
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Function.h"
#include "compiler/import/onnx/Graph.h"
#include "compiler/import/onnx/Operators.h"

#include <cfloat>
#include <cmath>

namespace ingot::onnx {
namespace {

using enum UnaryKind;

/// Works `formula` out in f32, and rounds only its result.
template <Array (*formula)(Node &, const Array &)>
void importReal(Node &node) {
  node.define(formula(node, operand(node).real()).castLike(operand(node)));
}

Array named(Node &node, const Array &x) {
  Function function = Function::named(node, node.proto.op());
  function.readParameters(node);
  return function(x);
}

Array mish(Node &, const Array &x) { return x * x.apply(Softplus).tanh(); }
Array scale(Node &node, const Array &x) { return x * node.floatAttr("scale", 1); }

Array scaleImage(Node &node, const Array &x) {
  SmallVector<float> biases = node.floatsAttr("bias");
  node.require(x.rank() == 4 && x.extent(1) == std::ssize(biases), "a bias for each channel");
  return scale(node, x) + floats(node, {std::ssize(biases), 1, 1}, biases);
}

Array gelu(Node &node, const Array &x) {
  return x.apply(node.choice("approximate", {"none", "tanh"}) == 0 ? Gelu : GeluTanh);
}

Array swish(Node &node, const Array &x) { return x * (x * node.floatAttr("alpha", 1)).logistic(); }

template <Array (*gate)(Node &, const Array &)>
Array gated(Node &node, const Array &x) {
  node.require(x.shape() == operand(node, 1).shape(), "inputs of one shape");
  return gate(node, x) * operand(node, 1).real();
}

void importShrink(Node &node) {
  Array given = operand(node);
  Array x = given.isFloat() ? given.real() : convert(given, Format::named("double"));
  float bias = node.floatAttr("bias", 0), limit = node.floatAttr("lambd", 0.5F);
  node.define(where(x < -limit, x + bias, where(limit < x, x - bias, 0)).castLike(given));
}

void importRelu(Node &node) { node.define(operand(node).clamp(0, INFINITY)); }

void importPRelu(Node &node) {
  node.define(combine(BinaryKind::Prelu, operand(node), operand(node, 1)));
}

/// Where the bounds cross, the upper one wins. One that is omitted is the type's last finite value.
void importClip(Node &node) {
  Array x = operand(node);
  auto isKnown = [&](size_t i) { return !node.input(i) || node.known(node.input(i)); };
  double last = x.isDouble() ? DBL_MAX : x.element().isF16() ? 65504 : FLT_MAX;
  if (x.isFloat() && isKnown(1) && isKnown(2)) {
    auto bound = [&](size_t i, StringRef name, double otherwise) {
      return node.input(i) ? node.real(i, name) : node.has(name) ? node.floatAttr(name) : otherwise;
    };
    double least = bound(1, "min", -last), greatest = bound(2, "max", last);
    if (least <= greatest)
      return node.define(x.clamp(least, greatest));
    if (!node.input(1) && !node.input(2))
      return node.define(minimum(maximum(x, least), greatest));
  }
  if (node.input(1))
    x = maximum(x, operand(node, 1).reshape({}));
  else if (x.isFloat())
    x = x.clamp(-last, INFINITY);
  if (node.input(2))
    return node.define(minimum(x, operand(node, 2).reshape({})));
  node.define(x.isFloat() ? x.clamp(-INFINITY, last) : x);
}

void importDropout(Node &node) {
  Array x = operand(node);
  node.ignore({"ratio", "seed"});
  Array ratio = operand(node, 1), training = operand(node, 2);
  Array kept =
      node.opset < 10 ? x.constant(1) : Array(node, node.scalar(1, node.builder.getI1Type()));
  Array keepsAll = training && ratio ? ~training | equal(ratio, 0)
                   : training        ? ~training
                                     : training;
  // A model gains the state of random operators only if it is known to train.
  if (training && !llvm::is_contained(node.knownReals(keepsAll), 0)) {
    x = x.checked(keepsAll);
  } else if (training) {
    ratio = ratio ? ratio.cast(node.builder.getF32Type()) : Array(node, node.scalar(0.5));
    kept = ratio <=
           Array(node, node.graph.program.random.uniform(node, x.shape(), node.intAttr("seed", 0)));
    x = (x.real() * where(kept, 1 / (1 - ratio), 0)).castLike(x);
  }
  node.define(x);
  node.defineAsIs(kept.broadcast(x.shape()), 1);
}

} // namespace

ArrayRef<Entry> activationOperators() {
  static constexpr Entry entries[] = {
      {"Affine", importReal<named>},
      {"Celu", importReal<named>},
      {"Clip", importClip, 1, Wide},
      {"Dropout", importDropout, 1, Wide},
      {"Elu", importReal<named>},
      {"GeGLU", importReal<gated<gelu>>, 2},
      {"Gelu", importReal<gelu>},
      {"HardSigmoid", importReal<named>},
      {"HardSwish", importReal<named>},
      {"ImageScaler", importReal<scaleImage>},
      {"LeakyRelu", importReal<named>},
      {"Mish", importReal<mish>},
      {"PRelu", importPRelu, 2},
      {"ParametricSoftplus", importReal<named>},
      {"Relu", importRelu, 1, Wide},
      {"Scale", importReal<scale>},
      {"ScaledTanh", importReal<named>},
      {"Selu", importReal<named>},
      {"Shrink", importShrink, 1, Wide},
      {"Sigmoid", importReal<named>},
      {"Softplus", importReal<named>},
      {"Softsign", importReal<named>},
      {"SwiGLU", importReal<gated<swish>>, 2},
      {"Swish", importReal<swish>},
      {"Tanh", importReal<named>},
      {"ThresholdedRelu", importReal<named>},
  };
  return entries;
}

} // namespace ingot::onnx
