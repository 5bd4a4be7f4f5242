#include "os/Replace.h"

#include "os/Clock.h"
#include "os/posix/Descriptor.h"
#include "os/posix/Draft.h"

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#include <pthread.h>
#include <sys/acl.h>
#else
#include <sys/xattr.h>
#endif

namespace ingot::runtime {
namespace {

/// The descriptor that a link such as /proc/self/fd/1 stands for, or -1.
int descriptorBehind(const char *link, const char *lastPart) {
  char *end = nullptr;
  const int number = int(std::strtol(lastPart, &end, 10));
  struct stat named, open;
  const bool isOpen = !*end && stat(link, &named) == 0 && fstat(number, &open) == 0 &&
                      named.st_dev == open.st_dev && named.st_ino == open.st_ino;
  return isOpen ? number : -1;
}

#ifdef __APPLE__
uint64_t threadNumber() {
  uint64_t number = 0;
  pthread_threadid_np(nullptr, &number);
  return number;
}

bool copyAccessList(const char *path, int file) {
  acl_t list = acl_get_file(path, ACL_TYPE_EXTENDED);
  const bool isNeeded = list;
  list = list ? list : acl_init(0); // In place of what the folder gives to new files.
  const bool isSet = acl_set_fd_np(file, list, ACL_TYPE_EXTENDED) == 0;
  acl_free(list);
  return isSet || !isNeeded;
}
#else
uint64_t threadNumber() { return uint64_t(gettid()); }

bool copyAccessList(const char *path, int file) {
  constexpr const char *list = "system.posix_acl_access";
  char entries[4096];
  if (const ssize_t size = getxattr(path, list, entries, sizeof entries); size > 0)
    return fsetxattr(file, list, entries, size_t(size), 0) == 0;
  fremovexattr(file, list); // What the folder gives to new files.
  return true;
}
#endif

/// Lets in nobody whom the file at `path` keeps out.
bool copyAccess(const char *path, const struct stat &old, int file) {
  const bool keepsGroup =
      fchown(file, old.st_uid, old.st_gid) == 0 || fchown(file, uid_t(-1), old.st_gid) == 0;
  if (!copyAccessList(path, file))
    return false;
  // File systems without modes refuse.
  return fchmod(file, old.st_mode & (keepsGroup ? 0777 : 0707)) == 0 || errno == EPERM ||
         errno == ENOTSUP;
}

} // namespace

bool createDraft([[maybe_unused]] const char *folder, const char *draft, const char *old,
                 Bytes data) {
  struct stat facts;
  const bool replaces = stat(old, &facts) == 0;
  const mode_t mode = replaces ? 0600 : 0666;
  const auto fill = [&](const Descriptor &file) {
    return file.write(data) && (!replaces || copyAccess(old, facts, file.get())) &&
           (fsync(file.get()) == 0 || errno == EINVAL);
  };
  Descriptor file;
#ifdef O_TMPFILE
  // A file that gets its name only when it is complete leaves nothing behind a killed process.
  file.reset(open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (file && !fill(file))
    return false;
  if (file && linkat(AT_FDCWD, file.path().text, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0)
    return true;
#endif
  file.reset(open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  return file && fill(file);
}

Status Destination::find(const char *name) {
  // This also refuses a name that is too long, and links that go round in a circle.
  struct stat facts;
  const bool exists = stat(name, &facts) == 0;
  if (!exists && (errno != ENOENT || !*name))
    return failWithErrno("write", name);
  std::snprintf(path, sizeof path, "%s", name);
  size_t start = 0;
  for (char link[PATH_MAX];;) {
    const char *slash = strrchr(path, '/');
    start = slash ? size_t(slash - path) + 1 : 0;
    const ssize_t size = readlink(path, link, sizeof link - start - 1);
    if (size <= 0 || (descriptor = descriptorBehind(path, path + start)) >= 0)
      break;
    link[size] = 0;
    memcpy(path + (*link == '/' ? 0 : start), link, size_t(size) + 1);
  }
  std::snprintf(folder, sizeof folder, "%.*s.", int(start), path);
  isStream = exists && (descriptor >= 0 || !S_ISREG(facts.st_mode));
  errno = EISDIR;
  if (descriptor < 0 && ((exists && (S_ISDIR(facts.st_mode) || access(name, W_OK))) ||
                         (!isStream && access(folder, W_OK))))
    return failWithErrno("write", name);
  return INGOT_OK;
}

Status writeFileAtomically(const char *path, Bytes data) {
  Destination place;
  INGOT_TRY(place.find(path));
  if (place.isStream) {
    const Descriptor file(place.descriptor < 0 ? open(path, O_WRONLY | O_CLOEXEC)
                                               : fcntl(place.descriptor, F_DUPFD_CLOEXEC, 0));
    return file && file.write(data) ? INGOT_OK : failWithErrno("write", path);
  }
  char draft[PATH_MAX + 64];
  std::snprintf(draft, sizeof draft, "%s/.ingot-%" PRIu64 "-%" PRIx64, place.folder, threadNumber(),
                nowInNanoseconds());
  if (createDraft(place.folder, draft, place.path, data) && rename(draft, place.path) == 0)
    return INGOT_OK;
  const Status status = failWithErrno("write", path);
  unlink(draft);
  return status;
}

} // namespace ingot::runtime
