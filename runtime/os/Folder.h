// What a cache needs of the folder that it lives in.
#pragma once

#include <cstdint>

namespace ingot::runtime {

/// Null if it is not set, or if the process has privileges that its caller lacks. The text lasts
/// until this thread's next call.
const char *environmentVariable(const char *name);

/// Creates a folder and those above it, if they are missing. Says whether it can be written to.
bool prepareFolder(const char *path);

struct FileFacts {
  const char *name;
  uint64_t bytes;
  /// The nanoseconds since it was last written or touched.
  int64_t age;
};

/// Visits the regular files in a folder, as far as it can be read. Links are none.
void visitFiles(const char *folder, void (*visit)(void *context, const FileFacts &), void *context);

/// Makes a file's age 0, unless it is read-only.
void touchFile(const char *path);

/// Processes that have it open keep its contents.
void removeFile(const char *folder, const char *name);

} // namespace ingot::runtime
