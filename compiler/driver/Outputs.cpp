#include "compiler/driver/Outputs.h"

#include "codegen/print/Languages.h"
#include "compiler/driver/Depfile.h"
#include "compiler/driver/OwnFiles.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

namespace ingot {
namespace {

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using Emit = CompileOptions::Emit;

std::string inFolder(StringRef folder, StringRef name) {
  SmallString<128> joined(folder);
  path::append(joined, name);
  return std::string(joined);
}

std::string sourceFolder(const CompileOptions &options) {
  return options.emit == Emit::PlatformIo ? inFolder(options.output, "src") : options.output;
}

FailureOr<std::vector<OutputFile>> packageLibrary(ArrayRef<ModuleOp> variants,
                                                  const CompileOptions &options) {
  LibraryForm form = options.emitsSources()         ? LibraryForm::Sources
                     : options.emit == Emit::Static ? LibraryForm::Static
                                                    : LibraryForm::Shared;
  auto files = buildLibrary(variants, form, options.library, options.toolchain);
  if (failed(files))
    return failure();
  // Where -o names the library itself, the headers go beside it.
  bool namesLibrary =
      form != LibraryForm::Sources &&
      llvm::is_contained({".a", ".so", ".dll", ".dylib"}, path::extension(options.output));
  std::string folder =
      namesLibrary ? path::parent_path(options.output).str() : sourceFolder(options);
  for (OutputFile &file : *files)
    file.path = inFolder(folder, file.path);
  if (namesLibrary)
    files->front().path = options.output;
  if (options.emit == Emit::PlatformIo)
    files->push_back(
        {inFolder(options.output, "library.json"), platformIoManifest(options.library.name)});
  return files;
}

/// What an earlier library of this name left: its weights, and parts that would be built along with
/// the new ones.
std::vector<std::string> staleFiles(const llvm::StringSet<> &written,
                                    const CompileOptions &options) {
  if (!options.emitsSources())
    return {};
  llvm::Regex pattern("^" + options.library.name + R"(\.(part[0-9]+\.cpp|[0-9a-f]+\.weights)$)");
  std::vector<std::string> stale;
  std::error_code error;
  for (fs::directory_iterator entry(sourceFolder(options), error), end; !error && entry != end;
       entry.increment(error))
    if (const std::string &file = entry->path(); pattern.match(path::filename(file)) &&
                                                 !written.contains(resolvedPath(file)) &&
                                                 fs::is_regular_file(file) && isOwnFile(file))
      stale.push_back(file);
  return stale;
}

llvm::Error checkReplaceable(const OutputFile &file, ArrayRef<std::string> filesRead,
                             const CompileOptions &options) {
  auto refusal = [&](StringRef what) {
    return llvm::createStringError("the output '" + file.path + "' is " + what);
  };
  if (fs::equivalent(options.tuning, file.path))
    return refusal("the tuning file itself");
  if (llvm::any_of(filesRead, [&](StringRef input) { return fs::equivalent(input, file.path); }))
    return refusal("the model itself");
  // An empty file, as from mktemp, has nothing to lose.
  fs::file_status status;
  if (!fs::status(file.path, status) && fs::is_regular_file(status) && status.getSize() != 0 &&
      !isOwnFile(file.path, file.contents))
    return refusal("a file that ingot-compile did not write: remove it, or write elsewhere");
  return llvm::Error::success();
}

} // namespace

FailureOr<std::vector<OutputFile>> package(ArrayRef<ModuleOp> variants,
                                           const CompileOptions &options) {
  if (options.emitsLibrary())
    return packageLibrary(variants, options);
  std::vector<OutputFile> files{{options.output, ""}};
  if (options.emit == Emit::OpenCl) {
    llvm::raw_string_ostream out(files.front().contents);
    out << openClHeading;
    for (ModuleOp variant : variants)
      if (failed(printOpenCl(variant, out)))
        return failure();
    return files;
  }
  FailureOr<std::string> artifact = buildArtifact(variants, options.toolchain);
  if (failed(artifact))
    return failure();
  files.front().contents = std::move(*artifact);
  return files;
}

llvm::Error writeOutputs(std::vector<OutputFile> files, ArrayRef<std::string> filesRead,
                         const CompileOptions &options) {
  if (!options.depfile.empty()) {
    llvm::Expected<std::string> rule = depfileText(files.front().path, filesRead, options);
    if (!rule)
      return rule.takeError();
    files.push_back({options.depfile, std::move(*rule)});
  }
  llvm::StringSet<> places;
  for (const OutputFile &file : files) {
    if (llvm::Error error = checkReplaceable(file, filesRead, options))
      return error;
    if (!places.insert(resolvedPath(file.path)).second)
      return llvm::createStringError("two outputs are both named '" + file.path + "'");
  }
  return replaceFiles(files, staleFiles(places, options), *options.toolchain.janitor);
}

} // namespace ingot
