#include "opencl/Queue.h"

#include "os/Clock.h"

namespace ingot::runtime::opencl {

/// Past this size a wait matters little, and a driver can overlap its own staging with the copy.
constexpr size_t largestPinnedBytes = 1 << 20;

Status blame(const format::Launch &launch, Status status) {
  return fail(status, "kernel %s (%s): %s", launch.kernel()->c_str(),
              textOrEmpty(launch.operators()), ingot_last_error());
}

Status Queue::open(const ingot_session_options &options, DeviceRank least,
                   uint64_t &contextNanoseconds) {
  const uint64_t start = nowInNanoseconds();
  INGOT_TRY(Context::acquire(options, least, owner));
  contextNanoseconds = nowInNanoseconds() - start;
  keepsEvents = options.profile || strcmp(owner->device.platformName.data(), "NVIDIA CUDA") != 0;
  const cl_command_queue_properties properties = options.profile ? CL_QUEUE_PROFILING_ENABLE : 0;
  if (options.opencl_queue)
    return borrow(options.opencl_queue, properties);
  INGOT_CL_CREATE(handle, driver(), clCreateCommandQueue, owner->get(), owner->device.id,
                  properties);
  return INGOT_OK;
}

Status Queue::borrow(cl_command_queue lent, cl_command_queue_properties needed) {
  cl_command_queue_properties properties = 0;
  INGOT_CL_QUERY(properties, driver(), clGetCommandQueueInfo, lent, CL_QUEUE_PROPERTIES);
  if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
    return fail(INGOT_INVALID_ARGUMENT, "opencl_queue must be in-order");
  if (needed & ~properties)
    return fail(INGOT_INVALID_ARGUMENT, "to profile, opencl_queue needs CL_QUEUE_PROFILING_ENABLE");
  INGOT_CL_RETAIN(handle, driver(), clRetainCommandQueue, lent);
  return INGOT_OK;
}

Status Queue::launch(const format::Launch &launch, cl_kernel kernel, size_t groups,
                     size_t iteration, EventHandle *timed) {
  const size_t offset[] = {0, 0, iteration}, group[] = {launch.group_size(), 1, 1},
               items[] = {group[0] * groups, 1, 1};
  cl_event *event = nextEvent();
  // One dimension is quicker to enqueue, and gives the others an index of 0.
  const cl_int code = driver().clEnqueueNDRangeKernel(get(), kernel, iteration ? 3 : 1,
                                                      iteration ? offset : nullptr, items, group, 0,
                                                      nullptr, event);
  INGOT_TRY(track("clEnqueueNDRangeKernel", code, &launch));
  if (timed)
    INGOT_CL_RETAIN(*timed, driver(), clRetainEvent, *event);
  return INGOT_OK;
}

Status Queue::copy(cl_mem from, size_t fromOffset, cl_mem to, size_t toOffset, size_t bytes) {
  if (bytes == 0)
    return INGOT_OK;
  return track("clEnqueueCopyBuffer",
               driver().clEnqueueCopyBuffer(get(), from, to, fromOffset, toOffset, bytes, 0,
                                            nullptr, nextEvent()));
}

Status Queue::write(cl_mem buffer, const void *data, size_t bytes, size_t offset) {
  if (bytes == 0)
    return INGOT_OK;
  return track("clEnqueueWriteBuffer",
               driver().clEnqueueWriteBuffer(get(), buffer, CL_FALSE, offset, bytes, data, 0,
                                             nullptr, nextEvent()));
}

Status Queue::read(cl_mem buffer, void *data, size_t bytes, size_t offset) {
  if (bytes == 0)
    return INGOT_OK;
  return track("clEnqueueReadBuffer",
               driver().clEnqueueReadBuffer(get(), buffer, CL_FALSE, offset, bytes, data, 0,
                                            nullptr, nextEvent()));
}

Status Queue::map(cl_mem buffer, size_t bytes, void *&data) {
  cl_int code = CL_SUCCESS;
  data = driver().clEnqueueMapBuffer(get(), buffer, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                     0, nullptr, nextEvent(), &code);
  return track("clEnqueueMapBuffer", code);
}

cl_event *Queue::nextEvent() {
  return keepsEvents ? pending[enqueuedCount % mostPending].event.receive(driver()) : nullptr;
}

static Status failCommand(const char *function, cl_int code, const format::Launch *launch) {
  const Status status = failCall(function, code);
  return launch ? blame(*launch, status) : status;
}

Status Queue::track(const char *function, cl_int code, const format::Launch *launch) {
  if (code != CL_SUCCESS)
    return failCommand(function, code, launch);
  if (!keepsEvents)
    return INGOT_OK;
  Command &command = pending[enqueuedCount++ % mostPending];
  command.function = function;
  command.launch = launch;
  if (enqueuedCount - retiredCount < mostPending)
    return INGOT_OK;
  // The newer half keeps the device busy meanwhile.
  cl_event middle = pending[(retiredCount + mostPending / 2 - 1) % mostPending].event.get();
  code = driver().clWaitForEvents(1, &middle);
  const Status status = retire(mostPending / 2, INGOT_OK);
  return status != INGOT_OK || code == CL_SUCCESS ? status : failCall("clWaitForEvents", code);
}

Status Queue::retire(size_t count, Status status) {
  for (; count > 0; --count) {
    Command &command = pending[retiredCount++ % mostPending];
    cl_int outcome = CL_COMPLETE;
    if (status == INGOT_OK) {
      if (const cl_int code =
              driver().clGetEventInfo(command.event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                      sizeof outcome, &outcome, nullptr))
        status = failCall("clGetEventInfo", code);
      else if (outcome < 0)
        status = failCommand(command.function, outcome, command.launch);
    }
    command.event.reset();
  }
  return status;
}

Status Queue::finish(Status enqueued) {
  const cl_int code = driver().clFinish(get());
  const Status status = retire(enqueuedCount - retiredCount, enqueued);
  return status != INGOT_OK || code == CL_SUCCESS ? status : failCall("clFinish", code);
}

void TransferBuffer::unpin() {
  if (!pinned)
    return;
  queue->driver().clEnqueueUnmapMemObject(queue->get(), pinnedBuffer.get(),
                                          std::exchange(pinned, nullptr), 0, nullptr, nullptr);
  queue->driver().clFinish(queue->get());
}

Status TransferBuffer::open(Queue &owner, cl_mem_flags flags, size_t bytes, const char *purpose) {
  queue = &owner;
  size = capacity = bytes;
  access = flags;
  name = purpose;
  unpin();
  const Context &context = queue->context();
  INGOT_TRY(context.createBuffer(buffer, flags, size, purpose));
  if (context.device.sharesHostMemory || size == 0 || size > largestPinnedBytes)
    return INGOT_OK;
  INGOT_TRY(
      context.createBuffer(pinnedBuffer, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, purpose));
  return queue->finish(queue->map(pinnedBuffer.get(), size, pinned));
}

Status TransferBuffer::resize(size_t bytes) {
  if (!holds(bytes)) {
    const Status status = open(*queue, access, std::max(bytes, capacity + capacity / 2), name);
    capacity = status ? 0 : capacity;
    INGOT_TRY(status);
  }
  size = bytes;
  return INGOT_OK;
}

Status TransferBuffer::startUpload(const void *data) const {
  return queue->write(get(), pinned && size ? memcpy(pinned, data, size) : data, size);
}

Status TransferBuffer::startDownload(void *data) const {
  return queue->read(get(), pinned ? pinned : data, size);
}

void TransferBuffer::completeDownload(void *data) const {
  if (pinned)
    copyBytes(data, pinned, size);
}

} // namespace ingot::runtime::opencl
