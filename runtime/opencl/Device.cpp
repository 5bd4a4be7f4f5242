#include "opencl/Device.h"

#include <algorithm>
#include <cstdio>

namespace ingot::runtime::opencl {
namespace {

template <typename T>
Status query(const Driver &driver, cl_device_id device, cl_device_info name, T &value) {
  INGOT_CL_QUERY(value, driver, clGetDeviceInfo, device, name);
  return INGOT_OK;
}

/// Work-groups only extend along the first dimension, which has a limit of its own.
Status queryMaxGroupSize(const Driver &driver, cl_device_id device, size_t &result) {
  cl_uint dimensions = 0;
  INGOT_TRY(query(driver, device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, dimensions));
  Array<size_t> sizes;
  INGOT_TRY(sizes.allocate(std::max(dimensions, 1U)));
  INGOT_CL_CALL(driver, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                sizes.size() * sizeof(size_t), sizes.data(), nullptr);
  INGOT_TRY(query(driver, device, CL_DEVICE_MAX_WORK_GROUP_SIZE, result));
  result = std::min(result, sizes[0]);
  return INGOT_OK;
}

Status visitPlatform(const Driver &driver, cl_platform_id platform, auto &visit) {
  cl_uint count = 0;
  const cl_int code = driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND)
    return failCall("clGetDeviceIDs", code);
  if (count == 0)
    return INGOT_OK;
  Array<cl_device_id> ids;
  INGOT_TRY(ids.allocate(count));
  INGOT_CL_CALL(driver, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
  for (cl_device_id id : ids) {
    Device device;
    INGOT_TRY(device.describe(driver, platform, id));
    if (device.available)
      visit(device);
  }
  return INGOT_OK;
}

/// Visits the available devices. A broken platform hides no other, but its failure is returned.
Status visitDevices(const Driver &driver, auto visit) {
  cl_uint count = 0;
  INGOT_CL_CALL(driver, clGetPlatformIDs, 0, nullptr, &count);
  Array<cl_platform_id> platforms;
  INGOT_TRY(platforms.allocate(count));
  INGOT_CL_CALL(driver, clGetPlatformIDs, count, platforms.data(), nullptr);
  Status result = INGOT_OK;
  for (cl_platform_id platform : platforms)
    if (const Status status = visitPlatform(driver, platform, visit))
      result = status;
  return result;
}

Status visitContext(const Driver &driver, cl_context context, auto visit) {
  cl_uint count = 0;
  INGOT_CL_QUERY(count, driver, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES);
  Array<cl_device_id> ids;
  INGOT_TRY(ids.allocate(count));
  INGOT_CL_CALL(driver, clGetContextInfo, context, CL_CONTEXT_DEVICES, count * sizeof(cl_device_id),
                ids.data(), nullptr);
  for (cl_device_id id : ids) {
    DeviceId whole;
    INGOT_TRY(identifyDevice(driver, id, whole));
    Device device;
    INGOT_TRY(device.describe(driver, whole.platform, id));
    visit(device);
  }
  return INGOT_OK;
}

} // namespace

Status identifyDevice(const Driver &driver, cl_device_id device, DeviceId &result) {
  result.device = device;
  return query(driver, device, CL_DEVICE_PLATFORM, result.platform);
}

static Status queryNvidiaCapability(const Driver &driver, cl_device_id id, cl_uint &capability) {
  // These belong to the extension.
  constexpr cl_device_info majorName = 0x4000, minorName = 0x4001;
  cl_uint major = 0, minor = 0;
  INGOT_TRY(query(driver, id, majorName, major));
  INGOT_TRY(query(driver, id, minorName, minor));
  capability = 10 * major + minor;
  return INGOT_OK;
}

Status Device::describe(const Driver &driver, cl_platform_id platformId, cl_device_id deviceId) {
  platform = platformId;
  id = deviceId;
  INGOT_CL_TEXT(platformName, driver, clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  INGOT_CL_TEXT(platformVersion, driver, clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
  INGOT_CL_TEXT(name, driver, clGetDeviceInfo, id, CL_DEVICE_NAME);
  INGOT_CL_TEXT(version, driver, clGetDeviceInfo, id, CL_DEVICE_VERSION);
  INGOT_CL_TEXT(driverVersion, driver, clGetDeviceInfo, id, CL_DRIVER_VERSION);
  INGOT_CL_TEXT(extensions, driver, clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  INGOT_TRY(query(driver, id, CL_DEVICE_TYPE, type));
  INGOT_TRY(query(driver, id, CL_DEVICE_AVAILABLE, available));
  INGOT_TRY(query(driver, id, CL_DEVICE_LOCAL_MEM_SIZE, localBytes));
  INGOT_TRY(query(driver, id, CL_DEVICE_GLOBAL_MEM_SIZE, globalBytes));
  INGOT_TRY(query(driver, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, maxAllocationBytes));
  INGOT_TRY(query(driver, id, CL_DEVICE_HOST_UNIFIED_MEMORY, sharesHostMemory));
  cl_device_fp_config floats = 0;
  INGOT_TRY(query(driver, id, CL_DEVICE_SINGLE_FP_CONFIG, floats));
  hasExactDivision = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  hasFma = floats & CL_FP_FMA;
  if (hasExtension("cl_nv_device_attribute_query"))
    INGOT_TRY(queryNvidiaCapability(driver, id, nvidiaCapability));
  return queryMaxGroupSize(driver, id, maxGroupSize);
}

Status chooseDevice(const Driver &driver, const char *text, cl_context context, DeviceRank least,
                    DeviceId &result) {
  result = {};
  DeviceRank best = DeviceRank::Any;
  char others[1024] = "";
  const auto consider = [&](const Device &device) {
    const char *name = device.name.data(), *platform = device.platformName.data();
    const DeviceRank rank = device.type & CL_DEVICE_TYPE_GPU           ? DeviceRank::Gpu
                            : device.type & CL_DEVICE_TYPE_ACCELERATOR ? DeviceRank::Accelerator
                                                                       : DeviceRank::Any;
    if (text && !containsInAnyCase(name, text) && !containsInAnyCase(platform, text)) {
      const size_t used = strlen(others);
      std::snprintf(others + used, sizeof others - used, "%s'%s' (%s)", used ? ", " : "", name,
                    platform);
    } else if (!result.device || rank > best) {
      result = {device.platform, device.id};
      best = rank;
    }
  };
  const Status status =
      context ? visitContext(driver, context, consider) : visitDevices(driver, consider);
  if (result.device && best >= least)
    return INGOT_OK;
  INGOT_TRY(status);
  if (result.device)
    return fail(INGOT_UNSUPPORTED, "no OpenCL device is a GPU, so native code is taken instead");
  return *others ? fail(INGOT_UNSUPPORTED, "no OpenCL device matches '%s' among %s", text, others)
                 : fail(INGOT_UNSUPPORTED, "no OpenCL device is available");
}

Status listDevices(const char *library, ingot_device_fn visit, void *context) {
  Driver driver;
  INGOT_TRY(driver.load(library));
  return visitDevices(driver, [&](const Device &device) {
    const ingot_device_info info{.name = device.name.data(),
                                 .platform = device.platformName.data(),
                                 .version = device.version.data(),
                                 .driver_version = device.driverVersion.data(),
                                 .is_gpu = (device.type & CL_DEVICE_TYPE_GPU) != 0,
                                 .max_group_size = device.maxGroupSize,
                                 .local_bytes = device.localBytes,
                                 .global_bytes = device.globalBytes,
                                 .max_allocation_bytes = device.maxAllocationBytes};
    visit(context, &info);
  });
}

} // namespace ingot::runtime::opencl
