// A model's interface as data for a library's templates, which are in codegen/package/templates.
#pragma once

#include "codegen/package/Package.h"

#include "llvm/Support/JSON.h"

namespace ingot {

/// All that the headers say. `shapes` holds the variants of the first target.
llvm::json::Object describeLibrary(ArrayRef<ModuleOp> variants, ArrayRef<ModuleOp> shapes,
                                   const LibraryOptions &options);

/// The size program of a variant with open extents.
llvm::json::Object describeSizes(ModuleOp variant);

/// Where each state is declared and where it is kept.
llvm::json::Object describeKeptState(const Interface &interface);

/// Those of some variants of one model, with the most memory that any needs; or false.
llvm::json::Value describeParameters(ArrayRef<ModuleOp> variants);

/// What a variant's label adds to a name, as in "_seq16". Empty if it has none.
std::string shapesSuffix(ModuleOp variant);

/// Fills in NAME.mustache. No text is escaped, so the data must be safe already.
std::string render(StringRef name, const llvm::json::Value &data);

} // namespace ingot
