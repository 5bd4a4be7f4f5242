// What the GPU's schedules and cost models know of a kind of device.
#pragma once

#include "dialect/support/Support.h"

namespace ingot {

/// Code for one profile gives the same results on any device that allows its work-groups and its
/// local memory. The other fields bear only on speed.
struct GpuProfile {
  /// The value of --gpu.
  StringRef name;
  /// A device whose name holds this prefers the profile to any other.
  StringRef device;

  /// The items of every work-group, a power of two, and the most local memory that it may use.
  int64_t groupSize, localBytes;
  /// Whether a GEMM gains by staging its operands in local memory, and that memory's banks.
  bool stagesOperands;
  int64_t banks;
  /// The most neighbouring elements that an item reads or writes in one access. The runtime sees to
  /// it that buffers are aligned for 4.
  int64_t vectorWidth;
  /// The bytes that come from memory together.
  int64_t sectorBytes;
  /// Whether `kernel.dot` of four bytes is one instruction.
  bool hasDot;

  /// The compute units to fill, and the items that each holds at once.
  int64_t units, residentItems;
  /// The 32-bit registers that an item can have.
  int64_t registers;
  /// A unit's multiply-adds in a cycle, and the cycles that a read of global memory takes.
  double lanes, latency;
  /// The scalar operations that a busy unit gets through in a microsecond, and the bytes.
  double operationRate, byteRate;

  /// In microseconds: the host enqueues a launch; meanwhile the device starts one; a work-group
  /// waits at a barrier for the results before it.
  double enqueueTime, launchTime, barrierTime;
  /// The scalar operations that one work-group gets through in about the time of a launch.
  int64_t launchWork;

  /// Whether `kernel.mma` is fast, and whether `kernel.turns` is.
  bool hasMma = false, ordersGroups = false;
  /// The compute capability, times 10, from which an NVIDIA GPU prefers the profile.
  int64_t nvidiaCapability = 0;
};

/// The widest keys and values whose attention fits the matrix units' local memory.
constexpr int64_t mostMmaWidth = 128;

/// The first is the default. The last two are for any device, so every artifact has them.
ArrayRef<GpuProfile> gpuProfiles();

} // namespace ingot
