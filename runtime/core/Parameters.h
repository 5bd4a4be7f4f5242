// A session's replaceable weights, which other threads hand over between its runs.
#pragma once

#include "core/Error.h"

#include <atomic>

namespace ingot::runtime {

class Parameters {
public:
  void open(const ingot_parameter_table *own, const void *ownWeights) {
    table = own;
    weights = ownWeights;
  }

  [[nodiscard]] Status prepare(const ingot_array *arrays, const void *file, size_t count,
                               void *memory) const {
    const char *name = nullptr;
    const char *reason = table ? table->prepare(weights, arrays, file, count, memory, &name) : none;
    if (!reason)
      return INGOT_OK;
    return name ? fail(INGOT_INVALID_ARGUMENT, "the parameter '%s' %s", name, reason)
                : fail(INGOT_INVALID_ARGUMENT, "%s", reason);
  }

  [[nodiscard]] Status offer(const void *memory) {
    if (memory && (!table || reinterpret_cast<uintptr_t>(memory) % INGOT_ALIGNMENT ||
                   *static_cast<const void *const *>(memory) != weights))
      return fail(INGOT_INVALID_ARGUMENT, "%s",
                  table ? "the memory was not prepared for this model and variant" : none);
    offered.store(memory, std::memory_order_release);
    return INGOT_OK;
  }

  /// As a run starts: the block that it reads.
  const void *take() {
    const void *memory = offered.load(std::memory_order_acquire);
    taken.store(memory, std::memory_order_release);
    return memory ? static_cast<const char *>(memory) + INGOT_ALIGNMENT : weights;
  }

  const void *inUse() const { return taken.load(std::memory_order_acquire); }

private:
  static constexpr const char *none = "the model has no parameters: compile it with --parameter";

  const ingot_parameter_table *table = nullptr;
  const void *weights = nullptr;
  std::atomic<const void *> offered = nullptr, taken = nullptr;
};

} // namespace ingot::runtime
