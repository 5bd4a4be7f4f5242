// Operators whose results are known without running the model.
#include "compiler/import/onnx/Graph.h"
#include "compiler/import/onnx/Operators.h"

namespace ingot::onnx {
namespace {

void importConstant(Node &node) {
  Type f32 = node.builder.getF32Type(), i64 = node.builder.getI64Type();
  if (node.has("value_float"))
    return node.define(node.scalar(node.floatAttr("value_float")));
  if (node.has("value_int"))
    return node.define(node.reshape(node.constant(node.intAttr("value_int"), i64), {}));
  if (node.has("value_ints"))
    return node.define(node.constant(node.intsAttr("value_ints"), i64));
  if (node.has("value_floats")) {
    SmallVector<float> values = node.floatsAttr("value_floats");
    return node.define(node.constant<float>(std::ssize(values), f32, values));
  }
  if (node.has("sparse_value"))
    return node.defineAsIs(node.tensorAttr("sparse_value"));
  // Like an initialiser, it is read when it is first needed, and once however often a loop unrolls.
  const schema::Attribute *value = node.find("value");
  node.ignore("value");
  if (node.require(value && value->has_tensor() && node.outputCount() == 1,
                   "one output, and a tensor or numbers as its value"))
    node.graph.write(node.proto.outputs(0), value->tensor());
}

void importIdentity(Node &node) { node.defineAsIs(node.binding(0)); }

void importShape(Node &node) {
  ShapeRef shape = shapeOf(node.input());
  int64_t rank = std::ssize(shape);
  auto bound = [&](int64_t axis) { return std::clamp<int64_t>(axis + (axis < 0) * rank, 0, rank); };
  int64_t begin = bound(node.intAttr("start", 0)), end = bound(node.intAttr("end", rank));
  node.defineAsIs(
      node.constant(shape.slice(begin, std::max(end, begin) - begin), node.builder.getI64Type()));
}

} // namespace

ArrayRef<Entry> constantOperators() {
  static constexpr Entry entries[] = {
      {"Constant", importConstant, 0},
      {"Identity", importIdentity, 1, Sequences | Bits},
      {"Shape", importShape, 1, Bits},
  };
  return entries;
}

} // namespace ingot::onnx
