#include "opencl/ProgramCache.h"

#include "core/Checksum.h"
#include "os/Folder.h"
#include "os/Replace.h"

#include <cinttypes>
#include <cstdio>

namespace ingot::runtime::opencl {
namespace {

struct Location {
  const char *base, *subdirectory;
};

Location findDirectory(const char *chosen) {
  if (chosen || (chosen = environmentVariable("INGOT_CACHE_DIR")))
    return {chosen, ""};
  if (const char *caches = environmentVariable("XDG_CACHE_HOME"); caches && *caches == '/')
    return {caches, "/ingot"};
#ifdef _WIN32
  if (const char *local = environmentVariable("LOCALAPPDATA"))
    return {local, "/ingot"};
#endif
  const char *home = environmentVariable("HOME");
  return {home ? home : "", "/.cache/ingot"};
}

uint64_t limitInBytes() {
  constexpr uint64_t defaultMebibytes = 256;
  const char *text = environmentVariable("INGOT_CACHE_MIB");
  char *end = nullptr;
  const uint64_t given = text ? std::strtoull(text, &end, 10) : 0;
  return (end == text || *end || given > UINT32_MAX ? defaultMebibytes : given) << 20;
}

/// The entries in a folder. Other programs' files may lie among them, and stay as they are.
class Listing {
public:
  explicit Listing(const char *folder) : folder(folder) {}

  /// Removes entries, the least recently used first, until the others take at most `room` bytes.
  Status trim(uint64_t room) {
    const auto visit = [](void *self, const FileFacts &file) {
      static_cast<Listing *>(self)->add(file);
    };
    visitFiles(folder, visit, this);
    if (bytes <= room)
      return INGOT_OK;
    INGOT_TRY(files.allocate(std::exchange(count, 0)));
    bytes = 0;
    visitFiles(folder, visit, this);
    std::qsort(files.data(), files.size(), sizeof(File), [](const void *a, const void *b) {
      const int64_t x = static_cast<const File *>(a)->age, y = static_cast<const File *>(b)->age;
      return int(x < y) - int(x > y);
    });
    for (const File &file : files) {
      if (bytes <= room)
        break;
      removeFile(folder, file.name);
      bytes -= file.bytes;
    }
    return INGOT_OK;
  }

private:
  struct File {
    char name[sizeof "0123456789abcdef.clbin"];
    uint64_t bytes;
    int64_t age;
  };

  void add(const FileFacts &file) {
    // What a killed writeFileAtomically leaves. None that is alive takes an hour.
    constexpr int64_t staleAge = 3600'000'000'000;
    int length = 0;
    std::sscanf(file.name, ".ingot-%*[0-9]-%*[0-9a-f]%n", &length);
    if (length && !file.name[length] && file.age > staleAge)
      return removeFile(folder, file.name);
    if (strspn(file.name, "0123456789abcdef") != 16 || strcmp(file.name + 16, ".clbin") != 0)
      return;
    if (count < files.size()) {
      files[count] = {"", file.bytes, file.age};
      memcpy(files[count].name, file.name, sizeof(File::name));
    }
    ++count;
    bytes += file.bytes;
  }

  const char *folder;
  Array<File> files;
  size_t count = 0;
  uint64_t bytes = 0;
};

} // namespace

CacheEntry::CacheEntry(const char *directory, const Device &device, Bytes source,
                       const char *buildOptions) {
  const char *const facts[] = {buildOptions,
                               device.name.data(),
                               device.version.data(),
                               device.driverVersion.data(),
                               device.platformName.data(),
                               device.platformVersion.data()};
  key = hashBytes(source.data(), source.size(), 0);
  for (const char *fact : facts)
    key = hashBytes(fact, strlen(fact), key);

  const auto [base, subdirectory] = findDirectory(directory);
  std::snprintf(folder, sizeof folder, "%s%s", base, subdirectory);
  const int length = std::snprintf(path, sizeof path, "%s/%016" PRIx64 ".clbin", folder, key);
  if (!*base || size_t(length) >= sizeof path)
    *path = 0;
}

Bytes CacheEntry::load() {
  // Drivers trust a binary, and may crash on a damaged one.
  if (!*path || file.open(path) != INGOT_OK || !hasValidChecksum(file.bytes(), key))
    return {};
  touchFile(path);
  return file.bytes().first(file.bytes().size() - checksumBytes);
}

Status CacheEntry::store(const Driver &driver, cl_program program) {
  // Asking for a binary can cost as much as building it, so first see that it can be kept.
  if (!*path || !prepareFolder(folder))
    return INGOT_OK;
  size_t size = 0;
  INGOT_CL_CALL(driver, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size,
                nullptr);
  const uint64_t limit = limitInBytes();
  if (size == 0 || size + checksumBytes > limit)
    return Listing(folder).trim(limit);
  Array<uint8_t> entry;
  INGOT_TRY(entry.allocate(size + checksumBytes));
  uint8_t *binary = entry.data();
  INGOT_CL_CALL(driver, clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                nullptr);
  writeChecksum(entry, key);
  INGOT_TRY(Listing(folder).trim(limit - entry.size()));
  INGOT_TRY(writeFileAtomically(path, entry));
  // Other processes may have made room for themselves at the same time.
  return Listing(folder).trim(limit);
}

} // namespace ingot::runtime::opencl
