#include "codegen/package/Description.h"

#include "codegen/generate/Program.h"
#include "codegen/package/Footprint.h"
#include "codegen/print/Languages.h"
#include "codegen/print/Printer.h"
#include "dialect/support/Signature.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Mustache.h"

#include <set>

namespace ingot {
namespace {

using llvm::formatv;
using llvm::json::Array;
using llvm::json::Object;

/// The inside of a C string with exactly these bytes.
std::string escaped(StringRef text) {
  std::string result;
  llvm::raw_string_ostream out(result);
  for (unsigned char c : text.bytes()) {
    if (llvm::isPrint(c) && !StringRef("\"\\?").contains(c))
      out << c;
    else
      out << llvm::format("\\%03o", c);
  }
  return result;
}

std::string cType(const Port &port) {
  Type type = port.element;
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  bool isSigned = type.isSignlessInteger() && !type.isInteger(1);
  return formatv("{0}int{1}_t", isSigned ? "" : "u", port.type.getElementTypeBitWidth());
}

std::string summary(const Port &port) {
  if (port.element.isInteger(1))
    return formatv("'{0}': {1}, each 0 or 1", harmless(port.name), port.type);
  StringRef note = port.element.isF16()    ? ", as the bits of IEEE halves"
                   : port.element.isBF16() ? ", as the upper bits of floats"
                                           : "";
  return formatv("'{0}': {1}{2}", harmless(port.name), port.declaredType(), note);
}

std::string floatLiteral(double value) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%#.9gf", static_cast<float>(value));
  return text;
}

/// C has no empty arrays.
std::string arrayLiteral(ArrayRef<int64_t> numbers) {
  return numbers.empty()
             ? "{1}"
             : formatv("{{{0}}", llvm::make_range(numbers.begin(), numbers.end())).str();
}

/// A float holds every value of such a type.
bool canQuantize(const Port &port) {
  return port.scale != 0 && port.type.getElementTypeBitWidth() <= 16;
}

/// The ports of one variant.
class PortDescriber {
public:
  PortDescriber(StringRef library, StringRef suffix) : library(library), suffix(suffix) {}

  Array describe(ArrayRef<Port> ports, StringRef role) {
    Array all;
    for (auto [position, port] : llvm::enumerate(ports))
      all.push_back(describe(port, role, position));
    return all;
  }

  /// Of the ports so far.
  size_t extentCount = 0;

private:
  /// The inputs come first, and give the dimensions that do not depend on data.
  bool dependsOnData(const Port &port, bool isInput) {
    bool depends = false;
    for (Extent extent : port.shape())
      for (Extent dimension : dimensionsOf(extent))
        depends |= isInput ? (given.insert(dimension.stored()), false)
                           : !given.contains(dimension.stored());
    return depends;
  }

  Object describe(const Port &port, StringRef role, size_t position) {
    bool isInput = role == "input";
    std::string function = formatv("{0}{1}_{2}_{3}", library, suffix, role, position);
    std::string className = formatv("{0}{1}{2}", role, position, suffix);
    auto shape = llvm::map_to_vector(
        port.shape(), [](Extent extent) { return isBounded(extent) ? extent.greatest() : -1; });
    bool hasBound = !llvm::is_contained(shape, -1);
    int64_t elements = hasBound ? product(shape).stored() : 0;
    Object data{{"role", role},
                {"position", position},
                {"comma", parameters.empty() ? "" : ","},
                {"const", isInput ? "const " : ""},
                {"function", function},
                {"MACRO", StringRef(function).upper()},
                {"Class", llvm::convertToCamelFromSnakeCase(className, /*capitalizeFirst=*/true)},
                {"summary", summary(port)},
                {"text", escaped(port.name)},
                {"type", cType(port)},
                {"rank", shape.size()},

                {"shape", arrayLiteral(shape)},
                {"elements", std::to_string(elements)},
                {"bytes", std::to_string(elements * byteWidth(port.type.getElementType()))},
                {"scale", floatLiteral(port.scale)},
                {"zeroPoint", formatv(port.zeroPoint < 0 ? "({0})" : "{0}", port.zeroPoint).str()}};
    data["parameter"] = parameter(isInput ? "in " : "out ", port.name);
    data["firstExtent"] = std::exchange(extentCount, extentCount + shape.size());
    data["dependsOnData"] = dependsOnData(port, isInput);
    data["dequantize"] = port.scale != 0 && !isInput;
    data["quantize"] = isInput && canQuantize(port);
    if (isInput && canQuantize(port)) {
      int64_t count = int64_t{1} << port.type.getElementTypeBitWidth();
      int64_t least = (port.type.getElementType().isUnsignedInteger() ? 0 : -count / 2);
      data["leastQuanta"] = std::to_string(least - port.zeroPoint);
      data["mostQuanta"] = std::to_string(least + count - 1 - port.zeroPoint);
    }
    return data;
  }

