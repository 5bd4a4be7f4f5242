#include "opencl/Ports.h"

#include <algorithm>

namespace ingot::runtime::opencl {

Status describeLentBuffer(const Context &context, Role role, Binding &binding) {
  const Driver &driver = context.driver;
  cl_mem buffer = binding.device;
  cl_context owner = nullptr;
  cl_mem_object_type type = 0;
  cl_mem_flags flags = 0;
  INGOT_CL_QUERY(owner, driver, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT);
  INGOT_CL_QUERY(type, driver, clGetMemObjectInfo, buffer, CL_MEM_TYPE);
  INGOT_CL_QUERY(flags, driver, clGetMemObjectInfo, buffer, CL_MEM_FLAGS);
  if (owner != context.get() || type != CL_MEM_OBJECT_BUFFER)
    return fail(INGOT_INVALID_ARGUMENT, "the cl_mem is not a buffer of the session's context");
  if (flags & CL_MEM_WRITE_ONLY)
    return fail(INGOT_INVALID_ARGUMENT, "kernels must be able to read the cl_mem");
  if (role == Role::Output && (flags & CL_MEM_READ_ONLY))
    return fail(INGOT_INVALID_ARGUMENT, "kernels must be able to write an output's cl_mem");
  INGOT_CL_QUERY(binding.bytes, driver, clGetMemObjectInfo, buffer, CL_MEM_SIZE);
  INGOT_CL_QUERY(binding.origin, driver, clGetMemObjectInfo, buffer, CL_MEM_OFFSET);
  INGOT_CL_QUERY(binding.whole, driver, clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (!binding.whole)
    binding.whole = buffer;
  // Its address then decides how it is aligned, and what it overlaps.
  INGOT_CL_QUERY(flags, driver, clGetMemObjectInfo, binding.whole, CL_MEM_FLAGS);
  if (flags & CL_MEM_USE_HOST_PTR) {
    void *host = nullptr;
    INGOT_CL_QUERY(host, driver, clGetMemObjectInfo, binding.whole, CL_MEM_HOST_PTR);
    binding.origin += reinterpret_cast<uintptr_t>(host);
    binding.whole = nullptr;
  }
  return INGOT_OK;
}

Status Ports::open(Queue &owner, const ingot_variant_info &variant) {
  queue = &owner;
  inputCount = variant.input_count;
  const size_t firstTap = inputCount + variant.output_count;
  INGOT_TRY(ports.allocate(firstTap + variant.tap_count));
  for (size_t i = 0; i < ports.size(); ++i) {
    const bool isInput = i < inputCount;
    const ingot_tensor_info &tensor = isInput        ? *variant.inputs[i]
                                      : i < firstTap ? *variant.outputs[i - inputCount]
                                                     : *variant.taps[i - firstTap];
    // Kernels move four elements at a time, or four words of bytes.
    ports[i].alignment = 4 * std::max<size_t>(ingot_type_size(tensor.type), 4);
    // Later kernels may read an output.
    INGOT_TRY(ports[i].own.open(owner, isInput ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE,
                                tensor.greatest_bytes == SIZE_MAX ? 0 : tensor.greatest_bytes,
                                isInput ? "an input" : "an output"));
  }
  return INGOT_OK;
}

Status Ports::follow(const Bindings &latest, bool &hasChanged) {
  bindings = &latest;
  for (size_t i = 0; i < ports.size(); ++i) {
    hasChanged |= !ports[i].own.holds(latest.tensorAt(i).bytes);
    INGOT_TRY(ports[i].own.resize(latest.tensorAt(i).bytes));
    cl_mem lent = latest.steps() == 1 ? latest.device(i) : nullptr;
    if (lent && latest.origin(i) % ports[i].alignment != 0)
      lent = nullptr;
    // An equal handle may be a new buffer, made after the caller released the old one.
    hasChanged |= lent || ports[i].inPlace;
    ports[i].inPlace = lent;
  }
  return INGOT_OK;
}

Status Ports::startUploads() const {
  for (size_t i = 0; i < inputCount; ++i) {
    const TransferBuffer &own = ports[i].own;
    if (!bindings->device(i))
      INGOT_TRY(own.startUpload(bindings->host(i)));
    else if (!ports[i].inPlace)
      INGOT_TRY(queue->copy(bindings->device(i), bindings->step() * own.bytes(), own.get(), 0,
                            own.bytes()));
  }
  return INGOT_OK;
}

Status Ports::startDownloads(bool toHost) const {
  for (size_t i = inputCount; i < ports.size(); ++i) {
    const TransferBuffer &own = ports[i].own;
    if (!bindings->device(i))
      INGOT_TRY(toHost ? own.startDownload(bindings->host(i)) : INGOT_OK);
    else if (!ports[i].inPlace)
      INGOT_TRY(queue->copy(own.get(), 0, bindings->device(i), bindings->step() * own.bytes(),
                            own.bytes()));
  }
  return INGOT_OK;
}

void Ports::completeDownloads() const {
  for (size_t i = inputCount; i < ports.size(); ++i)
    if (!bindings->device(i))
      ports[i].own.completeDownload(bindings->host(i));
}

} // namespace ingot::runtime::opencl
