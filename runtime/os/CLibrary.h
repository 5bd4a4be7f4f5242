// What the C libraries name differently.
#pragma once

#include <cstdlib>
#include <cstring>

namespace ingot::runtime {

#ifdef _WIN32
inline void *allocateAligned(size_t bytes, size_t alignment) {
  return _aligned_malloc(bytes, alignment);
}
inline void freeAligned(void *memory) { _aligned_free(memory); }

inline bool containsInAnyCase(const char *text, const char *part) {
  for (; _strnicmp(text, part, strlen(part)) != 0; ++text)
    if (!*text)
      return false;
  return true;
}
#else
/// Null if there is no room.
inline void *allocateAligned(size_t bytes, size_t alignment) {
  void *memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) ? nullptr : memory;
}
inline void freeAligned(void *memory) { std::free(memory); }

inline bool containsInAnyCase(const char *text, const char *part) { return strcasestr(text, part); }
#endif

} // namespace ingot::runtime