  /// The prefix keeps a name clear of keywords.
  std::string parameter(StringRef prefix, StringRef tensor) {
    constexpr size_t longest = 40;
    std::string stem = snakeCase((prefix + tensor.take_back(longest)).str()), name = stem;
    for (size_t number = parameters.size(); !parameters.insert(name).second; ++number)
      name = formatv("{0}_{1}", stem, number);
    return name;
  }

  StringRef library, suffix;
  llvm::StringSet<> parameters;
  std::set<int64_t> given;
};

/// What a reset writes: all of the state but its caches, and the room in its rings.
Array describeResets(const Interface &interface) {
  Array resets;
  int64_t source = 0;
  auto add = [&](int64_t offset, int64_t bytes) {
    if (bytes > 0)
      resets.push_back(Object{{"offset", std::to_string(offset)},
                              {"bytes", std::to_string(bytes)},
                              {"source", std::to_string(std::exchange(source, source + bytes))}});
  };
  if (!interface.hasCaches() && !interface.hasHistories())
    return add(0, interface.stateBytes), resets;
  for (const Port &port : interface.state)
    add(port.keptOffset,
        port.length.empty() ? (port.history ? bufferAlignment : 0) + port.bytes().stored() : 0);
  return resets;
}

Array describeCaches(const Interface &interface) {
  Array caches;
  for (const Port &length : interface.state) {
    const Port *cache = llvm::find_if(interface.state, [&](const Port &port) {
      return !port.length.empty() && signature::lengthState(port.length) == length.name;
    });
    if (cache != interface.state.end())
      caches.push_back(Object{{"position", caches.size()},
                              {"text", escaped(cache->length)},
                              {"capacity", cache->shape()[0].text()},
                              {"offset", std::to_string(length.keptOffset)}});
  }
  return caches;
}

llvm::json::Value describeStream(ModuleOp variant) {
  Operation *model = variant.lookupSymbol(signature::entry);
  auto number = [&](StringRef name) {
    return std::to_string(model->getAttrOfType<IntegerAttr>(name).getInt());
  };
  if (!model->hasAttr(signature::latency))
    return false;
  return Object{{"latency", number(signature::latency)},
                {"field", number(signature::receptiveField)}};
}

/// Its table of sizes goes at `stateBytes`, which grows.
Object describeShapes(ModuleOp variant, size_t index, StringRef library, int64_t &stateBytes) {
  Interface interface = interfaceOf(variant);
  std::string suffix = shapesSuffix(variant);
  PortDescriber describer(library, suffix);
  Array inputs = describer.describe(interface.inputs, "input");
  Array outputs = describer.describe(interface.outputs, "output");
  Array ports = inputs;
  llvm::append_range(ports, outputs);
  Object data{{"index", index},
              {"suffix", suffix},
              {"extentCount", describer.extentCount},
              {"Suffix", llvm::convertToCamelFromSnakeCase(StringRef(suffix).ltrim('_'), true)},
              {"inputs", std::move(inputs)},
              {"outputs", std::move(outputs)},
              {"ports", std::move(ports)}};
  if (auto label = variant->getAttrOfType<StringAttr>(program::shapes))
    data[variant->hasAttr(program::entry) ? "entry" : "label"] = harmless(label);
  data["inputCount"] = interface.inputs.size();
  data["outputCount"] = interface.outputs.size();
  data["SUFFIX"] = StringRef(suffix).upper();
  auto sizes = variant->getAttrOfType<DictionaryAttr>(program::sizes);
  data["open"] = sizes != nullptr;
  data["hasOpenInputs"] =
      llvm::any_of(interface.inputs, [](const Port &port) { return port.shape().isOpen(); });
  if (sizes) {
    data["sizesOffset"] = std::to_string(stateBytes = roundUp(stateBytes, 8));
    stateBytes += 8 * plan::SizeProgram::from(sizes).slots;
  }
  return data;
}

} // namespace

