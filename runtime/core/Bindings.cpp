#include "core/Bindings.h"

#include <algorithm>

namespace ingot::runtime {

Status Bindings::allocate(VariantList variants) {
  size_t ports = 0;
  for (const ingot_variant_info *each : variants)
    ports = std::max(ports, each->input_count + each->output_count + each->tap_count);
  INGOT_TRY(bound.allocate(ports));
  INGOT_TRY(pointers.allocate(ports));
  INGOT_TRY(own.allocate(pointers.size()));
  for (const ingot_variant_info *each : variants) {
    variant = each;
    for (size_t port = each->input_count; port < firstTap() + each->tap_count; ++port)
      if (isOwn(port) && tensorAt(port).greatest_bytes != SIZE_MAX)
        INGOT_TRY(own[port].reserve(tensorAt(port).greatest_bytes));
  }
  return INGOT_OK;
}

const ingot_tensor_info &Bindings::tensorAt(size_t port) const {
  // The taps follow the outputs in one list.
  return port < variant->input_count ? *variant->inputs[port]
                                     : *variant->outputs[port - variant->input_count];
}

bool Bindings::isOwn(size_t port) const {
  return port >= firstTap() || (variant->is_open && port >= variant->input_count &&
                                !bound[port].data && !bound[port].device);
}

uint8_t *Bindings::startOf(size_t port) const {
  return isOwn(port) ? own[port].data() : static_cast<uint8_t *>(bound[port].data);
}

Status Bindings::bind(Role role, size_t index, const Binding &binding) {
  const bool isInput = role == Role::Input;
  if (const size_t count = isInput ? variant->input_count : variant->output_count; index >= count)
    return fail(INGOT_INVALID_ARGUMENT, "there is no %s %zu: the model has %zu",
                isInput ? "input" : "output", index, count);
  const size_t port = isInput ? index : variant->input_count + index;
  if (!variant->is_open)
    INGOT_TRY(checkFit(port, binding));
  bound[port] = binding;
  return INGOT_OK;
}

Status Bindings::checkFit(size_t port, const Binding &binding) const {
  const ingot_tensor_info &tensor = tensorAt(port);
  const char *role = port < variant->input_count ? "input" : "output";
  size_t bytes = 0;
  if (__builtin_mul_overflow(tensor.bytes, stepCount, &bytes))
    return fail(INGOT_INVALID_ARGUMENT, "%s '%s' is too large for %zu steps", role, tensor.name,
                stepCount);
  if (bytes && !binding.data && !binding.device)
    return fail(INGOT_INVALID_ARGUMENT, "%s '%s' has no buffer", role, tensor.name);
  const bool isOpenOutput = variant->is_open && port >= variant->input_count;
  if (binding.device || isOpenOutput ? binding.bytes < bytes : binding.bytes != bytes) {
    const Status status =
        fail(isOpenOutput ? INGOT_OUTPUT_TOO_SMALL : INGOT_INVALID_ARGUMENT,
             "%s '%s' takes %zu bytes, not %zu", role, tensor.name, bytes, binding.bytes);
    return stepCount == 1 ? status
                          : fail(status, "%s, in %zu steps", ingot_last_error(), stepCount);
  }
  if (reinterpret_cast<uintptr_t>(binding.data) % ingot_type_size(tensor.type))
    return fail(INGOT_INVALID_ARGUMENT, "%s '%s' must be aligned to %zu bytes", role, tensor.name,
                ingot_type_size(tensor.type));
  return INGOT_OK;
}

Status Bindings::checkApart(size_t output, size_t other) const {
  const auto start = [&](size_t port) {
    return reinterpret_cast<uintptr_t>(bound[port].data) + bound[port].origin;
  };
  const auto end = [&](size_t port) { return start(port) + tensorAt(port).bytes * stepCount; };
  if (bound[output].whole == bound[other].whole &&
      std::max(start(output), start(other)) < std::min(end(output), end(other)))
    return fail(INGOT_INVALID_ARGUMENT, "the buffer of output '%s' overlaps that of '%s'",
                tensorAt(output).name, tensorAt(other).name);
  return INGOT_OK;
}

Status Bindings::check(bool hasOutputSizes) {
  currentStep = 0;
  for (size_t port = 0; port < variant->input_count; ++port)
    INGOT_TRY(checkFit(port, bound[port]));
  if (hasOutputSizes)
    return checkOutputs();
  seek(0);
  return INGOT_OK;
}

Status Bindings::checkOutputs() {
  for (size_t port = variant->input_count; port < firstTap() + variant->tap_count; ++port) {
    if (size_t bytes = 0; isOwn(port)) {
      if (__builtin_mul_overflow(tensorAt(port).bytes, port < firstTap() ? stepCount : 1, &bytes))
        return failToAllocate(SIZE_MAX);
      INGOT_TRY(own[port].reserve(bytes));
      continue;
    }
    INGOT_TRY(checkFit(port, bound[port]));
    for (size_t other = 0; other < port; ++other)
      if (!isOwn(other))
        INGOT_TRY(checkApart(port, other));
  }
  seek(currentStep);
  return INGOT_OK;
}

void Bindings::seek(size_t step) {
  currentStep = step;
  for (size_t port = 0; port < firstTap() + variant->tap_count; ++port) {
    uint8_t *const data = startOf(port);
    pointers[port] = data && port < firstTap() ? data + step * tensorAt(port).bytes : data;
  }
}

} // namespace ingot::runtime
