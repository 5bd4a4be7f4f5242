#include "Info.h"

#include "Elements.h"
#include "Error.h"
#include "Text.h"
#include "ingot/runtime.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace ingot::run {

static void printTensors(const char *role, Session::Tensors tensors) {
  for (const ingot_tensor_info *tensor : tensors) {
    std::printf("  %-8s %s: %s %s", role, printable(tensor->name).c_str(),
                ingot_type_name(tensor->type), formatShape(*tensor).c_str());
    for (size_t axis = 0; tensor->formulas && axis < tensor->rank; ++axis)
      if (tensor->shape[axis] < 0 && tensor->greatest_shape[axis] >= 0 &&
          !std::strchr(tensor->formulas[axis], ' '))
        std::printf(", %s in %" PRId64 "..%" PRId64, printable(tensor->formulas[axis]).c_str(),
                    tensor->least_shape[axis], tensor->greatest_shape[axis]);
    if (tensor->scale != 0)
      std::printf(", scale %.9g, zero point %" PRId32, double(tensor->scale), tensor->zero_point);
    if (*tensor->length)
      std::printf(", a cache of %s rows", printable(tensor->length).c_str());
    if (*tensor->operators)
      std::printf(", from %s", printable(tensor->operators).c_str());
    std::puts("");
  }
}

std::string variantName(const ingot_variant_info &variant) {
  return std::string(variant.target) + (*variant.cpu ? " " : "") + variant.cpu;
}

void printModelInfo(const ingot_model_info &model) {
  std::printf("producer: %s\nformat version: %" PRIu32 "\nstate: %zu bytes\n", model.producer,
              model.format_version, model.state_bytes);
  printTensors("state", {model.state, model.state_count});
  for (size_t i = 0; i < model.variant_count; ++i) {
    const ingot_variant_info &variant = *model.variants[i];
    std::printf("variant %zu: %s\n", i, variantName(variant).c_str());
    if (*variant.entry)
      std::printf("  entry    %s\n", printable(variant.entry).c_str());
    printTensors("input", {variant.inputs, variant.input_count});
    printTensors("output", {variant.outputs, variant.output_count});
    printTensors("tap", {variant.taps, variant.tap_count});
    std::printf("  weights  %zu bytes\n", variant.weight_bytes);
    if (variant.is_open && !variant.arena_bytes)
      std::puts("  arena    grows with the sizes");
    else
      std::printf("  arena    %zu bytes\n", variant.arena_bytes);
    if (variant.launches)
      std::printf("  launches %" PRIu64 "\n", variant.launches);
  }
}

void printDevices(const char *openClLibrary) {
  size_t count = 0;
  const auto print = [](void *counter, const ingot_device_info *device) {
    ++*static_cast<size_t *>(counter);
    std::printf("%s%s\n  platform: %s\n  version:  %s, driver %s\n", device->name,
                device->is_gpu ? " (GPU)" : "", device->platform, device->version,
                device->driver_version);
    std::printf("  limits:   %zu items and %" PRIu64 " KiB in a work-group; %" PRIu64
                " MiB in a buffer, %" PRIu64 " MiB in all\n",
                device->max_group_size, device->local_bytes >> 10,
                device->max_allocation_bytes >> 20, device->global_bytes >> 20);
  };
  check(ingot_list_devices(openClLibrary, print, &count));
  if (count == 0)
    throw InputError("no OpenCL device is available");
}

} // namespace ingot::run
