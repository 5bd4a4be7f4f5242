#include "codegen/toolchain/Toolchain.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/ThreadPool.h"

#include <unistd.h>

namespace ingot {
namespace {

using Arguments = std::vector<std::string>;
using llvm::createStringError;
using llvm::Expected;

constexpr const char *repeatableDll = "-Wl,--no-insert-timestamp,--disable-auto-image-base";

bool runsOn(ArrayRef<Target> targets, StringRef architecture) {
  return llvm::any_of(targets, [&](const Target &target) {
    return target.architecture.empty() || target.architecture == architecture;
  });
}

/// The system to build for, as in "aarch64-linux-gnu". Empty for this one.
std::string crossTriple(const Toolchain &toolchain, ArrayRef<Target> targets) {
  if (toolchain.isPortable() || runsOn(targets, hostArchitecture()))
    return "";
  StringRef architecture = targets.front().architecture;
  return architecture.str() + (architecture == "wasm32" ? "-wasi" : "-linux-gnu");
}

Expected<std::string> findCompiler(const Toolchain &toolchain, const std::string &triple) {
  if (!toolchain.compiler.empty()) {
    llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(toolchain.compiler);
    if (!path || !llvm::sys::fs::can_execute(*path))
      return createStringError("cannot find the C++ compiler '" + toolchain.compiler + "'");
    return *path;
  }
  if (llvm::sys::fs::can_execute(toolchain.packaged))
    return toolchain.packaged;
  std::string prefix = triple.empty() ? "" : triple + "-";
  for (const std::string &name : Arguments{"clang++-22", "clang++", prefix + "c++", prefix + "g++"})
    if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name))
      return *path;
  return createStringError("cannot find a C++ compiler: install Clang or " + prefix +
                           "g++, or use --cxx");
}

