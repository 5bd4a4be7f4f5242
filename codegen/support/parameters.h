// Takes new values for a model's parameters, and packs them into memory of the caller's.
//
// A file of parameters is "INGP" and the version, 1. Then for each parameter, in the order of their
// names' bytes: the name, 1 to 4 zeros up to a multiple of 4 bytes, the rank, the extents and the
// floats. Each number is 32 bits wide and little-endian.
#pragma once

#include "platform.h"

#ifndef INGOT_GNU
#include <atomic>
#endif

namespace ingot {
namespace {

// A session is a C struct, so its pointers cannot be declared atomic.
#ifdef INGOT_GNU
[[maybe_unused]] inline const void *acquire(const void *const &place) {
  return __atomic_load_n(&place, __ATOMIC_ACQUIRE);
}
[[maybe_unused]] inline void release(const void *&place, const void *value) {
  __atomic_store_n(&place, value, __ATOMIC_RELEASE);
}
#else
[[maybe_unused]] inline const void *acquire(const void *const &place) {
  return reinterpret_cast<const std::atomic<const void *> &>(place);
}
[[maybe_unused]] inline void release(const void *&place, const void *value) {
  reinterpret_cast<std::atomic<const void *> &>(place) = value;
}
#endif

[[maybe_unused]] inline void explain(char *message, size_t room, const char *name,
                                     const char *reason) {
  const char *const parts[] = {name ? "the parameter '" : "", name ? name : "", name ? "' " : "",
                               reason ? reason : ""};
  for (const char *part : parts)
    for (; *part && room > 1; --room)
      *message++ = *part++;
  *message = 0;
}

// `Array` has the fields of `ingot_array`. Each of these says what is wrong, or gives null.

template <typename Array>
const char *findArray(const Array &wanted, const Array *arrays, size_t count, const void *&values) {
  values = nullptr;
  for (const Array *given = arrays; given != arrays + count; ++given) {
    if (strcmp(given->name, wanted.name) != 0)
      continue;
    if (values)
      return "is given twice";
    if (given->rank != wanted.rank ||
        (wanted.rank &&
         (!given->shape || memcmp(given->shape, wanted.shape, wanted.rank * 8) != 0)))
      return "has another shape than the model's";
    values = given->data;
  }
  return values ? nullptr : "is missing";
}

template <typename Array>
const char *readArray(const Array &wanted, const char *&next, const char *end,
                      const void *&values) {
  const size_t length = strlen(wanted.name), start = length / 4 * 4 + 4;
  if (size_t(end - next) < start || memcmp(next, wanted.name, length + 1) != 0)
    return "is not where it belongs in the file, which is for another model or is cut short";
  next += start;
  size_t bytes = sizeof(float);
  for (size_t i = 0; i <= wanted.rank; ++i, next += 4) {
    const auto number = i == 0 ? uint32_t(wanted.rank) : uint32_t(wanted.shape[i - 1]);
    if (end - next < 4 || memcmp(next, &number, 4) != 0)
      return "has another shape in the file";
    bytes *= i == 0 ? 1 : number;
  }
  if (size_t(end - next) < bytes)
    return "is cut short in the file";
  values = next;
  next += bytes;
  return nullptr;
}

// Prepared memory starts with the address of the weights that it goes with. Then come the block
// that kernels read, and the scratch that made it.
template <typename Array, size_t total>
struct Parameters {
  Array list[total];
  size_t blockBytes;

  // Without `arrays`, `file` has `count` bytes. `name` gets the parameter that is at fault, if any.
  const char *find(const Array *arrays, const char *file, size_t count, const void **values,
                   const char *&name) const {
    const char *next = file, *end = file;
    if (!arrays) {
      if (!file || count < 8 || memcmp(file, "INGP", 4) != 0)
        return "the data is not a file of parameters (ingot-compile --emit=parameters makes one)";
      if (memcmp(file + 4, "\1\0\0", 4) != 0)
        return "the file of parameters needs a newer release of Ingot";
      if (reinterpret_cast<uintptr_t>(file) % sizeof(float) != 0)
        return "the file's bytes are not aligned to 4";
      next += 8;
      end += count;
    }
    for (size_t i = 0; arrays && i < count; ++i) {
      if (!(name = arrays[i].name))
        return "an array has no name";
      size_t known = 0;
      while (known < total && strcmp(list[known].name, name) != 0)
        ++known;
      if (known == total)
        return "is not one of the model's";
    }
    for (size_t i = 0; i < total; ++i) {
      name = list[i].name;
      if (const char *reason = arrays ? findArray(list[i], arrays, count, values[i])
                                      : readArray(list[i], next, end, values[i]))
        return reason;
    }
    name = nullptr;
    return next == end ? nullptr : "the file has more parameters than the model";
  }

  // A refusal leaves `memory` as it was.
  const char *prepare(ingot_entry_fn pack, const void *weights, const Array *arrays,
                      const void *file, size_t count, void *memory, const char *&name) const {
    const void *values[total] = {};
    name = nullptr;
    if (!memory || reinterpret_cast<uintptr_t>(memory) % INGOT_ALIGNMENT != 0)
      return "the memory for the parameters is null or misaligned";
    if (const char *reason = find(arrays, static_cast<const char *>(file), count, values, name))
      return reason;
    void *block = static_cast<char *>(memory) + INGOT_ALIGNMENT;
    ingot_call call{};
    call.weights = weights;
    call.arena = static_cast<char *>(block) + blockBytes;
    call.inputs = values;
    call.outputs = &block;
    memcpy(memory, &weights, sizeof weights);
    pack(&call);
    return nullptr;
  }
};

} // namespace
} // namespace ingot
