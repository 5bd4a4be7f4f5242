#include "os/Thread.h"

namespace ingot::runtime {

uint32_t processGeneration = 1;

void Mutex::lock() {
  while (holder.exchange(processGeneration) == processGeneration)
    sleepWhile(holder, processGeneration);
}

void Mutex::unlock() {
  holder = 0;
  wakeAll(holder);
}

} // namespace ingot::runtime
