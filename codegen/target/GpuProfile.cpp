#include "codegen/target/GpuProfile.h"

namespace ingot {

// clang-format off
static constexpr GpuProfile profiles[] = {
    // Measured on an H100, within the limits of much smaller devices. On those, more work-groups
    // wait their turn.
    {.name = "desktop", .device = "",
     .groupSize = 256, .localBytes = 16 << 10, .stagesOperands = true, .banks = 32,
     .vectorWidth = 4, .sectorBytes = 32, .hasDot = true,
     .units = 132, .residentItems = 1024, .registers = 256,
     .lanes = 128, .latency = 620, .operationRate = 60e3, .byteRate = 60e3,
     .enqueueTime = 4.2, .launchTime = 2.5, .barrierTime = 0.5, .launchWork = 1 << 17},
    // The same, with the local memory and the tensor cores of Ampere and later.
    {.name = "nvidia", .device = "",
     .groupSize = 256, .localBytes = 48 << 10, .stagesOperands = true, .banks = 32,
     .vectorWidth = 4, .sectorBytes = 32, .hasDot = true,
     .units = 132, .residentItems = 1024, .registers = 256,
     .lanes = 128, .latency = 620, .operationRate = 60e3, .byteRate = 60e3,
     .enqueueTime = 4.2, .launchTime = 2.5, .barrierTime = 0.5, .launchWork = 1 << 17,
     .hasMma = true, .ordersGroups = true, .nvidiaCapability = 80},
    // Estimates, not measured. A Mali's local memory is ordinary cached memory, and a kernel with
    // many registers may get no more than 64 items.
    {.name = "mali", .device = "Mali",
     .groupSize = 64, .localBytes = 4 << 10, .stagesOperands = false, .banks = 16,
     .vectorWidth = 4, .sectorBytes = 64, .hasDot = true,
     .units = 10, .residentItems = 1024, .registers = 64,
     .lanes = 32, .latency = 300, .operationRate = 10e3, .byteRate = 3e3,
     .enqueueTime = 20, .launchTime = 10, .barrierTime = 1, .launchWork = 1 << 15},
    // Estimates, not measured. An Adreno has a few wide units, with local memory on the chip.
    {.name = "adreno", .device = "Adreno",
     .groupSize = 128, .localBytes = 8 << 10, .stagesOperands = true, .banks = 32,
     .vectorWidth = 4, .sectorBytes = 64, .hasDot = false,
     .units = 4, .residentItems = 2048, .registers = 128,
     .lanes = 256, .latency = 400, .operationRate = 40e3, .byteRate = 10e3,
     .enqueueTime = 15, .launchTime = 8, .barrierTime = 1, .launchWork = 1 << 16},
    // For devices that allow none of those: some drivers have groups of 32 items, and all of one.
    {.name = "small", .device = "",
     .groupSize = 32, .localBytes = 1 << 10, .stagesOperands = false, .banks = 16,
     .vectorWidth = 4, .sectorBytes = 64, .hasDot = false,
     .units = 4, .residentItems = 256, .registers = 64,
     .lanes = 16, .latency = 300, .operationRate = 5e3, .byteRate = 2e3,
     .enqueueTime = 20, .launchTime = 10, .barrierTime = 1, .launchWork = 1 << 14},
    {.name = "single", .device = "",
     .groupSize = 1, .localBytes = 1 << 10, .stagesOperands = false, .banks = 1,
     .vectorWidth = 4, .sectorBytes = 64, .hasDot = false,
     .units = 4, .residentItems = 4, .registers = 64,
     .lanes = 4, .latency = 20, .operationRate = 2e3, .byteRate = 2e3,
     .enqueueTime = 20, .launchTime = 10, .barrierTime = 0, .launchWork = 1 << 14}};
// clang-format on

ArrayRef<GpuProfile> gpuProfiles() { return profiles; }

} // namespace ingot
