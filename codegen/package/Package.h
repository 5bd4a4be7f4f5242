// What modules in kernel IR are delivered as.
//
// Each module is a *variant* of one model: one target with one set of input shapes. Targets come in
// order of preference, and each has the same shapes, side by side and with the same weights.
// Entries take the place of shapes. The last has all of the state, and each other the start of it.
#pragma once

#include "codegen/plan/Interface.h"
#include "codegen/toolchain/Toolchain.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// An i32 on the last variant, if the model has state: the artifact's `fingerprint`.
constexpr llvm::StringLiteral fingerprintAttribute = "ingot.fingerprint";

enum class LibraryForm { Sources, Static, Shared };

struct LibraryOptions {
  /// A C identifier.
  std::string name;
  /// Whether the library wraps an artifact and calls the runtime, rather than standing alone.
  bool usesRuntime = false;
  /// Whether constants are an array in the source, rather than a file for the assembler's .incbin.
  bool weightsAsArray = false;
  /// How many sources hold the kernels. If 0, their size decides.
  size_t parts = 0;
};

/// The bytes of an .ingot file. Failures are reported as diagnostics, here and below.
FailureOr<std::string> buildArtifact(ArrayRef<ModuleOp> variants, const Toolchain &toolchain);

/// The declared state in a file that a session of such a model has saved.
llvm::Expected<ArrayRef<char>> readSavedState(const Interface &interface, uint32_t fingerprint,
                                              StringRef file);

/// NAME.cpp, or the built library; then the headers and all else. Paths are relative.
FailureOr<std::vector<OutputFile>> buildLibrary(ArrayRef<ModuleOp> variants, LibraryForm form,
                                                const LibraryOptions &options,
                                                const Toolchain &toolchain);

/// The library.json of a library whose sources are in the folder src beside it.
std::string platformIoManifest(StringRef library);

/// The name of a library's source of kernels, counting from 1.
std::string partName(StringRef library, size_t number);

} // namespace ingot
