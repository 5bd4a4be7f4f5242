#include "os/Library.h"

#include "os/windows/Path.h"

#include <cstdio>

namespace ingot::runtime {

// Never from the current folder, where anyone's file may lie.
void *openLibrary(const char *name) {
  return LoadLibraryExW(WidePath(name).text, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

const char *libraryError() {
  static thread_local char text[256];
  FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                     FORMAT_MESSAGE_MAX_WIDTH_MASK,
                 nullptr, GetLastError(), 0, text, sizeof text, nullptr);
  return text;
}

void *findSymbol(void *library, const char *symbol) {
  return reinterpret_cast<void *>(GetProcAddress(static_cast<HMODULE>(library), symbol));
}

LibraryInMemory::~LibraryInMemory() {
  wchar_t path[MAX_PATH];
  if (handle && GetModuleFileNameW(static_cast<HMODULE>(handle), path, MAX_PATH) &&
      FreeLibrary(static_cast<HMODULE>(handle)))
    DeleteFileW(path);
}

// Windows loads only files, and deletes none that is loaded. This is in the user's temporary
// folder.
Status LibraryInMemory::open(Bytes object) {
  wchar_t folder[MAX_PATH], path[MAX_PATH];
  if (!GetTempPathW(MAX_PATH, folder) || !GetTempFileNameW(folder, L"ing", 0, path))
    return fail(INGOT_SYSTEM_ERROR, "cannot create a file for the model's code: %s",
                libraryError());
  FILE *file = _wfopen(path, L"wbN");
  const bool isWritten = file && fwrite(object.data(), 1, object.size(), file) == object.size();
  Status status = INGOT_OK;
  if (!file || fclose(file) || !isWritten)
    status = failWithErrno("write", "a file for the model's code");
  else if (!(handle = LoadLibraryExW(path, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32)))
    status = fail(INGOT_SYSTEM_ERROR, "cannot load the model's code: %s", libraryError());
  if (status)
    DeleteFileW(path);
  return status;
}

} // namespace ingot::runtime
