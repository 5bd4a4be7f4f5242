#pragma once

#include "core/Bindings.h"
#include "opencl/Queue.h"

namespace ingot::runtime::opencl {

/// Checks that kernels of `context` can use `binding.device`, and fills in the rest of `binding`.
[[nodiscard]] Status describeLentBuffer(const Context &context, Role role, Binding &binding);

/// The device's side of a variant's inputs, outputs and taps.
///
/// Kernels take whole buffers, so they use one of the caller's in place if it holds one step and is
/// aligned for their vectors. Any other binding is copied through a buffer of the port's own.
class Ports {
public:
  [[nodiscard]] Status open(Queue &owner, const ingot_variant_info &variant);

  /// Uses these bindings, and their sizes, from now on. Sets `hasChanged` if kernels need their
  /// arguments set again.
  [[nodiscard]] Status follow(const Bindings &latest, bool &hasChanged);

  cl_mem input(size_t index) const { return ports[index].get(); }
  cl_mem output(size_t index) const { return ports[inputCount + index].get(); }

  /// These copy the step that the bindings stand at.
  [[nodiscard]] Status startUploads() const;
  [[nodiscard]] Status startDownloads(bool toHost) const;
  /// Call after the queue has finished.
  void completeDownloads() const;

private:
  struct Port {
    TransferBuffer own;
    cl_mem inPlace = nullptr;
    size_t alignment = 1;

    cl_mem get() const { return inPlace ? inPlace : own.get(); }
  };

  Queue *queue = nullptr;
  const Bindings *bindings = nullptr;
  Array<Port> ports;
  size_t inputCount = 0;
};

} // namespace ingot::runtime::opencl
