// Writes a file whole or not at all.
#pragma once

#include "core/Memory.h"

namespace ingot::runtime {

/// Replaces the file at `path` at once: readers see the old contents or the new, never a part. It
/// keeps its permissions, and its owner where the process may give files away.
[[nodiscard]] Status writeFileAtomically(const char *path, Bytes data);

} // namespace ingot::runtime
