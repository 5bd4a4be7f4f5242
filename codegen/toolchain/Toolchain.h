// Builds generated sources with the system's C++ compiler, in a temporary folder.
#pragma once

#include "codegen/target/Target.h"
#include "codegen/toolchain/Files.h"

namespace ingot {

struct Toolchain {
  /// A name or a path. If empty: the packaged one, Clang, or failing that any C++ compiler.
  std::string compiler;
  std::vector<std::string> flags;
  /// How many compilers may run at once. If 0, one for each core.
  unsigned jobs = 0;
  /// The folder that holds Ingot's runtime library.
  std::string libraryFolder;
  /// Where the wheel has its compiler, which is Clang as the package ziglang carries it.
  std::string packaged;
  const Janitor *janitor = nullptr;

  /// Whether the flags ask for the portable definitions, which need no instruction set.
  bool isPortable() const { return llvm::is_contained(flags, "-DINGOT_PORTABLE"); }
};

struct BuildRequest {
  /// With relative paths. Those that end in .cpp are compiled.
  ArrayRef<OutputFile> files;
  /// What they were generated for. The compiler must build for one of these.
  ArrayRef<Target> targets;
  std::vector<std::string> flags, linkFlags;
};

struct Binary {
  std::string bytes;
  /// As Target::architecture, and then "-windows" or "-macos" if it is for those.
  std::string architecture;
};

/// A shared object for an artifact. For Linux it is linked with nothing.
llvm::Expected<Binary> buildLoadable(const Toolchain &toolchain, BuildRequest request);

/// libNAME.a; or libNAME.so, NAME.dll or libNAME.dylib, as the compiler's system has it.
llvm::Expected<OutputFile> buildLibraryFile(const Toolchain &toolchain, const BuildRequest &request,
                                            StringRef name, bool isShared);

} // namespace ingot
