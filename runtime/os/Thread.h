// Threads and locks that stay safe to use in a forked child, which has none of its parent's
// threads.
#pragma once

#include "core/Error.h"

#include <atomic>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace ingot::runtime {

/// Never 0, and greater in a forked child than in its parent. Only `fork` changes it.
extern uint32_t processGeneration;

/// Sleeps until `word` is no longer `value`. Whoever changes it must call `wakeAll`.
void sleepWhile(const std::atomic<uint32_t> &word, uint32_t value);
void wakeAll(const std::atomic<uint32_t> &word);

/// Offers the core to any thread that is waiting for it.
void yieldCore();

/// A child finds it unlocked, so what it guards must be usable after each store.
class Mutex {
public:
  void lock();
  void unlock();

private:
  /// The generation of the process whose thread holds it, or 0.
  std::atomic<uint32_t> holder = 0;
};

class Thread {
public:
  [[nodiscard]] Status start(void *(*main)(void *), void *argument);

  /// Whether it was started in this process, and has not been joined.
  bool exists() const { return generation == processGeneration; }
  bool isCurrent() const;

  /// Waits for it to end, if it exists.
  void join();

private:
#ifdef _WIN32
  void *handle = nullptr;
  void *(*entry)(void *) = nullptr;
  void *entryArgument = nullptr;
#else
  pthread_t handle{};
#endif
  uint32_t generation = 0;
};

} // namespace ingot::runtime