std::string shapesSuffix(ModuleOp variant) {
  auto label = variant->getAttrOfType<StringAttr>(program::shapes);
  if (!label)
    return "";
  std::string text;
  for (char c : label.getValue())
    if (c != '=' || text.empty() || llvm::isDigit(text.back()))
      text += c;
  return "_" + snakeCase(text);
}

Object describeLibrary(ArrayRef<ModuleOp> variants, ArrayRef<ModuleOp> shapes,
                       const LibraryOptions &options) {
  llvm::SetVector<StringRef> targets;
  int64_t arenaBytes = 0, weightBytes = 0, stackBytes = 0;
  llvm::StringMap<int64_t> flashBytes;
  for (ModuleOp variant : variants) {
    StringRef target = cantFail(targetOf(variant)).label();
    Footprint footprint(variant);

    stackBytes = std::max(stackBytes, footprint.stackBytes);
    flashBytes[target] += footprint.codeBytes;
    // A target's shapes share their weights.
    if (targets.insert(target))
      flashBytes[target] += variant->getAttrOfType<ElementsAttr>(program::weights).getNumElements();
    arenaBytes =
        std::max(arenaBytes, variant->getAttrOfType<IntegerAttr>(program::arenaBytes).getInt());
    weightBytes = std::max(weightBytes,
                           variant->getAttrOfType<ElementsAttr>(program::weights).getNumElements());
  }
  Interface interface = interfaceOf(variants.back());
  // The tables of sizes last from one call to the next, so they follow the state.
  int64_t stateBytes = interface.stateBytes;
  Array described;
  for (size_t index : llvm::seq(shapes.size())) {
    // Each target has a table of its own length.
    int64_t start = stateBytes;
    for (size_t at = index; at < variants.size(); at += shapes.size()) {
      int64_t end = start;
      Object own = describeShapes(variants[at], index, options.name, end);
      stateBytes = std::max(stateBytes, end);
      if (at == index)
        described.push_back(std::move(own));
    }
  }
  const Port *random = llvm::find_if(
      interface.state, [](const Port &port) { return port.name == signature::random; });
  bool isRandom = random != interface.state.end();
  // Large numbers are text, which Mustache would print as floats.
  return Object{
      {"name", options.name},
      {"NAME", StringRef(options.name).upper()},
      {"runtime", options.usesRuntime},
      {"targets", llvm::join(targets, ", ")},
      {"alignment", bufferAlignment},
      {"stateBytes", std::to_string(options.usesRuntime ? 0 : stateBytes)},
      {"anyOpen", stateBytes != interface.stateBytes},
      {"entries", shapes.front()->hasAttr(program::entry)},
      {"hasCaches", interface.hasCaches()},
      {"caches", describeCaches(interface)},
      {"resets", describeResets(interface)},
      {"parameters", describeParameters(variants)},
      {"stream", describeStream(variants.back())},
      {"random", isRandom},
      {"randomOffset", std::to_string(isRandom ? random->keptOffset : 0)},

      {"arenaBytes", std::to_string(options.usesRuntime ? 0 : arenaBytes)},
      {"weightBytes", std::to_string(weightBytes)},
      {"stackBytes", std::to_string(stackBytes)},
      {"flashBytes",
       std::to_string(llvm::sum_of(
           llvm::map_range(flashBytes, [](auto &entry) { return entry.second; }), int64_t{0}))},
      {"quantizes", llvm::any_of(shapes,
                                 [](ModuleOp each) {
                                   return llvm::any_of(interfaceOf(each).inputs, canQuantize);
                                 })},
      {"inputCount", interface.inputs.size()},
      {"outputCount", interface.outputs.size()},
      {"firstSuffix", shapesSuffix(shapes.front())},
      {"shapeCount", shapes.size()},
      {"shapes", std::move(described)}};
}

