// Shared objects.
#pragma once

#include "core/Memory.h"

// What an artifact adds to the architecture of code for this system, and where OpenCL may be.
#ifdef _WIN32
#define INGOT_SYSTEM_SUFFIX "-windows"
#define INGOT_OPENCL_LIBRARIES "OpenCL.dll"
#elif defined(__APPLE__)
#define INGOT_SYSTEM_SUFFIX "-macos"
#define INGOT_OPENCL_LIBRARIES "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define INGOT_SYSTEM_SUFFIX ""
#define INGOT_OPENCL_LIBRARIES "libOpenCL.so.1", "libOpenCL.so", "libmali.so"
#endif

namespace ingot::runtime {

/// Loads a library for the life of the process. Null on failure, which `libraryError` explains.
void *openLibrary(const char *name);
const char *libraryError();

/// Null if there is no such symbol. A null `library` is what the program has linked or preloaded.
void *findSymbol(void *library, const char *symbol);

/// A shared object loaded from memory.
class LibraryInMemory {
public:
  ~LibraryInMemory();

  [[nodiscard]] Status open(Bytes object);
  void *find(const char *symbol) const { return findSymbol(handle, symbol); }

private:
#ifdef __linux__
  /// Stays open, so that no other library is loaded under the same path.
  int descriptor = -1;
#endif
  void *handle = nullptr;
};

} // namespace ingot::runtime
