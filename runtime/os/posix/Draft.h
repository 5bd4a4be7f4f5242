// The steps of writeFileAtomically, for tools that write several files together.
#pragma once

#include "core/Memory.h"

#include <climits>

namespace ingot::runtime {

/// Where bytes that are written to a path go.
struct Destination {
  /// Follows links, even to a file that does not exist yet, and checks that it may be written.
  [[nodiscard]] Status find(const char *name);

  char path[PATH_MAX] = "", folder[PATH_MAX] = "";
  /// A device, a pipe or one of the process's open files, which is added to and not replaced.
  bool isStream = false;
  /// Not negative for the likes of /dev/stdout.
  int descriptor = -1;
};

/// Creates the file `draft` in `folder`, on the disk and open to those whom `old` is open to, if
/// that exists. Returns false with errno set.
bool createDraft(const char *folder, const char *draft, const char *old, Bytes data);

} // namespace ingot::runtime
