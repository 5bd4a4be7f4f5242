#include "compiler/import/tflite/Node.h"

#include "compiler/import/tflite/Tensors.h"
#include "compiler/passes/decompose/Decompose.h"

namespace ingot::tflite {

bool Node::readInputs(unsigned required) {
  for (int32_t index : list(table.inputs())) {
    bool isTensor = index != absent && graph.tensor(index).type() != schema::TensorType::RESOURCE;
    inputs.push_back(isTensor && !hasFailed ? graph.read(index) : Value());
    hasFailed = hasFailed || (isTensor && !inputs.back());
    if (isTensor && imaginaryPart && isComplex(graph.tensor(index)))
      inputs.back() = imaginaryInput(inputs.size() - 1);
  }
  for (unsigned i : llvm::seq(required))
    require(input(i) != nullptr, "a tensor as input " + Twine(i));
  return !hasFailed;
}

ArrayRef<Value> Node::allInputs() {
  require(!llvm::is_contained(inputs, Value()), "a tensor for every input");
  return inputs;
}

Value Node::plainInput(size_t i) {
  return input(i) && isQuantized(input(i)) ? reinterpret(input(i), storageOf(input(i))) : input(i);
}

Value Node::imaginaryInput(size_t i) {
  Value part = graph.imaginary.lookup(table.inputs()->Get(i));
  require(part != nullptr, "a complex tensor of its own subgraph as input " + Twine(i));
  return part;
}

bool Node::hasReadOptions() {
  for (const void *stored : {table.options(), table.later_options()}) {
    bool isTyped = stored == table.options()
                       ? table.options_type() != schema::Options::NONE
                       : table.later_options_type() != schema::LaterOptions::NONE;
    if (isTyped && hasFields(stored) && !llvm::is_contained(optionsRead, stored))
      fail("has the options of another operator");
  }
  if (custom)
    for (const auto &[key, option] : *custom)
      // TensorFlow leaves its own notes, and the type T, among the options.
      if (!option.second && !key.starts_with('_') && key != "T")
        fail("has the unknown option '" + key + "'");
  return !hasFailed;
}

void Node::expectOutputType(schema::TensorType type) {
  if (outputType() && type != schema::TensorType::FLOAT32)
    require(type == outputTensor().type(), "an output of the type that its options name");
}

void Node::expectCount(int32_t stated, size_t count) {
  require(stated == 0 || std::cmp_equal(stated, count),
          "the " + Twine(stated) + " parts that its options name, not " + Twine(count));
}

Activation Node::activation(schema::Activation code) {
  constexpr std::array known{Activation::None, Activation::Relu, Activation::Relu1,
                             Activation::Relu6, Activation::Tanh};
  auto index = static_cast<size_t>(code);
  if (index < known.size())
    return known[index];
  fail("has the unsupported activation " + Twine(static_cast<int>(code)));
  return Activation::None;
}

SmallVector<int64_t> Node::integers(size_t i, StringRef role) {
  Value tensor = input(i);
  SmallVector<int64_t> numbers = evaluate(tensor, role);
  if (tensor != input(i))
    graph.write(table.inputs()->Get(i), tensor);
  return numbers;
}

int64_t Node::integer(size_t i, StringRef role) {
  SmallVector<int64_t> numbers = integers(i, role);
  return require(numbers.size() == 1, "one " + role) ? numbers.front() : 0;
}

Shape Node::extents(size_t i, StringRef role, int64_t least) {
  if (!input(i) || evaluateOperators(input(i)))
    return integers(i, role);
  return extentsOf(plainInput(i), role, least);
}

Extent Node::extent(size_t i, StringRef role) {
  Shape all = extents(i, role);
  return require(all.size() == 1, "one " + role) ? all.front() : Extent(0);
}

Type Node::declaredType(const flatbuffers::Vector<int32_t> *indices, size_t i, StringRef role) {
  if (!require(i < list(indices).size() && indices->Get(i) != absent,
               "a tensor as " + role + " " + Twine(i)))
    return {};
  Type type = elementType(graph.tensor(indices->Get(i)), builder.getLoc());
  hasFailed = !type;
  return type;
}

Type Node::outputType(size_t i) { return declaredType(table.outputs(), i, "output"); }

Type Node::intermediateType(size_t i) {
  return declaredType(table.intermediates(), i, "intermediate");
}

void Node::define(Value value, size_t i) {
  value = reinterpret(value, outputType(i));
  if (hasFailed)
    return;
  int32_t index = table.outputs()->Get(i);
  if (std::optional<IntRange> range = packedRange(graph.tensor(index).type())) {
    value = maximum(value, like(value, static_cast<double>(range->min)));
    value = minimum(value, like(value, static_cast<double>(range->max)));
  }
  if (!require(!graph.tensor(index).is_variable(), "outputs that are not variables"))
    return;
  if (imaginaryPart)
    graph.imaginary[index] = value;
  else
    graph.write(index, value);
}

void Node::defineComplex(Value real, Value imaginary) {
  define(real);
  if (!hasFailed && require(isComplex(outputTensor()), "a complex output"))
    graph.imaginary[table.outputs()->Get(0)] = imaginary;
}

void Node::update(size_t i, Value value) {
  if (hasFailed)
    return;
  int32_t index = table.inputs()->Get(i);
  value = reshape(value, shapeOf(input(i)));
  if (require(graph.tensor(index).is_variable(), "a variable tensor as input " + Twine(i)))
    graph.write(index, value);
}

} // namespace ingot::tflite
