#include "os/File.h"

#include "os/Clock.h"
#include "os/Replace.h"
#include "os/windows/Path.h"

#include <cinttypes>
#include <cstdio>
#include <io.h>
#include <sys/stat.h>

namespace ingot::runtime {

FileCopy::~FileCopy() { freeAligned(pages.data()); }

Status FileCopy::open(const char *path) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(_wfopen(WidePath(path).text, L"rbN"), fclose);
  struct _stat64 facts;
  if (!file || _fstat64(_fileno(file.get()), &facts))
    return failWithErrno("open", path);
  if ((facts.st_mode & _S_IFMT) != _S_IFREG)
    return fail(INGOT_SYSTEM_ERROR, "cannot open %s: it is not a regular file", path);
  const auto room = size_t(facts.st_size);
  void *start = allocateAligned(room + 1, INGOT_ALIGNMENT);
  if (!start)
    return failToAllocate(room);
  pages = {static_cast<uint8_t *>(start), room};
  size = fread(start, 1, room, file.get());
  return ferror(file.get()) ? failWithErrno("read", path) : INGOT_OK;
}

Status writeFileAtomically(const char *path, Bytes data) {
  const char *name = path;
  for (const char *at = path; *at; ++at)
    name = strchr("/\\:", *at) ? at + 1 : name;
  char text[WidePath::capacity];
  std::snprintf(text, sizeof text, "%.*s.ingot-%lu-%" PRIx64, int(name - path), path,
                GetCurrentThreadId(), nowInNanoseconds());
  const WidePath draft(text), target(path);
  FILE *file = _wfopen(draft.text, L"wbN");
  if (!file)
    return failWithErrno("write", path);
  const bool isWritten = fwrite(data.data(), 1, data.size(), file) == data.size() &&
                         fflush(file) == 0 && _commit(_fileno(file)) == 0;
  Status status = fclose(file) == 0 && isWritten ? INGOT_OK : failWithErrno("write", path);
  // Replacing keeps the old file's permissions, and moving refuses a name that is taken.
  if (!status && !ReplaceFileW(target.text, draft.text, nullptr, 0, nullptr, nullptr) &&
      !MoveFileW(draft.text, target.text))
    status = fail(INGOT_SYSTEM_ERROR, "cannot write %s: Windows error %lu", path, GetLastError());
  if (status)
    DeleteFileW(draft.text);
  return status;
}

} // namespace ingot::runtime
