#include "compiler/import/onnx/Node.h"

#include "compiler/evaluate/Scalars.h"
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Graph.h"
#include "compiler/import/onnx/Operators.h"
#include "compiler/passes/decompose/Decompose.h"

#include "llvm/ADT/StringExtras.h"

namespace ingot::onnx {
namespace {

/// The kinds of attributes, by their codes.
enum Kind { Real = 1, Integer, Text, Tensor, Body, Reals, Integers, Texts, Sparse = 11 };

template <typename T>
SmallVector<T> numbersOf(ElementsAttr elements) {
  SmallVector<T> numbers;
  ElementBytes bytes(elements);
  bool areFloats = isa<FloatType>(elements.getElementType());
  withStorageType(elements.getElementType(), [&](auto tag) {
    for (int64_t k : llvm::seq(elements.getNumElements())) {
      Scalar scalar = widen(bytes.at<decltype(tag)>(k));
      numbers.push_back(areFloats ? static_cast<T>(asFloat(scalar)) : static_cast<T>(scalar));
    }
  });
  return numbers;
}

} // namespace

Node::Node(Graph &graph, const schema::Node &proto, int64_t opset)
    : OperatorBuilder(graph.program.builder), opset(opset), graph(graph), proto(proto),
      inputsRead(proto.inputs_size()), attributesRead(proto.attributes_size()) {}

bool Node::readInputs(unsigned required, unsigned allowed) {
  takes = allowed;
  for (const std::string &name : proto.inputs()) {
    FailureOr<Binding> value = name.empty() ? Binding() : graph.read(name);
    if (mlir::failed(value))
      return setFailed(), false;
    require(!value->sequence || (takes & Sequences), "a tensor, not the sequence '" + name + "'");
    formats.push_back(value->format);
    inherited = inherited ? inherited : value->format;
    isApproximate = isApproximate || value->isApproximate;
    inputs.push_back(std::move(*value));
  }
  for (unsigned i : llvm::seq(required))
    require(input(i) || binding(i).sequence, "a tensor as input " + Twine(i));
  inputsRead.reset();
  if (!(takes & Bits))
    inherited = formats.empty() ? nullptr : formats.front();
  if (!(takes & (Bits | Wide)))
    convertInputs();
  return !hasFailed;
}

void Node::convertInputs() {
  takes &= ~(Bits | Wide);
  for (Binding &given : inputs)
    if (given.tensor && given.format && given.format->isWide())
      given = Value(narrowed({*this, given.tensor, given.format}));
}

void Node::refuseUnread() {
  for (auto [i, attribute] : llvm::enumerate(proto.attributes()))
    // ONNX keeps names that start with two underscores for the notes of tools.
    if (!attributesRead[i] && !attribute.name().starts_with("__") && find(attribute.name()))
      fail("has the attribute '" + attribute.name() + "', which Ingot does not support here");
  for (auto [i, given] : llvm::enumerate(inputs))
    if (!inputsRead[i] && (given.tensor || given.sequence))
      fail("has an input " + Twine(i) + ", '" + proto.inputs(i) +
           "', which Ingot does not support here");
}

void Node::ignore(std::initializer_list<StringRef> names) {
  for (StringRef name : names) {
    auto isNamed = [&](const schema::Attribute &attribute) { return attribute.name() == name; };
    if (auto found = llvm::find_if(proto.attributes(), isNamed); found != proto.attributes().end())
      attributesRead.set(found - proto.attributes().begin());
  }
}

Binding Node::binding(size_t i) const {
  if (i >= inputs.size())
    return {};
  inputsRead.set(i);
  return inputs[i];
}

const Format &Node::formatOf(size_t i) const {
  if (!input(i))
    return Format::named("float");
  return formats[i] ? *formats[i] : Format::of(elementOf(input(i)));
}

const Format *Node::wideFormat(size_t i) const {
  const Format *format = binding(i).format;
  return (takes & Wide) && format && format->isWide() ? format : nullptr;
}

Values Node::allInputs() {
  inputsRead.set();
  Values tensors = llvm::map_to_vector(inputs, std::mem_fn(&Binding::tensor));
  require(!llvm::is_contained(tensors, Value()), "a tensor for every input");
  return tensors;
}

ElementsAttr Node::known(Value tensor) {
  return tensor && !hasFailed ? evaluateOperators(tensor) : ElementsAttr();
}

SmallVector<double> Node::knownReals(Value tensor) {
  ElementsAttr elements = known(tensor);
  return elements ? numbersOf<double>(elements) : SmallVector<double>();
}

ElementsAttr Node::needKnown(size_t i, StringRef role) {
  constexpr int64_t longest = 1 << 24;
  if (!require(input(i) && surely(product(shapeOf(input(i))) <= longest),
               "a short tensor for its " + role))
    return {};
  ElementsAttr elements = known(input(i));
  require(elements != nullptr, "to know its " + role + " at compile time, but '" + proto.inputs(i) +
                                   "' depends on the model's inputs");
  return elements;
}

Shape Node::extents(size_t i, StringRef role, int64_t least) {
  return known(input(i)) ? integers(i, role) : extentsOf(input(i), role, least);
}

Extent Node::extent(size_t i, StringRef role) {
  Shape numbers = extents(i, role);
  return require(numbers.size() == 1, "one " + role) ? numbers.front() : Extent(0);
}

std::optional<Shape> Node::extentsFrom(StringRef name, size_t i, int64_t least) {
  return has(name) || !input(i) ? integersFrom(name, i) : extents(i, name, least);
}

Shape Node::integers(size_t i, StringRef role) {
  ElementsAttr elements = needKnown(i, role);
  if (!elements || !require(formatOf(i).kind != Format::Float, "integers for its " + role))
    return {};
  return Shape(numbersOf<int64_t>(elements));
}

SmallVector<double> Node::reals(size_t i, StringRef role) {
  ElementsAttr elements = needKnown(i, role);
  if (!elements)
    return {};
  if (!binding(i).format || !binding(i).format->isDouble())
    return numbersOf<double>(elements);
  return llvm::map_to_vector(numbersOf<int64_t>(elements),
                             [](int64_t bits) { return std::bit_cast<double>(bits); });
}

int64_t Node::integer(size_t i, StringRef role) {
  Shape numbers = integers(i, role);
  return require(numbers.size() == 1, "one " + role) ? numbers.front().stored() : 0;
}

double Node::real(size_t i, StringRef role) {
  SmallVector<double> numbers = reals(i, role);
  return require(numbers.size() == 1, "one " + role) ? numbers.front() : 0;
}

std::optional<Shape> Node::integersFrom(StringRef name, size_t i) {
  if (has(name))
    return intsAttr(name);
  return input(i) ? std::optional(integers(i, name)) : std::nullopt;
}

const schema::Attribute *Node::find(StringRef name) const {
  for (const schema::Attribute &attribute : proto.attributes())
    if (attribute.name() == name)
      return attribute.reference().empty() ? &attribute : graph.argument(attribute.reference());
  return nullptr;
}

const schema::Attribute *Node::attribute(StringRef name, int kind, bool required) {
  constexpr std::array kinds{
      "a float", "an integer",       "a string",           "a tensor",
      "a graph", "a list of floats", "a list of integers", "a list of strings"};
  const schema::Attribute *found = find(name);
  ignore(name);
  bool fits = found ? found->kind() == kind : !required;
  return require(fits, kinds[kind - Real] + (" as its attribute '" + name + "'")) ? found : nullptr;
}

int64_t Node::intAttr(StringRef name, std::optional<int64_t> otherwise) {
  const schema::Attribute *found = attribute(name, Integer, !otherwise);
  return found ? found->integer() : otherwise.value_or(0);
}

float Node::floatAttr(StringRef name, std::optional<float> otherwise) {
  const schema::Attribute *found = attribute(name, Real, !otherwise);
  return found ? found->real() : otherwise.value_or(0);
}

StringRef Node::stringAttr(StringRef name, std::optional<StringRef> otherwise) {
  const schema::Attribute *found = attribute(name, Text, !otherwise);
  return found ? StringRef(found->text()) : otherwise.value_or("");
}

size_t Node::choice(StringRef name, ArrayRef<StringRef> known) {
  StringRef given = stringAttr(name, known.front());
  size_t index = llvm::find(known, given) - known.begin();
  if (index < known.size())
    return index;
  fail("has the " + name + " '" + given + "', which is not one of " + llvm::join(known, ", "));
  return 0;
}

Shape Node::intsAttr(StringRef name, ArrayRef<int64_t> otherwise) {
  const schema::Attribute *found = attribute(name, Integers, false);
  return found ? Shape(found->integers().begin(), found->integers().end()) : Shape(otherwise);
}

SmallVector<float> Node::floatsAttr(StringRef name) {
  const schema::Attribute *found = attribute(name, Reals, false);
  return found ? llvm::to_vector_of<float>(found->reals()) : SmallVector<float>();
}

SmallVector<StringRef> Node::stringsAttr(StringRef name) {
  const schema::Attribute *found = attribute(name, Texts, false);
  return found ? llvm::to_vector_of<StringRef>(found->texts()) : SmallVector<StringRef>();
}

Binding Node::tensorAttr(StringRef name) {
  const schema::Attribute *found = find(name);
  bool isSparse = found && found->kind() == Sparse;
  ignore(name);
  if (!isSparse && !attribute(name, Tensor, true))
    return {};
  DataFiles &files = graph.program.files;
  Value value = isSparse ? makeConstant(found->sparse(), files, builder)
                         : makeConstant(found->tensor(), files, builder);
  hasFailed = !value;
  return {value, Format::withCode((isSparse ? found->sparse().values() : found->tensor()).type())};
}

const Format &Node::typeAttr(StringRef name) {
  int64_t code = intAttr(name);
  const Format *format = Format::withCode(code);
  if (format && format->isNumeric())
    return *format;
  fail("gives " + typeName(code) + ", which Ingot does not support");
  return Format::named("float");
}

Bindings Node::inlineGraph(StringRef name, ArrayRef<Binding> arguments) {
  const schema::Attribute *found = attribute(name, Body, true);
  if (!found)
    return {};
  // The model's size counts a graph once, and where it is written.
  Program &program = graph.program;
  bool isOwn = llvm::is_contained(llvm::make_pointer_range(proto.attributes()), found);
  if (!isOwn || !inlined.insert(found).second) {
    FailureOr<int64_t> count = program.countNodes(found->graph().nodes());
    hasFailed = mlir::failed(count);
    program.repeatsLeft -= count.value_or(0) + 1;
    if (!require(program.repeatsLeft >= 0, "the model's loops to unroll into at most " +
                                               Twine(Program::mostRepeats) + " nodes"))
      return {};
  }
  FailureOr<Bindings> results = graph.runNested(found->graph(), arguments);
  hasFailed = mlir::failed(results);
  return results.value_or(Bindings());
}

size_t Node::outputCount() const { return proto.outputs_size(); }

bool Node::wants(size_t i) const { return i < outputCount() && graph.needs(proto.outputs(i)); }

Value Node::cast(Value input, Type element) {
  if (input && elementOf(input).isF32() && element.isF16())
    return create<ClampOp>(element, input, FloatAttr(), FloatAttr());
  return OperatorBuilder::cast(input, element);
}

void Node::requireExact() {
  if (isApproximate)
    fail("rounds or compares doubles that Ingot computes with the precision of floats, so its "
         "result could be wrong");
}

void Node::define(Binding value, size_t i) {
  if (hasFailed || !wants(i))
    return;
  if (inherited && !value.format) {
    Type carrier = inherited->carrier(builder.getContext());
    if (takes & Bits)
      value.format = inherited;
    else if (!((takes & Wide) && inherited->isWide()) &&
             elementOf(value.tensor) == (inherited->isDouble() ? builder.getF32Type() : carrier))
      value = {convert({*this, value.tensor}, *inherited), inherited};
  }
  if (value.format && value.format->isDouble())
    value.isApproximate = isApproximate;
  else if (value.tensor &&
           (value.format ? value.format->kind != Format::Float : !isFloat(value.tensor)))
    requireExact();
  defineAsIs(std::move(value), i);
}

void Node::defineAsIs(Binding value, size_t i) {
  constexpr int64_t longestFolded = 1024;
  if (hasFailed || !wants(i))
    return;
  auto isConstant = [](const Binding &input) {
    return !input.tensor || input.tensor.getDefiningOp<ConstantOp>();
  };
  if (value.tensor && !isConstant(value) && llvm::all_of(inputs, isConstant) &&
      surely(product(shapeOf(value.tensor)) <= longestFolded))
    if (ElementsAttr elements = known(value.tensor))
      value.tensor = ConstantOp::create(builder, value.tensor.getType(), elements);
  graph.write(proto.outputs(i), std::move(value));
}

} // namespace ingot::onnx
