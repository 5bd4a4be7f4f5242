#pragma once

#include "core/Memory.h"

namespace ingot::runtime {

/// Owns a file descriptor, which is negative if there is none.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : number(number) {}
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() { reset(-1); }

  void reset(int replacement);
  int release() { return std::exchange(number, -1); }
  int get() const { return number; }
  explicit operator bool() const { return number >= 0; }

  /// Writes all of `data`, or returns false with errno set.
  bool write(Bytes data) const;

  struct Path {
    char text[32];
  };
  /// On Linux, a name for the open file, even if it has none of its own.
  Path path() const;

private:
  int number;
};

} // namespace ingot::runtime
