#include "os/Thread.h"

#include "os/Clock.h"

#include <cerrno>
#include <climits>
#include <ctime>
#include <sched.h>
#include <unistd.h>

#ifdef __linux__
#include <linux/futex.h>
#include <sys/syscall.h>
#else
// The futexes of macOS, on which its C++ library is built.
extern "C" int __ulock_wait(uint32_t operation, const void *address, uint64_t value,
                            uint32_t timeout);
extern "C" int __ulock_wake(uint32_t operation, const void *address, uint64_t value);
constexpr uint32_t compareAndWait = 1, toAll = 0x100;
#endif

namespace ingot::runtime {

// No handler takes a lock before the fork: OpenCL drivers fork while the runtime holds one.
[[gnu::constructor]] static void countForks() {
  pthread_atfork(nullptr, nullptr, [] { ++processGeneration; });
}

// Unlike a condition variable, a futex keeps no record of its waiters in the process's memory.
void sleepWhile(const std::atomic<uint32_t> &word, uint32_t value) {
  while (word == value)
#ifdef __linux__
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr);
#else
    __ulock_wait(compareAndWait, &word, value, 0);
#endif
}

void wakeAll(const std::atomic<uint32_t> &word) {
#ifdef __linux__
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
#else
  __ulock_wake(compareAndWait | toAll, &word, 0);
#endif
}

uint64_t nowInNanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return uint64_t(time.tv_sec) * 1'000'000'000 + uint64_t(time.tv_nsec);
}

void yieldCore() { sched_yield(); }

Status Thread::start(void *(*main)(void *), void *argument) {
  if ((errno = pthread_create(&handle, nullptr, main, argument)))
    return failWithErrno("start", "a thread");
  generation = processGeneration;
  return INGOT_OK;
}

bool Thread::isCurrent() const { return exists() && pthread_equal(pthread_self(), handle); }

void Thread::join() {
  if (exists())
    pthread_join(handle, nullptr);
  generation = 0;
}

} // namespace ingot::runtime
