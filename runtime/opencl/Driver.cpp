#include "opencl/Driver.h"

#include "os/Library.h"

#include <CL/cl_ext.h>

namespace ingot::runtime::opencl {

static const char *errorName(cl_int code) {
#define INGOT_NAME(name)                                                                           \
  case name:                                                                                       \
    return #name
  switch (code) {
    INGOT_NAME(CL_DEVICE_NOT_AVAILABLE);
    INGOT_NAME(CL_COMPILER_NOT_AVAILABLE);
    INGOT_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    INGOT_NAME(CL_OUT_OF_RESOURCES);
    INGOT_NAME(CL_OUT_OF_HOST_MEMORY);
    INGOT_NAME(CL_BUILD_PROGRAM_FAILURE);
    INGOT_NAME(CL_MAP_FAILURE);
    INGOT_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    INGOT_NAME(CL_INVALID_VALUE);
    INGOT_NAME(CL_INVALID_DEVICE);
    INGOT_NAME(CL_INVALID_CONTEXT);
    INGOT_NAME(CL_INVALID_COMMAND_QUEUE);
    INGOT_NAME(CL_INVALID_MEM_OBJECT);
    INGOT_NAME(CL_INVALID_BUILD_OPTIONS);
    INGOT_NAME(CL_INVALID_KERNEL_NAME);
    INGOT_NAME(CL_INVALID_ARG_INDEX);
    INGOT_NAME(CL_INVALID_ARG_SIZE);
    INGOT_NAME(CL_INVALID_KERNEL_ARGS);
    INGOT_NAME(CL_INVALID_WORK_GROUP_SIZE);
    INGOT_NAME(CL_INVALID_WORK_ITEM_SIZE);
    INGOT_NAME(CL_INVALID_BUFFER_SIZE);
    INGOT_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
  default:
    return "an error";
  }
#undef INGOT_NAME
}

Status failCall(const char *function, cl_int code) {
  const bool isMemory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  return fail(isMemory ? INGOT_OUT_OF_MEMORY : INGOT_DEVICE_ERROR, "%s%s failed with %s (%d)",
              isMemory ? "out of memory: " : "", function, errorName(code), code);
}

static Status findFunctions(Driver &driver, void *library, const char *libraryName) {
#define INGOT_FIND(name)                                                                           \
  if (!(driver.name = reinterpret_cast<decltype(driver.name)>(findSymbol(library, #name))))        \
    return fail(INGOT_UNSUPPORTED, "%s lacks %s", libraryName, #name);
  INGOT_OPENCL_FUNCTIONS(INGOT_FIND)
#undef INGOT_FIND

  cl_uint platforms = 0;
  const cl_int code = driver.clGetPlatformIDs(0, nullptr, &platforms);
  if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && platforms == 0))
    return fail(INGOT_UNSUPPORTED, "no OpenCL platform is installed: %s has no driver",
                libraryName);
  return code == CL_SUCCESS ? INGOT_OK : failCall("clGetPlatformIDs", code);
}

// Libraries are never closed: drivers leave threads and exit handlers behind.
Status Driver::load(const char *library) {
  if (library) {
    void *handle = openLibrary(library);
    return handle ? findFunctions(*this, handle, library)
                  : fail(INGOT_UNSUPPORTED, "cannot load OpenCL: %s", libraryError());
  }
  // What the program has linked or preloaded comes first. That is how debuggers intercept calls.
  if (findFunctions(*this, nullptr, "the program") == INGOT_OK)
    return INGOT_OK;
  const char *const names[] = {INGOT_OPENCL_LIBRARIES};
  Status status = fail(INGOT_UNSUPPORTED, "OpenCL is not installed: %s does not load", names[0]);
  for (const char *name : names)
    if (void *handle = openLibrary(name); handle && !(status = findFunctions(*this, handle, name)))
      break;
  return status;
}

} // namespace ingot::runtime::opencl
