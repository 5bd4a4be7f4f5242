// An LV2 plug-in. Its `capture` control picks among the *.parameters files in its bundle, counted
// from 1 in the order of their names. 0 is the capture that it was built with.
#include "amplifier.hpp"

#include <lv2/core/lv2.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <vector>

namespace {

class Plugin {
public:
  /// Hosts do this away from the audio thread.
  explicit Plugin(const char *bundle) {
    if (model.status() != AMPLIFIER_STATUS_OK)
      throw std::runtime_error(amplifier_error(model.status()));
    std::set<std::filesystem::path> paths;
    for (const auto &entry : std::filesystem::directory_iterator(bundle))
      if (entry.path().extension() == ".parameters")
        paths.insert(entry.path());
    for (const std::filesystem::path &path : paths)
      load(path);
  }

  void run(uint32_t samples) {
    const bool isLoaded =
        *ports[Capture] >= 1 && *ports[Capture] <= static_cast<float>(captures.size());
    amplifier_set_parameters(model.session(),
                             isLoaded ? captures[static_cast<size_t>(*ports[Capture]) - 1].get()
                                      : nullptr);
    // A host may give any number of samples, and one buffer for both signals.
    std::array<float, amplifier_model::Input0::elements> block{};
    for (size_t done = 0; done < samples; done += block.size()) {
      const size_t count = std::min(block.size(), samples - done);
      const std::array<int64_t, 3> shape{1, 1, static_cast<int64_t>(count)};
      const int64_t *shapes = shape.data();
      std::copy_n(ports[In] + done, count, block.data());
      if (model.setInputShapes(&shapes) || model.run(block.data(), ports[Out] + done))
        std::fill_n(ports[Out] + done, count, 0.0F);
    }
  }

  enum Port : uint8_t { In, Out, Capture };
  std::array<float *, 3> ports{};
  amplifier_model model;

private:
  void load(const std::filesystem::path &path) {
    std::ifstream file(path, std::ios::binary);
    const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});
    auto &memory = captures.emplace_back(std::make_unique<amplifier_parameter_memory>());
    amplifier_message message;
    if (amplifier_prepare_file(model.session(), bytes.data(), bytes.size(), memory.get(), message))
      throw std::runtime_error(path.string() + ": " + message);
  }

  std::vector<std::unique_ptr<amplifier_parameter_memory>> captures;
};

LV2_Handle instantiate(const LV2_Descriptor *, double, const char *bundle,
                       const LV2_Feature *const *) {
  try {
    return new Plugin(bundle);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "amplifier: %s\n", error.what());
    return nullptr;
  }
}

Plugin &pluginOf(LV2_Handle handle) { return *static_cast<Plugin *>(handle); }

constexpr LV2_Descriptor descriptor = {
    "urn:ingot:amplifier",
    instantiate,
    [](LV2_Handle handle, uint32_t port, void *data) {
      pluginOf(handle).ports[port] = static_cast<float *>(data);
    },
    [](LV2_Handle handle) { pluginOf(handle).model.reset(); },
    [](LV2_Handle handle, uint32_t samples) { pluginOf(handle).run(samples); },
    nullptr,
    [](LV2_Handle handle) { delete &pluginOf(handle); },
    nullptr};

} // namespace

LV2_SYMBOL_EXPORT const LV2_Descriptor *lv2_descriptor(uint32_t index) {
  return index == 0 ? &descriptor : nullptr;
}
