#pragma once

#include "core/Artifact.h"
#include "opencl/Context.h"

namespace ingot::runtime::opencl {

/// Adds the kernel to the message of a failure.
[[nodiscard]] Status blame(const format::Launch &launch, Status status);

/// A session's one in-order queue, through which every command goes.
///
/// A command that fails on the device need not fail clFinish, or the commands after it. Only its
/// event tells, so the queue keeps each one's until it has read the status. NVIDIA's driver is the
/// exception: a fault there ends the context, so that clFinish fails, and an event would double the
/// cost of a launch.
class Queue {
public:
  [[nodiscard]] Status open(const ingot_session_options &options, DeviceRank least,
                            uint64_t &contextNanoseconds);

  Context &context() const { return *owner; }
  const Driver &driver() const { return owner->driver; }
  cl_command_queue get() const { return handle.get(); }

  /// `iteration` is the global offset of the third dimension. `timed`, unless null, gets the event.
  [[nodiscard]] Status launch(const format::Launch &launch, cl_kernel kernel, size_t groups,
                              size_t iteration, EventHandle *timed);
  [[nodiscard]] Status copy(cl_mem from, size_t fromOffset, cl_mem to, size_t toOffset,
                            size_t bytes);
  /// None of these waits: `data` is in use until `finish`.
  [[nodiscard]] Status write(cl_mem buffer, const void *data, size_t bytes, size_t offset = 0);
  [[nodiscard]] Status read(cl_mem buffer, void *data, size_t bytes, size_t offset = 0);
  [[nodiscard]] Status map(cl_mem buffer, size_t bytes, void *&data);

  /// Waits for all commands. `enqueued` is how enqueueing them went, and its failure comes first:
  /// even then the device must be done with the caller's memory before the caller hears of it.
  [[nodiscard]] Status finish(Status enqueued);

private:
  struct Command {
    EventHandle event;
    const char *function = nullptr;
    const format::Launch *launch = nullptr;
  };
  static constexpr size_t mostPending = 256;

  Status borrow(cl_command_queue lent, cl_command_queue_properties needed);
  /// Where the next command's event goes, or null if none is needed.
  cl_event *nextEvent();
  /// Takes note of that command, given what its function returned.
  Status track(const char *function, cl_int code, const format::Launch *launch = nullptr);
  /// Forgets the oldest commands, which have ended. Returns `status`, or else their first failure.
  Status retire(size_t count, Status status);

  Context::Reference owner;
  QueueHandle handle;
  bool keepsEvents = true;
  /// A ring.
  Command pending[mostPending];
  size_t enqueuedCount = 0, retiredCount = 0;
};

/// A device buffer that is copied from or to the host in every run.
///
/// A device with memory of its own copies asynchronously only from and to pinned host memory; with
/// any other, each copy is another wait. So small buffers pass through a pinned twin.
class TransferBuffer {
public:
  ~TransferBuffer() { unpin(); }

  [[nodiscard]] Status open(Queue &queue, cl_mem_flags flags, size_t bytes, const char *purpose);
  /// Gives it another size. If that is more than it holds, it becomes a new buffer.
  [[nodiscard]] Status resize(size_t bytes);
  bool holds(size_t bytes) const { return bytes <= capacity; }
  cl_mem get() const { return buffer.get(); }
  size_t bytes() const { return size; }

  [[nodiscard]] Status startUpload(const void *data) const;
  [[nodiscard]] Status startDownload(void *data) const;
  /// Call after the queue has finished.
  void completeDownload(void *data) const;

private:
  void unpin();

  Queue *queue = nullptr;
  cl_mem_flags access = 0;
  const char *name = "";
  size_t size = 0, capacity = 0;
  BufferHandle buffer, pinnedBuffer;
  void *pinned = nullptr;
};

} // namespace ingot::runtime::opencl