Object describeKeptState(const Interface &interface) {
  Array states;
  for (const Port &port : interface.state) {
    prim::Layout rows = port.history ? port.history->rows : prim::Layout();
    states.push_back(Object{{"position", states.size()},
                            {"declared", std::to_string(port.offset)},
                            {"kept", std::to_string(port.keptOffset)},
                            {"bytes", port.bytes().text()},
                            {"element", byteWidth(port.type.getElementType())},
                            {"rank", port.history ? llvm::json::Value(rows.rank()) : false},
                            {"extents", arrayLiteral(rows.shape)},
                            {"strides", arrayLiteral(rows.offset.strides)}});
  }
  return Object{{"hasHistories", interface.hasHistories()},
                {"stateBytes", std::to_string(interface.stateBytes)},
                {"states", std::move(states)}};
}

llvm::json::Value describeParameters(ArrayRef<ModuleOp> variants) {
  if (!preparationOf(variants.front()))
    return false;
  int64_t blockBytes = 0, arenaBytes = 0;
  for (ModuleOp preparation : llvm::map_range(variants, preparationOf)) {
    blockBytes =
        std::max(blockBytes, preparation->getAttrOfType<IntegerAttr>(program::blockBytes).getInt());
    arenaBytes =
        std::max(arenaBytes, preparation->getAttrOfType<IntegerAttr>(program::arenaBytes).getInt());
  }
  Array list;
  for (const Port &port : interfaceOf(preparationOf(variants.front())).inputs)
    list.push_back(Object{{"position", list.size()},
                          {"text", escaped(port.name)},
                          {"rank", port.shape().size()},
                          {"shape", arrayLiteral(port.shape())}});
  return Object{
      {"count", list.size()},
      {"blockBytes", std::to_string(blockBytes)},
      {"bytes", roundUp(Extent(bufferAlignment) + blockBytes + arenaBytes, bufferAlignment).text()},
      {"list", std::move(list)}};
}

Object describeSizes(ModuleOp variant) {
  auto program = plan::SizeProgram::from(variant->getAttrOfType<DictionaryAttr>(program::sizes));
  Array steps, errors;
  for (ArrayRef<int32_t> step = program.steps; !step.empty(); step = step.drop_front(4))
    steps.push_back(
        formatv("{{ingot::SizeOp({0}), {1}, {2}, {3}}", step[0], step[1], step[2], step[3]).str());
  for (const std::string &error : program.errors)
    errors.push_back(escaped(error));
  return Object{{"steps", std::move(steps)}, {"errors", std::move(errors)}};
}

std::string render(StringRef name, const llvm::json::Value &data) {
  auto textOf = [](StringRef stem) { return supportFile((stem + ".mustache").str()); };
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::mustache::MustacheContext context(allocator, saver);
  llvm::mustache::Template pattern(textOf(name), context);
  bool usesRuntime = data.getAsObject()->getBoolean("runtime") == true;
  pattern.registerPartial("functions", textOf(usesRuntime ? "runtime" : "standalone").str());

  pattern.overrideEscapeCharacters(llvm::mustache::EscapeMap());
  std::string text;
  llvm::raw_string_ostream out(text);
  pattern.render(data, out);
  return text;
}

} // namespace ingot
