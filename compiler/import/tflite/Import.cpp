#include "compiler/import/tflite/Import.h"

#include "compiler/import/common/ModelBuilder.h"
#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Tensors.h"

namespace ingot::tflite {

std::vector<std::string> portNames(const File &file, bool inputs) {
  const schema::Signature &signature = orDefaults(file.signature());
  DenseMap<int64_t, SmallVector<StringRef>> given;
  for (const auto *entry : list(inputs ? signature.inputs() : signature.outputs()))
    given[entry->tensor()].push_back(text(entry->name()));
  std::vector<std::string> names;
  for (int32_t index : list(inputs ? file.main().inputs() : file.main().outputs())) {
    SmallVector<StringRef> &left = given[index];
    names.emplace_back(left.empty() ? text(file.main().tensors()->Get(index)->name()) : left[0]);
    if (left.size() > 1)
      left.erase(left.begin());
  }
  return makeUnique(std::move(names), inputs ? "input" : "output");
}

namespace {

LogicalResult addInputs(Graph &graph, ModelBuilder &model, const ImportOptions &options) {
  std::vector<std::string> names = portNames(graph.program.file, /*inputs=*/true);
  if (failed(options.verifyNames(names, graph.program.builder.getLoc())))
    return failure();
  for (auto [i, name] : llvm::enumerate(names)) {
    int32_t index = graph.table.inputs()->Get(i);
    const schema::Tensor &tensor = graph.tensor(index);
    if (isHeldAsBits(tensor) && options.valueFor(name))
      return emitError(graph.program.builder.getLoc())
             << "--input-value cannot fix " << tensorsOf(tensor.type()) << ", such as '" << name
             << "'";
    Value input = model.addInput(name, toShape(tensor.shape()), [&](auto shape, Location loc) {
      return tensorType(tensor, shape, loc);
    });
    if (!input)
      return failure();
    if (isHeldAsBits(tensor))
      model.declareInput(typeOfBits(tensor, input.getContext()));
    graph.write(index, input);
  }
  return success();
}

LogicalResult addOutputs(Graph &graph, ModelBuilder &model) {
  ImplicitLocOpBuilder &builder = graph.program.builder;
  for (auto [i, name] : llvm::enumerate(portNames(graph.program.file, /*inputs=*/false))) {
    builder.setLoc(NameLoc::get(builder.getStringAttr("output '" + name + "'")));
    int32_t index = graph.table.outputs()->Get(i);
    Value output = graph.read(index);
    if (!output)
      return failure();
    model.addOutput(name, output);
    if (isHeldAsBits(graph.tensor(index)))
      model.declareOutput(typeOfBits(graph.tensor(index), output.getContext()));
  }
  return success();
}

void addTaps(Graph &graph, ModelBuilder &model) {
  for (uint32_t i : llvm::seq(list(graph.table.operators()).size()))
    for (int32_t index : list(graph.table.operators()->Get(i)->outputs()))
      if (!graph.imaginary.contains(index) && !isHeldAsBits(graph.tensor(index)))
        model.addTap(text(graph.tensor(index).name()), graph.program.file.place(graph.table, i),
                     graph.valueOf(index));
}

/// Entries share their resource variables, and nothing else.
void addStates(const Program &program, ModelBuilder &model, StringRef entry) {
  std::vector<std::string> names;
  for (const State &state : program.states)
    names.push_back(state.isResource || entry.empty() ? state.name
                                                      : entry.str() + "." + state.name);
  for (auto [state, name] : llvm::zip_equal(program.states, makeUnique(std::move(names), "state")))
    model.addState(name, state.current, state.initial);
}

} // namespace
} // namespace ingot::tflite

namespace ingot {

OwningOpRef<ModuleOp> importTflite(llvm::MemoryBufferRef contents, MLIRContext &context,
                                   const ImportOptions &options) {
  Location loc = UnknownLoc::get(&context);
  std::optional<tflite::File> file =
      tflite::File::open(contents, options.signature, options.entry, loc);
  if (!file || failed(tflite::verifySupported(*file, loc)))
    return {};
  ModelBuilder model(context, options);
  tflite::Program program(*file, model.body(), &context);
  program.options = &options;
  tflite::Graph graph(program, file->main());
  if (failed(tflite::addInputs(graph, model, options)) || failed(graph.importOperators()) ||
      failed(tflite::addOutputs(graph, model)))
    return {};
  if (options.taps)
    tflite::addTaps(graph, model);
  tflite::addStates(program, model, options.entry);
  program.random.addState(model);
  return model.finish();
}

} // namespace ingot
