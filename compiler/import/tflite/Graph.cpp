#include "compiler/import/tflite/Graph.h"

#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Tensors.h"

namespace ingot::tflite {

size_t Program::addState(StringRef name, Type type, ElementsAttr initial) {
  BlockArgument argument = builder.getBlock()->addArgument(type, builder.getLoc());
  states.push_back({name.str(), argument, argument, initial});
  return states.size() - 1;
}

LogicalResult Graph::importOperators() {
  ImplicitLocOpBuilder &builder = program.builder;
  for (uint32_t i : llvm::seq(list(table.operators()).size())) {
    builder.setLoc(NameLoc::get(builder.getStringAttr(program.file.place(table, i))));
    const schema::Operator &op = *table.operators()->Get(i);
    const Entry &entry = *findEntry(program.file, op);
    auto import = [&](bool imaginaryPart) {
      Node node(*this, op, imaginaryPart);
      if (!importSplice(node) && node.readInputs(entry.required))
        entry.import(node);
      return node.hasReadOptions();
    };
    if (!import(/*imaginaryPart=*/false))
      return failure();
    // An operator that only moves complex numbers is imported once for each of their parts.
    int32_t output = list(op.outputs()).size() > 0 ? op.outputs()->Get(0) : absent;
    if (output != absent && isComplex(tensor(output)) && !imaginary.contains(output) &&
        !import(/*imaginaryPart=*/true))
      return failure();
  }
  return success();
}

/// LiteRT starts an int8 variable at its zero point, and any other at 0.
Value Graph::readVariable(int32_t index) {
  const schema::Tensor &stored = tensor(index);
  RankedTensorType type = tensorType(stored, toShape(stored.shape()), program.builder.getLoc());
  if (!type)
    return {};
  Type storage = storageType(type.getElementType());
  int32_t zero = Quantization(type.getElementType()).zero();
  ElementsAttr initial;
  if (storage.isSignlessInteger(8) && zero != 0)
    initial = DenseElementsAttr::get(type.clone(storage), static_cast<int8_t>(zero));
  size_t state = variables[index] = program.addState(text(stored.name()), type, initial);
  return program.states[state].current;
}

Value Graph::read(int32_t index) {
  Value &value = values[index];
  if (value)
    return value;
  const schema::Tensor &stored = tensor(index);
  if (openSlices.contains(index))
    return value = openSlices[index].build(program.builder);
  ArrayRef<char> data = program.file.data(stored);
  if (stored.is_variable() && data.empty())
    return value = readVariable(index);
  if (!stored.is_variable() &&
      (!data.empty() || stored.sparsity() || llvm::is_contained(list(stored.shape()), 0))) {
    value = makeConstant(stored, data, program.builder);
    if (value && isComplex(stored))
      imaginary[index] = makeConstant(stored, data, program.builder, /*imaginary=*/true);
    else if (stored.type() == schema::TensorType::FLOAT32)
      value = program.options->parameterFor(text(stored.name()), value, [] { return false; });
    return value;
  }
  emitError(program.builder.getLoc())
      << "tensor '" << text(stored.name())
      << (data.empty() ? "' is read before anything writes it" : "' is both variable and constant");
  return {};
}

void Graph::write(int32_t index, Value value) {
  values[index] = value;
  if (auto variable = variables.find(index); variable != variables.end())
    program.states[variable->second].current = value;
}

} // namespace ingot::tflite