std::string readOrEmpty(const Twine &path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

/// All that the program prints goes to `log`, and its temporary files into `folder`. If it does not
/// succeed, returns how it ended.
std::optional<std::string> execute(const Arguments &command, StringRef log, StringRef folder) {
  // Zig would keep a copy of every object.
  Arguments own = {"TMPDIR=", "ZIG_GLOBAL_CACHE_DIR=", "ZIG_LOCAL_CACHE_DIR="};
  SmallVector<StringRef> words(command.begin(), command.end()), environment;
  for (char **variable = environ; *variable; ++variable)
    if (llvm::none_of(own, [&](StringRef name) { return StringRef(*variable).starts_with(name); }))
      environment.push_back(*variable);
  for (std::string &variable : own)
    environment.push_back(variable += folder);
  std::string reason;
  int status = llvm::sys::ExecuteAndWait(words.front(), words, environment, {"", log, log},
                                         /*SecondsToWait=*/0, /*MemoryLimit=*/0, &reason);
  if (status < 0)
    return (status == -1 ? "cannot be started: " : "was ended by a signal: ") + reason;
  return status ? std::optional("failed with status " + std::to_string(status)) : std::nullopt;
}

enum class Format : uint8_t { Elf, Coff, MachO, Wasm };

Format formatOf(StringRef object) {
  switch (llvm::identify_magic(object)) {
  case llvm::file_magic::coff_object:
    return Format::Coff;
  case llvm::file_magic::macho_object:
    return Format::MachO;
  case llvm::file_magic::wasm_object:
    return Format::Wasm;
  default:
    return Format::Elf;
  }
}

llvm::Error refuseWasm() {
  return createStringError(
      "WebAssembly is linked with its program: use --emit=cpp or --emit=static");
}

Expected<OutputFile> archive(ArrayRef<OutputFile> objects, std::string file) {
  std::vector<llvm::NewArchiveMember> members;
  for (const OutputFile &object : objects)
    members.emplace_back(llvm::MemoryBufferRef(object.contents, object.path));
  auto bytes =
      llvm::writeArchiveToBuffer(members, llvm::SymtabWritingMode::NormalSymtab,
                                 members.front().detectKindFromObject(), /*Deterministic=*/true,
                                 /*Thin=*/false);
  if (!bytes)
    return bytes.takeError();
  return OutputFile{std::move(file), (*bytes)->getBuffer().str()};
}

/// Empty for what is not machine code, such as an object for link-time optimisation.
StringRef architectureOf(StringRef bytes) {
  auto object = expectedToOptional(llvm::object::ObjectFile::createObjectFile({bytes, ""}));
  return object ? llvm::Triple::getArchTypeName((*object)->getArch()) : "";
}

/// A request's files in a folder that lasts as long as this does.
class Build {
public:
  Build(const Toolchain &toolchain, const BuildRequest &request)
      : toolchain(toolchain), request(request) {}
  Build(const Build &) = delete;
  ~Build() {
    if (!folder.empty())
      std::ignore = llvm::sys::fs::remove_directories(folder);
  }

  /// Builds a shared object for an artifact.
  Expected<Binary> loadable() {
    if (llvm::Error error = prepare())
      return error;
    // One source for a known system is compiled and linked by one command.
    Format format = Format::Elf;
    if (inputs.size() > 1 || isZig() || !toolchain.compiler.empty() || !toolchain.flags.empty() ||
        request.targets.front().architecture == "wasm32") {
      Expected<std::vector<OutputFile>> objects = compileEach();
      if (!objects)
        return objects.takeError();
      format = formatOf(objects->front().contents);
    }
    if (format == Format::Wasm)
      return refuseWasm();
    Expected<std::string> bytes = link("model.so", loadableFlags(format));
    if (!bytes)
      return bytes.takeError();
    std::string architecture = architectureOf(*bytes).str();
    if (architecture.empty())
      return createStringError("the C++ compiler '" + compiler + "' wrote no shared object");
    architecture += format == Format::Coff ? "-windows" : format == Format::MachO ? "-macos" : "";
    return Binary{std::move(*bytes), architecture};
  }

  Expected<std::vector<OutputFile>> compile() {
    if (llvm::Error error = prepare())
      return error;
    return compileEach();
  }

  /// Follows `compile`.
  Expected<std::string> link(StringRef output, ArrayRef<std::string> linkFlags) const {
    Arguments arguments{"-shared"};
    for (const std::string &input : inputs)
      arguments.push_back(folder + input);
    llvm::append_range(arguments, linkFlags);
    return run(arguments, output);
  }

private:
  /// It finds no headers in a command that links no library.
  bool isZig() const { return llvm::sys::path::filename(compiler).ends_with("zig"); }

  Arguments loadableFlags(Format format) const {
    if (format != Format::Elf)
      return format == Format::Coff ? Arguments{repeatableDll, "-static-libgcc"} : Arguments{};
    // Android's loader looks only in the libraries that an object names.
    if (llvm::sys::path::filename(compiler).contains("android") ||
        llvm::any_of(toolchain.flags,
                     [](StringRef flag) { return flag.contains("-linux-android"); }))
      return {"-nostdlib++"};
    // With no library linked, the object binds memcpy in whichever C library loads it. But on
    // 32-bit Arm a division is a call.
    if (request.targets.front().architecture.empty() && !toolchain.compiler.empty())
      return {"-nostdlib", "-lgcc"};
    return {"-nostdlib"};
  }

  llvm::Error prepare() {
    std::string triple = crossTriple(toolchain, request.targets);
    if (llvm::Error error = findCompiler(toolchain, triple).moveInto(compiler))
      return error;
    // The user's own --target comes later, and so wins.
    if (!triple.empty() && llvm::sys::path::filename(compiler).contains("clang"))
      flags.push_back("--target=" + triple);
    // Unless it is told otherwise, Zig builds for this very CPU and C library.
    if (isZig())
      llvm::append_range(
          flags, Arguments{"--target=" +
                               (triple.empty() ? hostArchitecture().str() + "-linux-gnu" : triple),
                           "-mcpu=baseline", "-g0"});
    llvm::append_range(flags, request.flags);
    // -Ofast would link code that makes the whole process flush subnormals, whatever follows it.
    for (const std::string &flag : toolchain.flags)
      flags.push_back(flag == "-Ofast" ? "-O3" : flag);
    llvm::append_range(flags, Arguments{"-fno-fast-math", "-fno-unsafe-math-optimizations",
                                        "-ffp-contract=off", "-fno-math-errno"});

    if (llvm::Error error = makeScratchFolder(*toolchain.janitor).moveInto(folder))
      return error;
    for (const OutputFile &file : request.files)
      if (StringRef(file.path).ends_with(".cpp"))
        inputs.push_back(file.path);
    return writeScratchFiles(request.files, folder);
  }

  /// Replaces each source by an object.
  Expected<std::vector<OutputFile>> compileEach() {
    std::vector<OutputFile> objects(inputs.size());
    std::vector<std::string> failures(inputs.size());
    llvm::DefaultThreadPool pool(llvm::hardware_concurrency(toolchain.jobs));
    for (size_t i = 0; i < inputs.size(); ++i)
      pool.async([&, i] {
        std::string source = std::exchange(inputs[i], inputs[i] + ".o");
        objects[i].path = inputs[i];
        Expected<std::string> bytes = run({"-c", "-I", folder, folder + source}, inputs[i]);
        if (llvm::Error error = std::move(bytes).moveInto(objects[i].contents))
          failures[i] = toString(std::move(error));
      });
    pool.wait();
    for (const std::string &failure : failures)
      if (!failure.empty())
        return createStringError(failure);
    return objects;
  }

  Expected<std::string> run(const Arguments &arguments, StringRef output) const {
    std::string path = folder + output.str(), log = path + ".log";
    Arguments command =
        isZig() ? Arguments{compiler, "cc", "-o", path} : Arguments{compiler, "-o", path};
    llvm::append_range(command, llvm::concat<const std::string>(flags, arguments));
    std::optional<std::string> failure = execute(command, log, folder);
    std::string bytes = readOrEmpty(path);
    constexpr size_t mostShown = 4000;
    if (failure || bytes.empty())
      return createStringError("the C++ compiler '" + compiler + "' " +
                               failure.value_or("wrote nothing") + "\n" +
                               readOrEmpty(log).substr(0, mostShown));
    // The sources would build, but as slow portable code.
    StringRef built = architectureOf(bytes);
    if (!built.empty() && !toolchain.isPortable() && !runsOn(request.targets, built))
      return createStringError("the C++ compiler '" + compiler + "' builds for " + built +
                               ", but the model is for " + request.targets.front().cpu +
                               ": choose another --cpu or --cxx");
    return bytes;
  }

  const Toolchain &toolchain;
  const BuildRequest &request;
  std::string compiler, folder;
  Arguments flags{"-std=c++17", "-O2", "-fno-exceptions", "-fPIC", "-fvisibility=hidden"};
  Arguments inputs;
};

} // namespace

