// Who owns the memory of large constants.
//
// A context keeps every resource blob for ever, so each step from a file's weights to the packed
// ones would leave a copy behind. `makeElements` shares a blob among all that ask for its bytes,
// and only `releaseUnusedBlobs` may free one of those.
#pragma once

#include "dialect/support/Storage.h"

#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// As `makeElements`, but without a copy, and with a blob that nothing else has.
ElementsAttr takeElements(RankedTensorType type, std::vector<char> bytes);

/// Frees what `takeElements` took. Nothing may read `elements` after this.
void releaseElements(ElementsAttr elements);

/// Gives back what `takeElements` took, or a copy of other elements. Nothing may read `elements`
/// after this.
std::vector<char> reclaimElements(ElementsAttr elements);

/// Frees every blob in the context that none of `modules` refers to.
void releaseUnusedBlobs(MLIRContext &context, ArrayRef<ModuleOp> modules);

} // namespace ingot
