#pragma once

#include "core/Memory.h"

namespace ingot::runtime {

/// A read-only copy of a whole regular file. A mapping would not do: it shows what is later written
/// to the file, and faults once the file is truncated.
class FileCopy {
public:
  FileCopy() = default;
  FileCopy(const FileCopy &) = delete;
  FileCopy &operator=(const FileCopy &) = delete;
  ~FileCopy();

  [[nodiscard]] Status open(const char *path);
  Bytes bytes() const { return pages.first(size); }

private:
  std::span<uint8_t> pages;
  size_t size = 0;
};

} // namespace ingot::runtime
