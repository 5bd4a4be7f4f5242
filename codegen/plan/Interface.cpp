#include "codegen/plan/Interface.h"

#include "dialect/prim/PrimOps.h"
#include "dialect/support/Signature.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace ingot {

/// `next` is the type of a state's result.
static Port readPort(Type type, DictionaryAttr dictionary, const Twine &fallbackName,
                     Type next = {}) {
  NamedAttrList attributes(dictionary);
  auto name = dyn_cast_if_present<StringAttr>(attributes.get(signature::state));
  if (!name)
    name = dyn_cast_if_present<StringAttr>(attributes.get(signature::name));
  Port port;
  port.name = name ? name : StringAttr::get(type.getContext(), fallbackName);
  port.type = cast<RankedTensorType>(type);
  if (auto length = dyn_cast_if_present<StringAttr>(attributes.get(signature::length))) {
    port.length = length;
    port.type = tensorType(joined(port.shape()[0].greatest(), port.shape().drop_front()),
                           port.type.getElementType());
  }
  if (auto history = dyn_cast_if_present<DictionaryAttr>(attributes.get(signature::history))) {
    Shape strides(history.getAs<DenseI64ArrayAttr>("strides").asArrayRef());
    port.history = {{Shape(port.shape()), {0, strides}, {}, {}},
                    shapeOf(cast<RankedTensorType>(next))[0] - port.shape()[0],
                    history.getAs<ElementsAttr>("initial")};
    port.type = cast<RankedTensorType>(history.getAs<TypeAttr>("type").getValue());
  }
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

int64_t Port::keptBytes() const {
  if (!history)
    return bytes();
  // The history moves only in a run that adds fewer rows than it has.
  int64_t rows = history->rows.shape[0], room = history->added.greatest();
  return bufferAlignment + bytes() / rows * ((maybe(history->added < rows) ? 2 : 1) * rows + room);
}

Interface::Interface(func::FuncOp function) {
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (function.getArgAttr(i, signature::state))
      state.push_back(
          readPort(type, function.getArgAttrDict(i), "",
                   function.getResultTypes().take_back(function.getNumArguments() - i).front()));
    else
      inputs.push_back(readPort(type, function.getArgAttrDict(i), "input" + Twine(i)));
  }
  for (auto [i, type] : llvm::enumerate(function.getResultTypes().drop_back(state.size())))
    outputs.push_back(readPort(type, function.getResultAttrDict(i), "output" + Twine(i)));
  for (int64_t end = 0; Port &port : state) {
    port.offset = roundUp(end, bufferAlignment);
    port.keptOffset = roundUp(stateBytes, bufferAlignment);
    end = port.offset + port.bytes();
    stateBytes = port.keptOffset + port.keptBytes();
  }
}

bool Interface::hasHistories() const {
  return llvm::any_of(state, [](const Port &port) { return port.history.has_value(); });
}

bool Interface::isStream() const {
  return !state.empty() && !hasCaches() &&
         llvm::any_of(inputs, [](const Port &port) { return port.shape().isOpen(); });
}

bool Interface::hasCaches() const {
  return llvm::any_of(state, [](const Port &port) { return !port.length.empty(); });
}

std::vector<char> Interface::initialState() const {
  std::vector<char> bytes;
  for (bool isDense = hasCaches(); const Port &port : state) {
    int64_t start = isDense ? std::ssize(bytes) : port.offset;
    if (port.length.empty())
      bytes.resize(start + port.bytes());
    if (port.initial)
      llvm::copy(ElementBytes(port.initial).bytes(), bytes.begin() + start);
  }
  return bytes;
}

std::vector<char> Interface::keptInitialState() const {
  if (!hasHistories())
    return initialState();
  std::vector<char> bytes;
  for (const Port &port : state) {
    if (port.length.empty())
      bytes.resize(bytes.size() + (port.history ? bufferAlignment : 0) + port.bytes());
    if (port.initial)
      llvm::copy(ElementBytes(port.history ? port.history->initial : port.initial).bytes(),
                 bytes.end() - port.bytes().stored());
  }
  return bytes;
}

/// `next` is the type of its result.
static LogicalResult verifyCache(func::FuncOp function, unsigned argument, RankedTensorType next) {
  auto type = cast<RankedTensorType>(function.getArgumentTypes()[argument]);
  auto isLength = [&](BlockArgument other) {
    auto name = function.getArgAttrOfType<StringAttr>(other.getArgNumber(), signature::state);
    auto dimension = function.getArgAttrOfType<StringAttr>(argument, signature::length);
    return name && dimension && name == signature::lengthState(dimension) &&
           shapeOf(other) == Shape{1} && elementOf(other).isInteger(64);
  };
  ShapeRef shape = shapeOf(type);
  if (shape.empty() || next.getRank() != type.getRank() || shape.drop_front().isOpen() ||
      shapeOf(next).drop_front() != shape.drop_front() ||
      next.getElementType() != type.getElementType() || !isBounded(shape[0]) ||
      function.getArgAttr(argument, signature::initial) ||
      llvm::none_of(function.getArguments(), isLength) ||
      !assume(shapeOf(next)[0] <= shape[0].greatest(), function.getLoc(), "room in its cache"))
    return function.emitError("the cache ")
           << function.getArgAttr(argument, signature::state)
           << " needs a bounded number of rows of one type, and a state that counts them";
  return success();
}

/// Only the compiler makes one, so this does no more than keep `Interface` from going astray.
static bool isHistory(func::FuncOp function, unsigned argument, unsigned result) {
  auto history = function.getArgAttrOfType<DictionaryAttr>(argument, signature::history);
  auto concat = function.front().back().getOperand(result).getDefiningOp<prim::ConcatOp>();
  return history && history.getAs<TypeAttr>("type") &&
         history.getAs<DenseI64ArrayAttr>("strides") && concat && concat.getAxis() == 0 &&
         concat.getParts().front() == function.getArgument(argument);
}

static LogicalResult verifyState(func::FuncOp function) {
  unsigned arguments = function.getNumArguments(), results = function.getNumResults();
  for (; arguments && results && function.getArgAttr(arguments - 1, signature::state);
       --arguments, --results) {
    auto type = cast<RankedTensorType>(function.getArgumentTypes()[arguments - 1]);
    Attribute name = function.getArgAttr(arguments - 1, signature::state);
    if (function.getArgAttr(arguments - 1, signature::length) &&
        name == function.getResultAttr(results - 1, signature::state)) {
      if (failed(verifyCache(function, arguments - 1,
                             cast<RankedTensorType>(function.getResultTypes()[results - 1]))))
        return failure();
      continue;
    }
    if (function.getArgAttr(arguments - 1, signature::history)) {
      if (!isHistory(function, arguments - 1, results - 1))
        return function.emitError("state ") << name << " is not a history";
      continue;
    }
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
