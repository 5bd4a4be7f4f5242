#include "os/Library.h"

#include "os/posix/Descriptor.h"

#include <climits>
#include <cstdio>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __ANDROID__
#include <sys/syscall.h>
#endif

namespace ingot::runtime {

void *openLibrary(const char *name) { return dlopen(name, RTLD_NOW | RTLD_LOCAL); }

const char *libraryError() { return dlerror(); }

void *findSymbol(void *library, const char *symbol) {
  return dlsym(library ? library : RTLD_DEFAULT, symbol);
}

#ifdef __linux__
LibraryInMemory::~LibraryInMemory() {
  if (handle)
    dlclose(handle);
  const Descriptor closing(descriptor);
}

Status LibraryInMemory::open(Bytes object) {
#if defined(__ANDROID__) && __ANDROID_API__ < 30
  Descriptor file(int(syscall(SYS_memfd_create, "ingot-model", /*MFD_CLOEXEC*/ 1)));
#else
  Descriptor file(memfd_create("ingot-model", MFD_CLOEXEC));
#endif
  if (!file || !file.write(object))
    return failWithErrno("create", "a file in memory for the model's code");
  // Given a path that it has loaded before, dlopen returns that library without looking at the
  // file. A library can outlive both its descriptor and dlclose, so a new one's path may be taken.
  while (void *other = dlopen(file.path().text, RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(other);
    file.reset(fcntl(file.get(), F_DUPFD_CLOEXEC, file.get() + 1));
    if (!file)
      return failWithErrno("find", "a free descriptor for the model's code");
  }
  handle = openLibrary(file.path().text);
  descriptor = file.release();
  return handle ? INGOT_OK
                : fail(INGOT_SYSTEM_ERROR, "cannot load the model's code: %s", dlerror());
}
#else
LibraryInMemory::~LibraryInMemory() {
  if (handle)
    dlclose(handle);
}

// macOS loads only files. This one is in the user's own temporary folder, for a moment.
Status LibraryInMemory::open(Bytes object) {
  char folder[PATH_MAX] = "/tmp/", path[PATH_MAX + 32];
  confstr(_CS_DARWIN_USER_TEMP_DIR, folder, sizeof folder);
  std::snprintf(path, sizeof path, "%singot-XXXXXXXXXX", folder);
  Descriptor file(mkostemp(path, O_CLOEXEC));
  if (!file)
    return failWithErrno("create", path);
  const Status status = file.write(object) ? INGOT_OK : failWithErrno("write", path);
  file.reset(-1);
  handle = status ? nullptr : openLibrary(path);
  unlink(path);
  return handle || status ? status
                          : fail(INGOT_SYSTEM_ERROR, "cannot load the model's code: %s", dlerror());
}
#endif

} // namespace ingot::runtime
