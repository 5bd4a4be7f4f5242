#include "opencl/Context.h"

#include "os/Thread.h"

#include <algorithm>
#include <cinttypes>
#include <mutex>

namespace ingot::runtime::opencl {

// Guards the list and its reference counts. It also keeps threads from racing through a driver's
// first calls, which not every driver survives.
static constinit Mutex contextMutex;
static Context *firstContext = nullptr;

/// Finds the device, and the caller's context if there is one.
static Status locate(const Driver &driver, const ingot_session_options &options, DeviceRank least,
                     DeviceId &id, cl_context &lent) {
  lent = options.opencl_context;
  cl_command_queue queue = options.opencl_queue;
  if (!queue)
    return chooseDevice(driver, options.device, lent, least, id);
  INGOT_CL_QUERY(lent, driver, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  if (options.opencl_context && options.opencl_context != lent)
    return fail(INGOT_INVALID_ARGUMENT, "opencl_queue does not belong to opencl_context");
  INGOT_CL_QUERY(id.device, driver, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
  return identifyDevice(driver, id.device, id);
}

Status Context::acquire(const ingot_session_options &options, DeviceRank least, Reference &result) {
  std::unique_lock lock(contextMutex);
  Driver driver;
  INGOT_TRY(driver.load(options.opencl_library));
  DeviceId id;
  cl_context lent = nullptr;
  INGOT_TRY(locate(driver, options, least, id, lent));

  Context *context = firstContext;
  while (context && (context->device.id != id.device || context->lent != lent))
    context = context->next;
  if (!context) {
    std::unique_ptr<Context> created;
    INGOT_TRY(allocate(created));
    INGOT_TRY(created->create(driver, id, lent));
    created->next = firstContext;
    context = firstContext = created.release();
  }
  ++context->references;
  lock.unlock();
  result.reset(context);
  return INGOT_OK;
}

Context::Reference Context::retain() {
  const std::lock_guard lock(contextMutex);
  ++references;
  return Reference(this);
}

void Context::Release::operator()(Context *context) const {
  const std::lock_guard lock(contextMutex);
  if (--context->references)
    return;
  Context **link = &firstContext;
  while (*link != context)
    link = &(*link)->next;
  *link = context->next;
  delete context;
}

Status Context::create(const Driver &loaded, DeviceId id, cl_context borrowed) {
  driver = loaded;
  INGOT_TRY(device.describe(driver, id.platform, id.device));
  lent = borrowed;
  if (lent) {
    INGOT_CL_RETAIN(handle, driver, clRetainContext, lent);
    return INGOT_OK;
  }
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(id.platform), 0};
  INGOT_CL_CREATE(handle, driver, clCreateContext, properties, 1, &id.device, nullptr, nullptr);
  return INGOT_OK;
}

Status Context::createBuffer(BufferHandle &buffer, cl_mem_flags flags, size_t bytes,
                             const char *purpose) const {
  if (bytes > device.maxAllocationBytes)
    return fail(INGOT_OUT_OF_MEMORY,
                "out of memory: %s would take %zu bytes, and %s allocates at most %" PRIu64,
                purpose, bytes, device.name.data(), uint64_t(device.maxAllocationBytes));
  if (const Status status = buffer.create(driver, "clCreateBuffer", driver.clCreateBuffer, get(),
                                          flags, std::max<size_t>(bytes, 1), nullptr))
    return fail(status, "%s, for the %zu bytes of %s", ingot_last_error(), bytes, purpose);
  return INGOT_OK;
}

} // namespace ingot::runtime::opencl
