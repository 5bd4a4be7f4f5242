#include "os/Folder.h"

#include "os/windows/Path.h"

#include <cstdio>
#include <ctime>
#include <io.h>
#include <sys/utime.h>

namespace ingot::runtime {

static WidePath inFolder(const char *folder, const char *name) {
  char path[WidePath::capacity];
  return WidePath(
      size_t(std::snprintf(path, sizeof path, "%s/%s", folder, name)) < sizeof path ? path : "");
}

const char *environmentVariable(const char *name) {
  static thread_local char value[WidePath::capacity];
  const wchar_t *wide = _wgetenv(WidePath(name).text);
  return wide && toUtf8(wide, value) ? value : nullptr;
}

bool prepareFolder(const char *path) {
  WidePath wide(path);
  for (wchar_t *at = wide.text; *at; ++at) {
    if (const wchar_t slash = *at; slash == L'/' || slash == L'\\') {
      *at = 0;
      CreateDirectoryW(wide.text, nullptr);
      *at = slash;
    }
  }
  CreateDirectoryW(wide.text, nullptr);
  const DWORD kind = GetFileAttributesW(wide.text);
  return kind != INVALID_FILE_ATTRIBUTES && (kind & FILE_ATTRIBUTE_DIRECTORY);
}

void visitFiles(const char *folder, void (*visit)(void *, const FileFacts &), void *context) {
  struct _wfinddata64_t file;
  const intptr_t list = _wfindfirst64(inFolder(folder, "*").text, &file);
  if (list == -1)
    return;
  do {
    char name[3 * MAX_PATH];
    if (!(file.attrib & (_A_SUBDIR | FILE_ATTRIBUTE_REPARSE_POINT)) && toUtf8(file.name, name))
      visit(context,
            {name, uint64_t(file.size), (_time64(nullptr) - file.time_write) * 1'000'000'000});
  } while (_wfindnext64(list, &file) == 0);
  _findclose(list);
}

void touchFile(const char *path) { _wutime64(WidePath(path).text, nullptr); }

void removeFile(const char *folder, const char *name) { DeleteFileW(inFolder(folder, name).text); }

} // namespace ingot::runtime
