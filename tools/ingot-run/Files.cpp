#include "Files.h"

#include "Error.h"
#include "FileKinds.h"
#include "Npy.h"
#include "core/Checksum.h"
#include "os/Replace.h"
#include "os/posix/Draft.h"

#include <filesystem>
#include <functional>
#include <sys/xattr.h>

namespace ingot::run {
namespace {

namespace fs = std::filesystem;

/// The extended attribute that holds the XXH64 of the raw bytes that were written.
constexpr const char *rawMark = "user.ingot.xxh64";

uint64_t markFor(std::string_view contents) {
  return runtime::hashBytes(contents.data(), contents.size(), 0);
}

/// At least `bytes`, if the file has them.
std::string readStart(const std::string &path, size_t bytes) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file)
    check(runtime::failWithErrno("open", path.c_str()));
  std::string contents;
  for (char chunk[1 << 16]; contents.size() < bytes && !std::feof(file.get());) {
    contents.append(chunk, std::fread(chunk, 1, sizeof chunk, file.get()));
    if (std::ferror(file.get()))
      check(runtime::failWithErrno("read", path.c_str()));
  }
  return contents;
}

/// Where the file system keeps no marks, only its size speaks for a raw file.
bool isOwnRawFile(const std::string &path, size_t bytes) {
  uint64_t mark = 0;
  if (getxattr(path.c_str(), rawMark, &mark, sizeof mark) == sizeof mark)
    return mark == markFor(readFile(path));
  return errno == ENOTSUP && fs::file_size(path) == bytes &&
         explainContents(readFile(path), 1).empty();
}

struct NamedFile {
  std::string flag, path;
  /// For an output: whether a file that starts so is one that this flag may have written.
  std::function<bool(std::string_view start)> isOwn = nullptr;
};

/// The inputs come first.
std::vector<NamedFile> listFiles(const Session &session, const Options &options, size_t steps) {
  std::vector<NamedFile> files = {{"the model", options.artifact},

                                  {"--labels", options.labels},
                                  {"--load-state", options.loadState},
                                  {"--opencl-library", options.openClLibrary.value_or("")}};
  for (const std::string &path : options.inputs)
    files.push_back({"--inputs", path});
  for (const TensorFile &file : findFiles(session.inputs(), options.inputFiles, "input"))
    files.push_back({"--input", file.path});
  for (const TensorFile &file : findFiles(session.outputs(), options.outputFiles, "output")) {
    if (const std::string kind = explainExtension(file.path); !kind.empty())
      throw InputError("--output writes .npy files and raw bytes, but the name " + file.path +
                       " says that it is " + kind.substr(0, kind.find(':')));
    const ingot_tensor_info &tensor = *session.outputs()[file.tensor];
    const ingot_type type = options.dequantize && tensor.scale != 0 ? INGOT_FLOAT32 : tensor.type;
    const size_t bytes =
        steps * tensor.bytes / ingot_type_size(tensor.type) * ingot_type_size(type);
    files.push_back({"--output", file.path, [=](std::string_view start) {
                       return isOwnNpyOrNpz(start) || isOwnRawFile(file.path, bytes);
                     }});
  }
  for (const std::string &path : options.outputs)
    files.push_back({"--outputs", path, isOwnNpyOrNpz});
  files.push_back({"--taps", options.taps, isOwnNpyOrNpz});
  files.push_back({"--save-state", options.saveState, [](std::string_view start) {
                     return start.starts_with("INGS") && start.find('\0') == 5;
                   }});
  files.push_back({"--trace", options.trace, [](std::string_view start) {
                     return start.starts_with(R"({"displayTimeUnit":)") &&
                            start.find("process_name") != start.npos;
                   }});
  std::erase_if(files, [](const NamedFile &file) { return file.path.empty(); });
  return files;
}

bool isSameFile(const std::string &first, const std::string &second) {
  std::error_code ignored;
  if (fs::exists(first, ignored))
    return fs::is_regular_file(first, ignored) && fs::equivalent(first, second, ignored);
  runtime::Destination a, b;
  return !a.find(first.c_str()) && !b.find(second.c_str()) &&
         fs::equivalent(a.folder, b.folder, ignored) &&
         fs::path(a.path).filename() == fs::path(b.path).filename();
}

} // namespace

std::string readFile(const std::string &path) {
  if (std::error_code ignored; fs::is_character_file(path, ignored))
    throw InputError("cannot read " + path + ": it is a device, not a file");
  return readStart(path, SIZE_MAX);
}

void writeFile(const std::string &path, std::string_view contents) {
  std::fflush(stdout); // The path may be /dev/stdout.
  check(runtime::writeFileAtomically(
      path.c_str(), {reinterpret_cast<const uint8_t *>(contents.data()), contents.size()}));
}

void writeRawFile(const std::string &path, std::string_view contents) {
  writeFile(path, contents);
  const uint64_t mark = markFor(contents);
  setxattr(path.c_str(), rawMark, &mark, sizeof mark, 0);
}

std::string listNames(Session::Tensors tensors) {
  std::string text;
  for (const ingot_tensor_info *tensor : tensors)
    text.append(text.empty() ? "'" : ", '").append(tensor->name).append("'");
  return text.empty() ? "none" : text;
}

std::vector<TensorFile> findFiles(Session::Tensors tensors, const std::vector<std::string> &values,
                                  const char *role) {
  std::vector<TensorFile> files;
  for (const std::string &value : values) {
    TensorFile file{files.size(), value};
    for (size_t i = 0; i < tensors.size(); ++i) {
      const std::string prefix = tensors[i]->name + std::string("=");
      if (value.starts_with(prefix) && value.size() - prefix.size() < file.path.size())
        file = {i, value.substr(prefix.size())};
    }
    // A mistyped name must not pass for the start of a path.
    std::error_code ignored;
    const size_t equals = value.rfind('=');
    const bool isPath = equals == value.npos || fs::exists(value, ignored) ||
                        fs::is_directory(fs::path(value).parent_path(), ignored);
    const bool isNameWrong = file.path == value && !isPath;
    if (isNameWrong || file.tensor >= tensors.size())
      throw InputError("there is no " + std::string(role) +
                       (isNameWrong ? " '" + value.substr(0, equals) + "'" : " for " + value) +
                       ": the model has " + listNames(tensors));
    // "x=1/y.npy" may lie in a folder "x=1".
    if (isPath && file.path != value && files.size() < tensors.size() &&
        !fs::exists(fs::absolute(file.path).parent_path(), ignored))
      file = {files.size(), value};
    files.push_back(file);
  }
  return files;
}

void checkOutputFiles(const Session &session, const Options &options, size_t steps) {
  const std::vector<NamedFile> files = listFiles(session, options, steps);
  for (const NamedFile &file : files) {
    if (!file.isOwn)
      continue;
    const auto refuse = [&](const std::string &why) {
      return InputError(file.flag + " would replace " + file.path + ", which " + why);
    };
    runtime::Destination place;
    check(place.find(file.path.c_str()));
    for (const NamedFile &earlier : std::span(files.data(), &file)) {
      const bool isUpdate = file.flag == "--save-state" && earlier.flag == "--load-state";
      if (!isUpdate && isSameFile(file.path, earlier.path))
        throw refuse("is also the file of " + earlier.flag);
    }
    if (!place.isStream && fs::exists(file.path) && !fs::is_empty(file.path) &&
        !file.isOwn(readStart(file.path, 1 << 17)))
      throw refuse("is not an earlier result of that flag: remove it, or choose another name");
  }
}

} // namespace ingot::run
