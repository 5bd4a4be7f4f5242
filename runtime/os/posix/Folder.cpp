#include "os/Folder.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/auxv.h>
#endif

namespace ingot::runtime {

#ifdef __APPLE__
static bool isPrivileged() { return issetugid(); }
static timespec modified(const struct stat &facts) { return facts.st_mtimespec; }
#else
static bool isPrivileged() { return getauxval(AT_SECURE); }
static timespec modified(const struct stat &facts) { return facts.st_mtim; }
#endif

const char *environmentVariable(const char *name) {
  return isPrivileged() ? nullptr : getenv(name);
}

bool prepareFolder(const char *path) {
  char above[PATH_MAX];
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    std::snprintf(above, sizeof above, "%.*s", int(slash - path), path);
    mkdir(above, 0755);
  }
  mkdir(path, 0755);
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode) && access(path, W_OK) == 0;
}

void visitFiles(const char *folder, void (*visit)(void *, const FileFacts &), void *context) {
  DIR *list = opendir(folder);
  if (!list)
    return;
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  while (const dirent *file = readdir(list)) {
    struct stat facts;
    if (fstatat(dirfd(list), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) || !S_ISREG(facts.st_mode))
      continue;
    const timespec then = modified(facts);
    const int64_t age =
        int64_t(now.tv_sec - then.tv_sec) * 1'000'000'000 + (now.tv_nsec - then.tv_nsec);
    visit(context, {file->d_name, uint64_t(facts.st_size), age});
  }
  closedir(list);
}

void touchFile(const char *path) {
  if (struct stat facts; stat(path, &facts) == 0 && (facts.st_mode & S_IWUSR))
    utimensat(AT_FDCWD, path, nullptr, 0);
}

void removeFile(const char *folder, const char *name) {
  char path[PATH_MAX];
  if (size_t(std::snprintf(path, sizeof path, "%s/%s", folder, name)) < sizeof path)
    unlink(path);
}

} // namespace ingot::runtime
