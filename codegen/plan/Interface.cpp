#include "codegen/plan/Interface.h"

#include "dialect/support/Signature.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace ingot {

static Port readPort(Type type, DictionaryAttr dictionary, const Twine &fallbackName) {
  NamedAttrList attributes(dictionary);
  auto name = dyn_cast_if_present<StringAttr>(attributes.get(signature::state));
  if (!name)
    name = dyn_cast_if_present<StringAttr>(attributes.get(signature::name));
  Port port;
  port.name = name ? name : StringAttr::get(type.getContext(), fallbackName);
  port.type = cast<RankedTensorType>(type);
  port.element = port.type.getElementType();
  port.initial = dyn_cast_if_present<ElementsAttr>(attributes.get(signature::initial));
  if (auto declared = dyn_cast_if_present<TypeAttr>(attributes.get(signature::declaredType))) {
    if (declared.getValue().isIntOrFloat())
      port.element = declared.getValue();
    if (auto quantized = dyn_cast<quant::UniformQuantizedType>(declared.getValue())) {
      port.scale = quantized.getScale();
      port.zeroPoint = quantized.getZeroPoint();
    }
  }
  return port;
}

Interface::Interface(func::FuncOp function) {
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    (function.getArgAttr(i, signature::state) ? state : inputs)
        .push_back(readPort(type, function.getArgAttrDict(i), "input" + Twine(i)));
  for (auto [i, type] : llvm::enumerate(function.getResultTypes().drop_back(state.size())))
    outputs.push_back(readPort(type, function.getResultAttrDict(i), "output" + Twine(i)));
  for (Port &port : state) {
    port.offset = roundUp(stateBytes, bufferAlignment);
    stateBytes = port.offset + port.bytes();
  }
}

std::vector<char> Interface::initialState() const {
  std::vector<char> bytes(stateBytes);
  for (const Port &port : state)
    if (port.initial)
      llvm::copy(ElementBytes(port.initial).bytes(), bytes.begin() + port.offset);
  return bytes;
}

static LogicalResult verifyState(func::FuncOp function) {
  unsigned arguments = function.getNumArguments(), results = function.getNumResults();
  for (; arguments && results && function.getArgAttr(arguments - 1, signature::state);
       --arguments, --results) {
    auto type = cast<RankedTensorType>(function.getArgumentTypes()[arguments - 1]);
    Attribute name = function.getArgAttr(arguments - 1, signature::state);
    if (name != function.getResultAttr(results - 1, signature::state) ||
        type != function.getResultTypes()[results - 1])
      return function.emitError("state ") << name << " needs a result of its name and type";
    if (!type.hasStaticShape())
      return function.emitError("state ")
             << name << " has the open shape " << describe(shapeOf(type))
             << ": fix its dimensions with --dim";
    Attribute initial = function.getArgAttr(arguments - 1, signature::initial);
    auto elements = dyn_cast_if_present<ElementsAttr>(initial);
    if (initial && (!elements || elements.getType() != type))
      return function.emitError("state ") << name << " needs initial elements of type " << type;
    if (elements && failed(verifyElements(function, elements)))
      return failure();
  }
  if (llvm::any_of(llvm::seq(arguments),
                   [&](unsigned i) { return function.getArgAttr(i, signature::state); }) ||
      llvm::any_of(llvm::seq(results),
                   [&](unsigned i) { return function.getResultAttr(i, signature::state); }))
    return function.emitError("state must follow the inputs and the outputs, in pairs");
  return success();
}

LogicalResult verifyInterface(func::FuncOp function) {
  for (Type type :
       llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !isShaped(tensor) || !isStorageType(tensor.getElementType()))
      return function.emitError("a model cannot take or return ") << type;
  }
  if (failed(verifyState(function)))
    return failure();
  Interface interface(function);
  for (const Port &port : llvm::concat<Port>(interface.inputs, interface.outputs, interface.state))
    if (!port.element.isInteger(1) &&
        port.element.getIntOrFloatBitWidth() != port.type.getElementTypeBitWidth())
      return function.emitError("cannot hold ") << port.element << " in " << port.type;
  for (const Port &port : interface.inputs)
    if (llvm::any_of(port.shape(),
                     [](Extent extent) { return extent.isOpen() && !asDimension(extent); }))
      return function.emitError("input '")
             << port.name << "' needs a number or a dimension for each extent";
  // Its first value is part of what is compiled.
  if (int64_t bytes = interface.stateBytes; bytes > INT32_MAX)
    return emitError(function.getLoc(), "the model keeps ")
           << bytes << " bytes of state, and the limit is 2 GiB";
  return success();
}

} // namespace ingot
