// Copies between the state as a model declares it, which is how it is saved, and the state as its
// code keeps it, with its histories in rings.
#pragma once

#include "platform.h"

namespace ingot {
namespace {

struct StatePlace {
  size_t declared, kept, bytes;
  // For a history: the bytes of an element, and the extent and declared stride of each axis.
  size_t element, rank;
  const size_t *extents, *strides;
};

// A history is only ever copied whole.
inline void transferHistory(const StatePlace &place, char *ring, char *declared, bool isWrite) {
  int32_t start = 0;
  isWrite ? memcpy(ring, &start, sizeof start) : memcpy(&start, ring, sizeof start);
  char *kept = ring + INGOT_ALIGNMENT + start;
  for (size_t i = 0; i < place.bytes / place.element; ++i, kept += place.element) {
    char *own = declared;
    for (size_t axis = place.rank, rest = i; axis-- > 0; rest /= place.extents[axis])
      own += rest % place.extents[axis] * place.strides[axis] * place.element;
    memcpy(isWrite ? kept : own, isWrite ? own : kept, place.element);
  }
}

// `part` is `size` bytes of the declared state, from `offset` on.
template <size_t count>
void transferState(const StatePlace (&places)[count], char *state, char *part, size_t offset,
                   size_t size, bool isWrite) {
  if (!isWrite && size > 0)
    memset(part, 0, size);
  for (const StatePlace &place : places) {
    const size_t begin = place.declared > offset ? place.declared : offset;
    const size_t end =
        place.declared + place.bytes < offset + size ? place.declared + place.bytes : offset + size;
    if (begin >= end)
      continue;
    char *kept = state + place.kept + (begin - place.declared), *own = part + (begin - offset);
    if (place.rank > 0)
      transferHistory(place, kept, own, isWrite);
    else
      memcpy(isWrite ? kept : own, isWrite ? own : kept, end - begin);
  }
}

} // namespace
} // namespace ingot
