#include "core/Memory.h"

#include <algorithm>

namespace ingot::runtime {

void *allocateZeroed(size_t count, size_t elementSize) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, elementSize, &bytes))
    bytes = SIZE_MAX;
  void *memory = allocateAligned(std::max<size_t>(bytes, 1), INGOT_ALIGNMENT);
  if (!memory) {
    (void)failToAllocate(bytes);
    return nullptr;
  }
  // This also takes the page faults now, rather than in the first run.
  return memset(memory, 0, bytes);
}

Status GrowingMemory::grow(size_t wanted, size_t kept) {
  // A size that creeps up should not move the memory each time.
  const size_t size = std::max(wanted, capacity + capacity / 2);
  void *larger = allocateAligned(size, INGOT_ALIGNMENT);
  if (!larger)
    return failToAllocate(size);
  copyBytes(larger, bytes, std::min(kept, capacity));
  freeAligned(std::exchange(bytes, static_cast<uint8_t *>(larger)));
  capacity = size;
  return INGOT_OK;
}

} // namespace ingot::runtime
