#pragma once

#include "opencl/Device.h"
#include "os/File.h"

#include <climits>

namespace ingot::runtime::opencl {

/// The file in which one built program is kept: its binary, then a checksum seeded with its key.
///
/// Entries are replaced or removed whole and never changed, so processes need no lock. The cache
/// only saves time: an entry that cannot be read or written is no error.
class CacheEntry {
public:
  /// `directory` is as in `ingot_session_options`.
  CacheEntry(const char *directory, const Device &device, Bytes source, const char *buildOptions);

  /// The binary, or nothing if it is missing or damaged.
  Bytes load();

  /// Stores the binary of a built program, and evicts the least recently used past the limit.
  [[nodiscard]] Status store(const Driver &driver, cl_program program);

private:
  uint64_t key = 0;
  /// `path` is empty if there is no cache.
  char folder[PATH_MAX] = "", path[PATH_MAX] = "";
  FileCopy file;
};

} // namespace ingot::runtime::opencl
