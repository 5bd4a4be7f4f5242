#include "compiler/import/armnn/Import.h"

#include "compiler/import/armnn/Layers.h"
#include "compiler/import/armnn/Tensors.h"
#include "compiler/import/common/Lacks.h"
#include "compiler/import/common/ModelBuilder.h"

namespace ingot::armnn {
namespace {

const Entry *findEntry(schema::Kind kind) {
  for (ArrayRef<Entry> group :
       {elementwiseLayers(), movementLayers(), indexingLayers(), poolLayers(), productLayers(),
        recurrentLayers(), reductionLayers()})
    for (const Entry &entry : group)
      if (entry.kind == kind)
        return &entry;
  return nullptr;
}

LogicalResult verifySupported(const File &file, Location loc) {
  Lacks lacks;
  for (size_t i : file.order) {
    const Layer &layer = file.layers[i];
    std::string name = schema::EnumNameKind(layer.kind());
    if (const Entry *entry = findEntry(layer.kind()); !entry && !layer.binding)
      lacks.add(name, layer.place());
    else if (std::string field = file.unknownField(layer); !field.empty())
      lacks.add(name.append(" with ").append(field), layer.place());
    else if (StringRef lack = entry && entry->lack ? entry->lack(file, layer) : ""; !lack.empty())
      lacks.add(name + " " + lack.str(), layer.place());
  }
  return lacks.report(loc);
}

/// A port without a name is named after its binding id.
std::vector<std::string> portNames(const File &file, ArrayRef<size_t> ports, StringRef stem) {
  std::vector<std::string> names;
  for (size_t i : ports) {
    const Layer &layer = file.layers[i];
    StringRef name = text(layer.base->name());
    names.push_back(name.empty() ? stem.str() + "_" + std::to_string(layer.binding->id())
                                 : name.str());
  }
  return makeUnique(std::move(names), stem);
}

LogicalResult addInputs(Graph &graph, ModelBuilder &model, const ImportOptions &options) {
  std::vector<std::string> names = portNames(graph.file, graph.file.inputs, "input");
  if (failed(options.verifyNames(names, graph.builder.getLoc())))
    return failure();
  for (auto [i, name] : llvm::zip_equal(graph.file.inputs, names)) {
    const schema::TensorInfo &info = graph.file.layers[i].output(0);
    if (!declaredShape(info) && !options.shapeFor(name))
      return emitError(graph.builder.getLoc())
             << "the network leaves the shape of input '" << name << "' open: give --input-shape";
    Value input = model.addInput(name, storedShape(info), [&](auto shape, Location loc) {
      return tensorType(info, shape, loc);
    });
    if (!input)
      return failure();
    graph.values[{i, 0}] = input;
    graph.keepsShapes = graph.keepsShapes && shapeOf(input) == storedShape(info);
  }
  return success();
}

std::string placeOf(const Layer &layer) {
  return schema::EnumNameKind(layer.kind()) + (" " + layer.place());
}

/// Tensors have no names of their own, so they go by their layers'.
void addTaps(const Graph &graph, ModelBuilder &model) {
  for (size_t i : graph.file.order) {
    const Layer &layer = graph.file.layers[i];
    for (size_t slot : llvm::seq(layer.binding ? 0 : layer.outputCount()))
      model.addTap(text(layer.base->name()).str() + ":" + std::to_string(slot), placeOf(layer),
                   graph.values.lookup({i, slot}));
  }
}

LogicalResult importLayers(Graph &graph) {
  for (size_t i : graph.file.order)
    for (Slot source : graph.file.layers[i].sources)
      graph.values.try_emplace(source);
  for (size_t i : graph.file.order) {
    const Layer &layer = graph.file.layers[i];
    if (layer.binding)
      continue;
    graph.builder.setLoc(NameLoc::get(graph.builder.getStringAttr(placeOf(layer))));
    const Entry &entry = *findEntry(layer.kind());
    Node node(graph, i);
    if (node.readInputs(entry.inputs, entry.plainInputs))
      entry.import(node);
    if (!node.hasDefinedOutputs())
      return failure();
  }
  return success();
}

} // namespace
} // namespace ingot::armnn

mlir::OwningOpRef<mlir::ModuleOp> ingot::importArmnn(llvm::MemoryBufferRef contents,
                                                     MLIRContext &context,
                                                     const ImportOptions &options) {
  using namespace armnn;
  Location loc = UnknownLoc::get(&context);
  if (!options.signature.empty()) {
    emitError(loc, "an Arm NN network has no signatures");
    return {};
  }
  std::optional<File> file = File::open(contents, loc);
  if (!file || failed(verifySupported(*file, loc)))
    return {};
  ModelBuilder model(context, options);
  Graph graph{*file, ImplicitLocOpBuilder::atBlockEnd(loc, &model.body())};
  if (failed(addInputs(graph, model, options)) || failed(importLayers(graph)))
    return {};
  for (auto [i, name] : llvm::zip_equal(file->outputs, portNames(*file, file->outputs, "output")))
    model.addOutput(name, graph.values.at(file->layers[i].sources.front()));
  if (options.taps)
    addTaps(graph, model);
  return model.finish();
}
