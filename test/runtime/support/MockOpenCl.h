// An OpenCL library that passes calls on to the system's, and counts, fails or falsifies them.
// For another process, $MOCK_SINGLE_FP_CONFIG is the answer to CL_DEVICE_SINGLE_FP_CONFIG,
// $MOCK_DEVICE_NAME that to CL_DEVICE_NAME, and $MOCK_PRELUDE goes before every source.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ingot::test {

struct MockOpenCl {
  /// Fails the call after this many more, once.
  int callsUntilFailure = -1;
  /// Fails every call of these functions with these codes.
  std::map<std::string, int32_t> failures;
  /// The command after this many more ends with an error, once, that only its event shows.
  int commandsUntilFault = -1;
  /// Answers for clGetDeviceInfo, as integers or as text.
  std::map<uint32_t, uint64_t> deviceNumbers;
  std::map<uint32_t, std::string> deviceTexts;
  /// The answer to CL_PLATFORM_NAME, unless empty.
  std::string platformName;
  /// The answer to CL_KERNEL_WORK_GROUP_SIZE, unless 0.
  size_t kernelGroupSize = 0;
  /// Lists a second device, "Mock GPU", after the real one. It is the real one in disguise.
  bool addsGpu = false;

  std::map<std::string, int> calls;
  std::string lastFailed, buildOptions;
  /// Objects and mappings created, less those released.
  int liveObjects = 0;
  /// Whether a command that does not block has been enqueued since the last clFinish.
  bool busy = false;
};

} // namespace ingot::test

/// For dlsym.
extern "C" ingot::test::MockOpenCl *getMockOpenCl();
