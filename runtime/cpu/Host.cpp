#include "cpu/Host.h"

#include "cpu/HostFeatures.h"
#include "os/Library.h"
#include "os/Thread.h"

#include <mutex>
#include <optional>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace ingot::runtime {

bool hostHasFeature(const char *name) {
  // A child that was forked while another thread constructed a plain static would wait for ever.
  static constinit Mutex mutex;
  static constinit std::optional<HostFeatures> host;
  const std::lock_guard lock(mutex);
  if (!host)
    host = HostFeatures();
  return host->has(name);
}

#if defined(__x86_64__)

const char *hostArchitecture() { return "x86_64" INGOT_SYSTEM_SUFFIX; }

uint64_t getFloatMode() { return _mm_getcsr(); }
void setFloatMode(uint64_t mode) { _mm_setcsr(unsigned(mode)); }
void relaxCpu() { _mm_pause(); }

#elif defined(__aarch64__)

const char *hostArchitecture() { return "aarch64" INGOT_SYSTEM_SUFFIX; }

uint64_t getFloatMode() {
  uint64_t mode;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

void setFloatMode(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
void relaxCpu() { asm volatile("yield"); }

#elif defined(__arm__) && defined(__ARM_FP)

const char *hostArchitecture() { return "arm" INGOT_SYSTEM_SUFFIX; }

uint64_t getFloatMode() {
  uint32_t mode;
  asm volatile("vmrs %0, fpscr" : "=r"(mode));
  return mode;
}

void setFloatMode(uint64_t mode) { asm volatile("vmsr fpscr, %0" : : "r"(uint32_t(mode))); }
void relaxCpu() { asm volatile("yield"); }

#else
#error "The Ingot runtime supports x86-64, AArch64, and ARMv7 with a floating-point unit"
#endif

} // namespace ingot::runtime
