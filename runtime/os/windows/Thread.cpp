#include "os/Thread.h"

#include "os/Clock.h"

#include <process.h>
#include <windows.h>

namespace ingot::runtime {

void sleepWhile(const std::atomic<uint32_t> &word, uint32_t value) {
  while (word == value)
    WaitOnAddress(const_cast<std::atomic<uint32_t> *>(&word), &value, sizeof value, INFINITE);
}

void wakeAll(const std::atomic<uint32_t> &word) {
  WakeByAddressAll(const_cast<std::atomic<uint32_t> *>(&word));
}

uint64_t nowInNanoseconds() {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  constexpr int64_t billion = 1'000'000'000;
  return uint64_t(ticks.QuadPart / rate.QuadPart * billion +
                  ticks.QuadPart % rate.QuadPart * billion / rate.QuadPart);
}

void yieldCore() { SwitchToThread(); }

Status Thread::start(void *(*main)(void *), void *argument) {
  entry = main;
  entryArgument = argument;
  const auto run = [](void *self) {
    static_cast<Thread *>(self)->entry(static_cast<Thread *>(self)->entryArgument);
    return 0U;
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives a handle as a number.
  handle = reinterpret_cast<void *>(_beginthreadex(nullptr, 0, run, this, 0, nullptr));
  if (!handle)
    return failWithErrno("start", "a thread");
  generation = processGeneration;
  return INGOT_OK;
}

bool Thread::isCurrent() const { return exists() && GetThreadId(handle) == GetCurrentThreadId(); }

void Thread::join() {
  if (exists()) {
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
  }
  generation = 0;
}

} // namespace ingot::runtime