Expected<Binary> buildLoadable(const Toolchain &toolchain, BuildRequest request) {
  request.flags.emplace_back("-fno-asynchronous-unwind-tables");
  return Build(toolchain, request).loadable();
}

Expected<OutputFile> buildLibraryFile(const Toolchain &toolchain, const BuildRequest &request,
                                      StringRef name, bool isShared) {
  Build build(toolchain, request);
  Expected<std::vector<OutputFile>> objects = build.compile();
  if (!objects)
    return objects.takeError();
  if (!isShared)
    return archive(*objects, ("lib" + name + ".a").str());
  Format format = formatOf(objects->front().contents);
  if (format == Format::Wasm)
    return refuseWasm();
  std::string file = ("lib" + name + (format == Format::MachO ? ".dylib" : ".so")).str();
  Arguments linkFlags{"-Wl,--as-needed,--gc-sections"};
  if (format == Format::Coff) {
    file = name.str() + ".dll";
    linkFlags = {repeatableDll};
  } else if (format == Format::MachO) {
    linkFlags = {"-Wl,-dead_strip,-install_name,@rpath/" + file};
  }
  llvm::append_range(linkFlags, request.linkFlags);
  Expected<std::string> bytes = build.link(file, linkFlags);
  if (!bytes)
    return bytes.takeError();
  return OutputFile{file, std::move(*bytes)};
}

} // namespace ingot
