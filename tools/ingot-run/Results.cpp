#include "Results.h"

#include "Error.h"
#include "Files.h"
#include "Npy.h"
#include "Summary.h"
#include "core/Memory.h"

#include <algorithm>

namespace ingot::run {
namespace {

using Arrays = std::vector<NamedArray>;

/// An array of zeros for each tensor, with room for every step.
Arrays makeRoom(Session::Tensors tensors, size_t steps, bool hasStepAxis) {
  Arrays arrays;
  for (const ingot_tensor_info *tensor : tensors) {
    Shape shape = shapeOf(*tensor);
    std::ranges::replace(shape, -1, 0);
    if (hasStepAxis)
      shape.insert(shape.begin(), int64_t(steps));
    size_t bytes = 0;
    if (__builtin_mul_overflow(steps, tensor->bytes, &bytes) || bytes > PTRDIFF_MAX / 2)
      throw std::bad_alloc();
    arrays.push_back({tensor->name, tensor->type, std::move(shape), std::string(bytes, '\0')});
  }
  return arrays;
}

void dequantizeAll(Arrays &arrays, Session::Tensors tensors) {
  for (size_t i = 0; i < arrays.size(); ++i)
    if (tensors[i]->scale != 0)
      arrays[i] = dequantize(arrays[i], *tensors[i]);
}

void writeOutputs(const Arrays &outputs, Session::Tensors tensors, const Options &options,
                  size_t run) {
  if (!options.outputs.empty())
    writeFile(options.outputs[run], formatNpz(outputs));
  for (const TensorFile &file : findFiles(tensors, options.outputFiles, "output")) {
    if (file.isNpy())
      writeFile(file.path, formatNpy(outputs[file.tensor]));
    else
      writeRawFile(file.path, outputs[file.tensor].bytes);
  }
}

void loadState(Session &session, const std::string &path) {
  const std::string saved = readFile(path);
  if (ingot_session_restore_state(session.get(), saved.data(), saved.size()) != INGOT_OK)
    throw InputError(path + ": " + ingot_last_error());
}

/// The session finds room for outputs with open extents, as only a run may tell how much they need.
Arrays runFeed(Session &session, const Feed &feed, bool hasStepAxis) {
  const bool isOpen = session.info().variant->is_open;
  Arrays outputs = isOpen ? Arrays() : makeRoom(session.outputs(), feed.steps, hasStepAxis);
  session.setSteps(feed.steps);
  for (size_t i = 0; i < feed.inputs.size(); ++i)
    session.bindInput(i, feed.inputs[i].data(), feed.inputs[i].size());
  for (size_t i = 0; i < outputs.size(); ++i)
    session.bindOutput(i, outputs[i].bytes.data(), outputs[i].bytes.size());
  session.run();
  if (isOpen)
    outputs = makeRoom(session.outputs(), feed.steps, hasStepAxis);
  for (size_t i = 0; isOpen && i < outputs.size(); ++i) {
    const void *data = nullptr;
    check(ingot_session_get_output(session.get(), i, &data));
    runtime::copyBytes(outputs[i].bytes.data(), data, outputs[i].bytes.size());
  }
  return outputs;
}

} // namespace

// Each step reports every tap, in order.
void TapRecorder::record(void *context, const ingot_tensor_info *tensor, const void *data) {
  auto &self = *static_cast<TapRecorder *>(context);
  NamedArray &array = self.arrays[self.calls++ % self.arrays.size()];
  std::copy_n(tensor->shape, tensor->rank, array.shape.end() - ptrdiff_t(tensor->rank));
  if (self.calls <= self.arrays.size())
    array.bytes.clear();
  array.bytes.append(static_cast<const char *>(data), tensor->bytes);
}

void computeResults(Session &session, TapRecorder &taps, const Series &series,
                    const Options &options) {
  if (!options.taps.empty() && session.taps().empty())
    throw InputError("the artifact has no taps: compile the model with --taps");
  if (!options.taps.empty())
    taps.arrays = makeRoom(session.taps(), series.front().steps, options.steps);
  if (!options.loadState.empty())
    loadState(session, options.loadState);
  for (size_t run = 0; run < series.size(); ++run) {
    Arrays outputs;
    try {
      session.setInputShapes(series[run].shapes);
      outputs = runFeed(session, series[run], options.steps);
    } catch (const Error &error) {
      throw Error(error.status(),
                  (series.size() > 1 ? options.inputs[run] + ": " : "") + error.what());
    }
    const Labels labels = readLabels(session.outputs(), options);
    if (options.dequantize) {
      dequantizeAll(outputs, session.outputs());
      dequantizeAll(taps.arrays, session.taps());
    }
    printSummary(outputs, labels, options);
    writeOutputs(outputs, session.outputs(), options, run);
  }
  if (!options.taps.empty())
    writeFile(options.taps, formatNpz(taps.arrays));
  if (!options.saveState.empty()) {
    const std::vector<uint8_t> saved = session.saveState();
    writeFile(options.saveState, std::string(saved.begin(), saved.end()));
  }
}

} // namespace ingot::run
