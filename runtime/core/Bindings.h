// The caller's buffers, checked on behalf of every back end.
#pragma once

#include "core/Shapes.h"

#include <algorithm>

namespace ingot::runtime {

enum class Role { Input, Output };

/// Host memory at `data`, or else an OpenCL buffer.
struct Binding {
  void *data = nullptr;
  _cl_mem *device = nullptr;
  size_t bytes = 0;
  /// The buffer that `device` is, or is a part of, and where in it `device` starts. For a buffer
  /// over host memory: null, and its address.
  _cl_mem *whole = nullptr;
  size_t origin = 0;
};

/// A buffer for each *port*: the inputs, then the outputs, then the taps. Those of taps are its
/// own, and so are those of an open variant's outputs that the caller has not bound.
class Bindings {
public:
  /// Makes room for any of `variants`.
  [[nodiscard]] Status allocate(VariantList variants);

  /// Both keep the buffers, which `check` refuses if they no longer fit.
  void setVariant(const ingot_variant_info &chosen) { variant = &chosen; }
  void setSteps(size_t count) { stepCount = count; }

  void forget() { std::fill(bound.begin(), bound.end(), Binding()); }
  [[nodiscard]] Status bind(Role role, size_t index, const Binding &binding);

  /// Checks the buffers as a whole, and stands at the first step.
  /// If `hasOutputSizes` is false, `checkOutputs` must follow once they are known.
  [[nodiscard]] Status check(bool hasOutputSizes);
  [[nodiscard]] Status checkOutputs();

  /// Moves to one step's part of each buffer.
  void seek(size_t step);

  size_t step() const { return currentStep; }
  size_t steps() const { return stepCount; }
  const ingot_tensor_info &tensorAt(size_t port) const;
  /// The first step of an output.
  const void *findOutput(size_t index) const { return startOf(variant->input_count + index); }

  /// Host memory for the current step. The lists stay where they are for the object's life.
  const void *const *inputs() const { return pointers.data(); }
  void *const *outputs() const { return pointers.data() + variant->input_count; }
  void *host(size_t port) const { return pointers[port]; }
  void *tap(size_t index) const { return pointers[firstTap() + index]; }
  /// Null unless the caller bound an OpenCL buffer.
  _cl_mem *device(size_t port) const { return port < firstTap() ? bound[port].device : nullptr; }
  size_t origin(size_t port) const { return bound[port].origin; }

private:
  size_t firstTap() const { return variant->input_count + variant->output_count; }
  uint8_t *startOf(size_t port) const;
  bool isOwn(size_t port) const;
  Status checkFit(size_t port, const Binding &binding) const;
  Status checkApart(size_t output, size_t other) const;

  const ingot_variant_info *variant = nullptr;
  size_t stepCount = 1, currentStep = 0;
  Array<Binding> bound;
  Array<void *> pointers;
  /// By port.
  Array<GrowingMemory> own;
};

} // namespace ingot::runtime
