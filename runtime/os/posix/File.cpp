#include "os/File.h"

#include "os/posix/Descriptor.h"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace ingot::runtime {

void Descriptor::reset(int replacement) {
  const int reason = errno;
  if (number >= 0)
    close(number);
  number = replacement;
  errno = reason;
}

bool Descriptor::write(Bytes data) const {
  while (!data.empty()) {
    const ssize_t written = ::write(number, data.data(), data.size());
    if (written >= 0)
      data = data.subspan(size_t(written));
    else if (errno != EINTR)
      return false;
  }
  return true;
}

Descriptor::Path Descriptor::path() const {
  Path path;
  std::snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", number);
  return path;
}

FileCopy::~FileCopy() {
  if (!pages.empty())
    munmap(pages.data(), pages.size());
}

Status FileCopy::open(const char *path) {
  // Without O_NONBLOCK, a named pipe would hang here instead of being refused below.
  const Descriptor file(::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts;
  if (!file || fstat(file.get(), &facts))
    return failWithErrno("open", path);
  if (!S_ISREG(facts.st_mode))
    return fail(INGOT_SYSTEM_ERROR, "cannot open %s: it is not a regular file", path);
  const auto room = size_t(facts.st_size);
  if (room == 0)
    return INGOT_OK;
  void *start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return failWithErrno("read", path);
  pages = {static_cast<uint8_t *>(start), room};
#ifdef __linux__
  // Taking a fault for each small page would cost more than the copy.
  madvise(start, room, MADV_HUGEPAGE);
#endif
  for (ssize_t count = -1; count != 0 && size < room;) {
    if ((count = read(file.get(), &pages[size], room - size)) >= 0)
      size += size_t(count);
    else if (errno != EINTR)
      return failWithErrno("read", path);
  }
  mprotect(start, room, PROT_READ);
  return INGOT_OK;
}

} // namespace ingot::runtime
