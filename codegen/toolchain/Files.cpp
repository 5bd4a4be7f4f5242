#include "codegen/toolchain/Files.h"

#include "runtime/os/Replace.h"
#include "runtime/os/posix/Draft.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <filesystem>

namespace ingot {

namespace fs = llvm::sys::fs;
using llvm::sys::path::parent_path;

static llvm::Error cannotWrite(StringRef path, std::error_code reason) {
  return llvm::createStringError("cannot write '" + path + "': " + reason.message());
}

static std::error_code writeFile(StringRef path, StringRef contents, fs::CreationDisposition mode) {
  std::error_code error;
  llvm::raw_fd_ostream out(path, error, mode);
  if (error)
    return error;
  out << contents;
  out.close();
  error = out.error();
  out.clear_error();
  return error;
}

static std::error_code makeFolder(StringRef folder, const Janitor &janitor) {
  if (folder.empty() || fs::exists(folder))
    return {};
  if (std::error_code error = makeFolder(parent_path(folder), janitor))
    return error;
  janitor.removeAtEnd(folder);
  return fs::create_directory(folder, /*IgnoreExisting=*/true, fs::all_all);
}

static std::error_code writeDraft(const std::string &path, StringRef contents,
                                  const std::string &old, const Janitor &janitor) {
  // Another compile that fails takes back the folders that it made, if they are still empty.
  constexpr int mostTries = 4;
  for (int tries = 1;; ++tries) {
    std::error_code error = makeFolder(parent_path(path), janitor);
    if (!error) {
      janitor.removeAtEnd(path);
      std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
      if (!runtime::createDraft(folder.c_str(), path.c_str(), old.c_str(),
                                {contents.bytes_begin(), contents.size()}))
        error = llvm::errnoAsErrorCode();
    }
    if (error != std::errc::no_such_file_or_directory || tries == mostTries)
      return error;
  }
}

/// A path that starts with `prefix`, and that no other process will choose.
static std::string uniquePath(const Twine &prefix) {
  SmallString<32> name;
  fs::createUniquePath("%%%%%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  return (prefix + name).str();
}

/// Where `path` ends up after its own links, which may lead to no file yet.
static std::string followLinks(std::filesystem::path path) {
  constexpr int mostLinks = 40;
  std::error_code error;
  for (int i = 0; i < mostLinks && is_symlink(path, error); ++i)
    path = path.parent_path() / read_symlink(path, error);
  return path;
}

std::string resolvedPath(StringRef path) {
  std::error_code error;
  std::filesystem::path full = std::filesystem::absolute(followLinks(path.str()), error);
  std::filesystem::path resolved = weakly_canonical(full, error);
  return error ? full : resolved;
}

/// The file whose place one at `path` takes: under that name, or else an obsolete one of its kind.
static std::string predecessorOf(const std::string &path, ArrayRef<std::string> obsolete) {
  using llvm::sys::path::extension;
  if (fs::exists(path))
    return path;
  const auto *old =
      llvm::find_if(obsolete, [&](StringRef other) { return extension(other) == extension(path); });
  return old == obsolete.end() ? "" : *old;
}

llvm::Error replaceFiles(ArrayRef<OutputFile> files, ArrayRef<std::string> obsolete,
                         const Janitor &janitor) {
  std::vector<Janitor::Move> moves;
  for (const auto &[path, contents] : files) {
    std::error_code error;
    std::string place = followLinks(path);
    // A file that is open but has no name, as /dev/stdout may be, cannot be replaced either.
    if (fs::is_symlink_file(place) ||
        (fs::exists(path) && (!fs::is_regular_file(path) || !fs::exists(place)))) {
      error = writeFile(path, contents, fs::CD_OpenExisting);
    } else {
      moves.push_back({uniquePath(place.substr(0, place.rfind('/') + 1) + ".ingot-"), place});
      error = writeDraft(moves.back().from, contents, predecessorOf(place, obsolete), janitor);
    }
    if (error)
      return cannotWrite(path, error);
  }
  for (const std::string &path : obsolete)
    moves.push_back({"", path});
  // A build system judges all by the first file, so after a loss of power that must be the old one.
  std::ranges::reverse(moves);
  return janitor.move(moves);
}

llvm::Expected<std::string> makeScratchFolder(const Janitor &janitor) {
  SmallString<128> base;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, base);
  // A relative path could start with "-" or "@", and be taken for a flag.
  std::ignore = fs::make_absolute(base);
  std::string folder = uniquePath(base + "/ingot-");
  janitor.removeTreeAtEnd(folder);
  if (std::error_code error = fs::create_directory(folder, /*IgnoreExisting=*/false, fs::owner_all))
    return llvm::createStringError("cannot make a temporary folder in '" + base +
                                   "': " + error.message());
  return folder + "/";
}

llvm::Error writeScratchFiles(ArrayRef<OutputFile> files, StringRef folder) {
  for (const OutputFile &file : files) {
    std::string path = (folder + file.path).str();
    std::error_code error = fs::create_directories(parent_path(path));
    if (error || (error = writeFile(path, file.contents, fs::CD_CreateNew)))
      return cannotWrite(path, error);
  }
  return llvm::Error::success();
}

} // namespace ingot
