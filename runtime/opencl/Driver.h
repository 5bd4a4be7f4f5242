// OpenCL is loaded when it is first needed, so that a program runs on a machine without it.
#pragma once

#include "core/Memory.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define INGOT_OPENCL_FUNCTIONS(X)                                                                  \
  X(clBuildProgram)                                                                                \
  X(clCreateBuffer)                                                                                \
  X(clCreateCommandQueue)                                                                          \
  X(clCreateContext)                                                                               \
  X(clCreateKernel)                                                                                \
  X(clCreateProgramWithBinary)                                                                     \
  X(clCreateProgramWithSource)                                                                     \
  X(clEnqueueCopyBuffer)                                                                           \
  X(clEnqueueMapBuffer)                                                                            \
  X(clEnqueueNDRangeKernel)                                                                        \
  X(clEnqueueReadBuffer)                                                                           \
  X(clEnqueueUnmapMemObject)                                                                       \
  X(clEnqueueWriteBuffer)                                                                          \
  X(clFinish)                                                                                      \
  X(clGetCommandQueueInfo)                                                                         \
  X(clGetContextInfo)                                                                              \
  X(clGetDeviceIDs)                                                                                \
  X(clGetDeviceInfo)                                                                               \
  X(clGetEventInfo)                                                                                \
  X(clGetEventProfilingInfo)                                                                       \
  X(clGetKernelWorkGroupInfo)                                                                      \
  X(clGetMemObjectInfo)                                                                            \
  X(clGetPlatformIDs)                                                                              \
  X(clGetPlatformInfo)                                                                             \
  X(clGetProgramBuildInfo)                                                                         \
  X(clGetProgramInfo)                                                                              \
  X(clReleaseCommandQueue)                                                                         \
  X(clReleaseContext)                                                                              \
  X(clReleaseEvent)                                                                                \
  X(clReleaseKernel)                                                                               \
  X(clReleaseMemObject)                                                                            \
  X(clReleaseProgram)                                                                              \
  X(clRetainCommandQueue)                                                                          \
  X(clRetainContext)                                                                               \
  X(clRetainEvent)                                                                                 \
  X(clSetKernelArg)                                                                                \
  X(clWaitForEvents)

namespace ingot::runtime::opencl {

/// The entry points of one OpenCL library.
struct Driver {
#define INGOT_DECLARE(name) decltype(&::name) name = nullptr;
  INGOT_OPENCL_FUNCTIONS(INGOT_DECLARE)
#undef INGOT_DECLARE

  /// Loads `library`, or if that is null the first of the usual ones that has a platform.
  [[nodiscard]] Status load(const char *library);
};

/// Fails with the names of the function and of its error code.
[[nodiscard, gnu::cold]] Status failCall(const char *function, cl_int code);

/// Owns an OpenCL object.
template <typename T, auto Driver::*Release>
class Handle {
public:
  Handle() = default;
  Handle(const Handle &) = delete;
  Handle &operator=(const Handle &) = delete;
  ~Handle() { reset(); }

  T get() const { return object; }

  void swap(Handle &other) noexcept {
    std::swap(object, other.object);
    std::swap(release, other.release);
  }

  void reset() {
    // Nothing can be done about a release that fails.
    if (object)
      release(std::exchange(object, nullptr));
  }

  /// For a call that returns the object through a pointer.
  T *receive(const Driver &driver) {
    reset();
    release = driver.*Release;
    return &object;
  }

  /// For a call that returns the object, and its error code through the last argument.
  template <typename Function, typename... Arguments>
  [[nodiscard]] Status create(const Driver &driver, const char *name, Function function,
                              Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    T *place = receive(driver);
    *place = function(arguments..., &code);
    return code == CL_SUCCESS ? INGOT_OK : failCall(name, code);
  }

  /// Takes a share in an object of the caller's.
  [[nodiscard]] Status retain(const Driver &driver, const char *name, cl_int (*function)(T),
                              T lent) {
    if (const cl_int code = function(lent))
      return failCall(name, code);
    *receive(driver) = lent;
    return INGOT_OK;
  }

private:
  T object = nullptr;
  cl_int (*release)(T) = nullptr;
};

using BufferHandle = Handle<cl_mem, &Driver::clReleaseMemObject>;
using ContextHandle = Handle<cl_context, &Driver::clReleaseContext>;
using EventHandle = Handle<cl_event, &Driver::clReleaseEvent>;
using KernelHandle = Handle<cl_kernel, &Driver::clReleaseKernel>;
using ProgramHandle = Handle<cl_program, &Driver::clReleaseProgram>;
using QueueHandle = Handle<cl_command_queue, &Driver::clReleaseCommandQueue>;

/// Reads text of any length through one of the clGet...Info functions.
template <typename Function, typename... Arguments>
[[nodiscard]] Status queryText(Array<char> &text, const char *name, Function function,
                               Arguments... arguments) {
  size_t size = 0;
  cl_int code = function(arguments..., 0, nullptr, &size);
  if (code == CL_SUCCESS) {
    INGOT_TRY(text.allocate(size + 1));
    code = function(arguments..., size, text.data(), nullptr);
  }
  return code == CL_SUCCESS ? INGOT_OK : failCall(name, code);
}

} // namespace ingot::runtime::opencl

// Each of these calls `driver.function`, and returns from the caller if that fails.

#define INGOT_CL_CALL(driver, function, ...)                                                       \
  do {                                                                                             \
    if (const cl_int failedCode = (driver).function(__VA_ARGS__))                                  \
      return ingot::runtime::opencl::failCall(#function, failedCode);                              \
  } while (false)

#define INGOT_CL_CREATE(handle, driver, function, ...)                                             \
  INGOT_TRY((handle).create(driver, #function, (driver).function, __VA_ARGS__))

#define INGOT_CL_RETAIN(handle, driver, function, object)                                          \
  INGOT_TRY((handle).retain(driver, #function, (driver).function, object))

/// Reads a value of a fixed size through one of the clGet...Info functions.
#define INGOT_CL_QUERY(value, driver, function, object, name)                                      \
  INGOT_CL_CALL(driver, function, object, name, sizeof(decltype(value)), &(value), nullptr)

#define INGOT_CL_TEXT(text, driver, function, ...)                                                 \
  INGOT_TRY(ingot::runtime::opencl::queryText(text, #function, (driver).function, __VA_ARGS__))
