#include "compiler/import/armnn/Node.h"

#include "compiler/import/armnn/Tensors.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::armnn {

Operand Node::read(size_t i) {
  Slot source = layer.sources[i];
  Operand operand{graph.values.at(source), &file.layers[source.first].output(source.second)};
  // A slot may read its tensor under another shape or scale.
  const schema::InputSlot &slot = *layer.base->inputs()->Get(i);
  if (!slot.overridden() || !require(slot.info(), "a type for its overridden input " + Twine(i)))
    return operand;
  Type element = elementType(*slot.info(), builder.getLoc());
  hasFailed = !element;
  return {reinterpret(reshape(operand.value, storedShape(*slot.info())), element), slot.info()};
}

bool Node::readInputs(unsigned least, unsigned plain) {
  require(layer.sources.size() >= least, "at least " + Twine(least) + " inputs");
  for (size_t i : llvm::seq(layer.sources.size())) {
    inputs.push_back(read(i));
    require(i >= plain || !isPerChannel(*inputs.back().info), "one scale for input " + Twine(i));
  }
  return !hasFailed;
}

bool Node::hasDefinedOutputs() {
  for (size_t i : llvm::seq(layer.outputCount()))
    if (auto slot = graph.values.find({position, i}); slot != graph.values.end() && !slot->second)
      fail("has no output " + Twine(i));
  return !hasFailed;
}

Values Node::allInputs() const {
  return llvm::map_to_vector(inputs, [](Operand operand) { return operand.value; });
}

SmallVector<int64_t> Node::integers(size_t i, StringRef role) {
  return evaluate(inputs[i].value, role);
}

Operand Node::stored(const schema::ConstTensor *tensor, const Twine &role) {
  if (!require(tensor, "its " + role))
    return {};
  const schema::TensorInfo &info = *tensor->info();
  RankedTensorType type = tensorType(info, storedShape(info), builder.getLoc());
  hasFailed = !type;
  if (hasFailed)
    return {};
  Type storage = storageType(type.getElementType());
  int64_t size = type.getNumElements() * byteWidth(storage);
  std::optional<ArrayRef<char>> data = file.data(*tensor);
  if (!require(data && std::ssize(*data) == size, Twine(size) + " bytes for its " + role))
    return {};
  std::vector<char> truths;
  if (type.getElementType().isInteger(1)) {
    llvm::transform(*data, std::back_inserter(truths), [](char byte) { return byte != 0; });
    data = truths;
  }
  return {ConstantOp::create(builder, type, makeElements(type.clone(storage), *data)), &info};
}

Value Node::withScales(Operand weights, int64_t axis) {
  if (hasFailed || !isPerChannel(*weights.info) || isFloat(weights.value))
    return weights.value;
  SmallVector<double> scales = scalesOf(*weights.info);
  ArrayRef<int64_t> shape = shapeOf(weights.value);
  Type storage = storageOf(weights.value);
  ElementsAttr elements = evaluateOperators(weights.value);
  if (!require(elements && !isBool(weights.value) && byteWidth(storage) <= 2,
               "a constant of 8 or 16 bits where there is a scale for each channel") ||
      !require(axis < std::ssize(shape) && shape[axis] == std::ssize(scales),
               "a scale for each channel, not " + Twine(scales.size())))
    return {};
  Type element = quantizedType(storage, scales, Shape(scales.size(), 0), axis);
  return ConstantOp::create(builder, RankedTensorType::get(shape, element), elements);
}

Value Node::convert(Value input, Type element) {
  if (hasFailed || elementOf(input) == element)
    return input;
  if (isQuantized(input))
    return convert(create<DequantizeOp>(builder.getF32Type(), input), element);
  if (isa<quant::QuantizedType>(element))
    return create<QuantizeOp>(element, real(input));
  return create<CastOp>(element, input);
}

Value Node::real(Operand operand) {
  return hasFailed ? Value() : real(withScales(operand, operand.info->axis()));
}

bool Node::hasChannelsFirst(schema::Layout layout) {
  if (layout < schema::Layout::MIN || layout > schema::Layout::MAX)
    unknown("data layout", layout);
  return layout == schema::Layout::NCHW || layout == schema::Layout::NCDHW;
}

Value Node::enter(Value input, schema::Layout layout) {
  return hasChannelsFirst(layout) ? moveAxis(input, 1, -1) : input;
}

Value Node::leave(Value result, schema::Layout layout) {
  // Converting first leaves the transpose last, where the next layer can undo it.
  result = asOutput(result);
  return hasChannelsFirst(layout) ? moveAxis(result, -1, 1) : result;
}

Type Node::outputType(size_t i) {
  if (!require(i < layer.outputCount(), "an output " + Twine(i)) ||
      !require(layer.kind() == schema::Kind::Constant || !isPerChannel(layer.output(i)),
               "one scale for output " + Twine(i)))
    return {};
  Type type = elementType(layer.output(i), builder.getLoc());
  hasFailed = !type;
  // Arm NN's optimizer overrides what this one output declares.
  bool isProbability =
      type && layer.kind() == schema::Kind::Softmax && storageType(type).isUnsignedInteger(8);
  return isProbability ? probabilityType(storageType(type)) : type;
}

std::optional<Shape> Node::storedOutputShape() const {
  return graph.keepsShapes && layer.outputCount() > 0 ? declaredShape(layer.output(0))
                                                      : std::nullopt;
}

static Shape withoutOnes(ArrayRef<int64_t> shape) {
  return llvm::filter_to_vector(shape, [](int64_t extent) { return extent != 1; });
}

void Node::define(Value value, size_t i) {
  if (!require(i < layer.outputCount(), "an output " + Twine(i)) ||
      !graph.values.contains({position, i}))
    return;
  std::optional<Shape> shape = declaredShape(layer.output(i));
  // Arm NN lets a network add and drop axes of extent 1, and has no results of rank 0 but Rank's.
  if (shape && (graph.keepsShapes || rankOf(value) == 0)) {
    if (withoutOnes(*shape) != withoutOnes(shapeOf(value)))
      fail("gives output " + Twine(i) + " the shape " + describe(shapeOf(value)) +
           ", but the file says " + describe(*shape));
    value = reshape(value, *shape);
  } else if (rankOf(value) == 0 && layer.kind() != schema::Kind::Rank) {
    value = reshape(value, 1);
  }
  defineUnchecked(value, i);
}

void Node::defineUnchecked(Value value, size_t i) {
  if (auto slot = graph.values.find({position, i}); slot != graph.values.end())
    slot->second = asOutput(value, i);
}

} // namespace ingot::armnn
