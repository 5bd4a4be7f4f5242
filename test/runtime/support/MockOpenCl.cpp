#include "MockOpenCl.h"

#include "opencl/Driver.h"

#include <dlfcn.h>
#include <tuple>

namespace {

ingot::test::MockOpenCl mock;

char gpuIdentity;
const auto gpu = reinterpret_cast<cl_device_id>(&gpuIdentity);
cl_device_id realDevice;
cl_event faulty;

template <typename T>
T undisguise(T argument) {
  if constexpr (std::is_same_v<T, cl_device_id>)
    return argument == gpu ? realDevice : argument;
  else if constexpr (std::is_same_v<T, const cl_device_id *>)
    return *argument == gpu ? &realDevice : argument;
  else
    return argument;
}

cl_int chooseFailure(const std::string &name) {
  // Giving an object back cannot fail in a way that the caller could mend.
  if (name.starts_with("clRelease") || name == "clEnqueueUnmapMemObject")
    return CL_SUCCESS;
  if (mock.callsUntilFailure >= 0 && mock.callsUntilFailure-- == 0) {
    mock.lastFailed = name;
    return CL_OUT_OF_RESOURCES;
  }
  return mock.failures.contains(name) ? mock.failures[name] : CL_SUCCESS;
}

void countObjects(const std::string &name) {
  mock.liveObjects +=
      name.starts_with("clCreate") || name.starts_with("clRetain") || name == "clEnqueueMapBuffer";
  mock.liveObjects -= name.starts_with("clRelease") || name == "clEnqueueUnmapMemObject";
}

// Most functions are passed on as they are. These overloads, told apart by type, are not.
template <typename Result, typename... Arguments>
Result pass(Result (*real)(Arguments...), Arguments... arguments) {
  return real(undisguise(arguments)...);
}

cl_int pass(decltype(&clGetDeviceIDs) real, cl_platform_id platform, cl_device_type type,
            cl_uint room, cl_device_id *devices, cl_uint *count) {
  if (!mock.addsGpu)
    return real(platform, type, room, devices, count);
  const cl_int code = real(platform, type, 1, &realDevice, nullptr);
  if (count)
    *count = 2;
  if (room >= 2)
    std::tie(devices[0], devices[1]) = std::pair(realDevice, gpu);
  return code;
}

cl_int answer(const std::string &text, void *value, size_t *size) {
  if (size)
    *size = text.size() + 1;
  if (value)
    memcpy(value, text.c_str(), text.size() + 1);
  return CL_SUCCESS;
}

cl_int pass(decltype(&clGetPlatformInfo) real, cl_platform_id platform, cl_platform_info name,
            size_t room, void *value, size_t *size) {
  return name == CL_PLATFORM_NAME && !mock.platformName.empty()
             ? answer(mock.platformName, value, size)
             : real(platform, name, room, value, size);
}

cl_int pass(decltype(&clGetDeviceInfo) real, cl_device_id device, cl_device_info name, size_t room,
            void *value, size_t *size) {
  auto numbers = mock.deviceNumbers;
  auto texts = mock.deviceTexts;
  if (const char *config = getenv("MOCK_SINGLE_FP_CONFIG"))
    numbers[CL_DEVICE_SINGLE_FP_CONFIG] = std::stoul(config);
  if (const char *name = getenv("MOCK_DEVICE_NAME"))
    texts[CL_DEVICE_NAME] = name;
  if (mock.addsGpu)
    numbers[CL_DEVICE_TYPE] = device == gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
  if (device == gpu)
    texts[CL_DEVICE_NAME] = "Mock GPU";
  if (numbers.contains(name)) {
    memcpy(value, &numbers[name], std::min(room, sizeof(uint64_t)));
  } else if (texts.contains(name)) {
    answer(texts[name], value, size);
  } else {
    return real(undisguise(device), name, room, value, size);
  }
  return CL_SUCCESS;
}

cl_int pass(decltype(&clGetKernelWorkGroupInfo) real, cl_kernel kernel, cl_device_id device,
            cl_kernel_work_group_info name, size_t room, void *value, size_t *size) {
  const cl_int code = real(kernel, undisguise(device), name, room, value, size);
  if (name == CL_KERNEL_WORK_GROUP_SIZE && mock.kernelGroupSize)
    *static_cast<size_t *>(value) = mock.kernelGroupSize;
  return code;
}

cl_int pass(decltype(&clBuildProgram) real, cl_program program, cl_uint count,
            const cl_device_id *devices, const char *options, void (*notify)(cl_program, void *),
            void *context) {
  mock.buildOptions = options;
  return real(program, count, undisguise(devices), options, notify, context);
}

cl_program pass(decltype(&clCreateProgramWithSource) real, cl_context context, cl_uint /*count*/,
                const char **texts, const size_t *sizes, cl_int *code) {
  const char *prelude = getenv("MOCK_PRELUDE");
  const char *parts[] = {prelude ? prelude : "\n", *texts};
  const size_t partSizes[] = {0, *sizes};
  return real(context, 2, parts, partSizes, code);
}

cl_int pass(decltype(&clGetEventInfo) real, cl_event event, cl_event_info name, size_t room,
            void *value, size_t *size) {
  const cl_int code = real(event, name, room, value, size);
  if (event == faulty && name == CL_EVENT_COMMAND_EXECUTION_STATUS)
    *static_cast<cl_int *>(value) = CL_OUT_OF_RESOURCES;
  return code;
}

/// Called with each argument of a call that has succeeded.
template <typename T>
void noteCommand(std::string_view name, T argument) {
  if constexpr (std::is_same_v<T, cl_event>) {
    if (name == "clReleaseEvent" && argument == faulty)
      faulty = nullptr;
  } else if constexpr (std::is_same_v<T, cl_event *>) {
    if (name == "clEnqueueUnmapMemObject")
      return;
    mock.busy = true;
    mock.liveObjects += argument != nullptr;
    if (mock.commandsUntilFault >= 0 && mock.commandsUntilFault-- == 0) {
      mock.lastFailed = name;
      faulty = argument ? *argument : nullptr;
    }
  }
}

template <const char *Name, typename Function>
struct Hook;

template <const char *Name, typename Result, typename... Arguments>
struct Hook<Name, Result(Arguments...)> {
  static Result call(Arguments... arguments) {
    static const auto real =
        reinterpret_cast<Result (*)(Arguments...)>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), Name));
    ++mock.calls[Name];
    const cl_int failure = chooseFailure(Name);
    // Even a failed clFinish waits, or the real device would go on using the test's memory.
    if (std::string_view(Name) == "clFinish") {
      mock.busy = false;
      if (failure)
        real(arguments...);
    }
    if (failure == CL_SUCCESS) {
      countObjects(Name);
      const Result result = pass(real, arguments...);
      (noteCommand(Name, arguments), ...);
      return result;
    }
    if constexpr (std::is_pointer_v<Result>) {
      *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = failure;
      return nullptr;
    } else {
      return failure;
    }
  }
};

} // namespace

// An indirect function is the one way to export a template under a C name.
#define INGOT_EXPORT(name)                                                                         \
  static constexpr char name##Text[] = #name;                                                      \
  extern "C" decltype(&name) name##Resolver() { return Hook<name##Text, decltype(name)>::call; }   \
  extern "C" decltype(name) name __attribute__((ifunc(#name "Resolver")));
INGOT_OPENCL_FUNCTIONS(INGOT_EXPORT)

ingot::test::MockOpenCl *getMockOpenCl() { return &mock; }
