// Allocation that reports failure as a status. The standard containers can only throw.
#pragma once

#include "core/Error.h"
#include "ingot/abi.h"
#include "os/CLibrary.h"

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <utility>

namespace ingot::runtime {

using Bytes = std::span<const uint8_t>;

template <typename T, typename... Arguments>
[[nodiscard]] Status allocate(std::unique_ptr<T> &result, Arguments &&...arguments) {
  result.reset(new (std::nothrow) T(std::forward<Arguments>(arguments)...));
  return result ? INGOT_OK : failToAllocate(sizeof(T));
}

/// Zeroed memory aligned to INGOT_ALIGNMENT, for `freeAligned`; or null, with the error set.
void *allocateZeroed(size_t count, size_t elementSize);

/// Bytes, aligned to INGOT_ALIGNMENT, whose pages are not touched before they are used.
class GrowingMemory {
public:
  GrowingMemory() = default;
  GrowingMemory(const GrowingMemory &) = delete;
  GrowingMemory &operator=(const GrowingMemory &) = delete;
  ~GrowingMemory() { freeAligned(bytes); }

  /// Makes room for at least `wanted` bytes, and keeps the first `kept`.
  [[nodiscard]] Status reserve(size_t wanted, size_t kept = 0) {
    return wanted <= capacity ? INGOT_OK : grow(wanted, kept);
  }
  uint8_t *data() const { return bytes; }
  size_t size() const { return capacity; }

private:
  Status grow(size_t wanted, size_t kept);

  uint8_t *bytes = nullptr;
  size_t capacity = 0;
};

/// A fixed number of value-initialised elements, aligned to INGOT_ALIGNMENT.
template <typename T>
class Array {
public:
  Array() = default;
  Array(const Array &) = delete;
  Array &operator=(const Array &) = delete;
  ~Array() { clear(); }

  /// Replaces the contents.
  [[nodiscard]] Status allocate(size_t size) {
    clear();
    elements = static_cast<T *>(allocateZeroed(size, sizeof(T)));
    if (!elements)
      return INGOT_OUT_OF_MEMORY;
    count = size;
    std::uninitialized_default_construct_n(elements, count);
    return INGOT_OK;
  }

  size_t size() const { return count; }
  T *data() const { return elements; }
  T *begin() const { return elements; }
  T *end() const { return elements + count; }
  T &operator[](size_t index) const { return elements[index]; }

private:
  void clear() {
    std::destroy_n(elements, std::exchange(count, 0));
    freeAligned(std::exchange(elements, nullptr));
  }

  T *elements = nullptr;
  size_t count = 0;
};

/// Like `memcpy`, but an empty range may be null.
inline void copyBytes(void *to, const void *from, size_t size) {
  if (size)
    memcpy(to, from, size);
}

} // namespace ingot::runtime
