#pragma once

#include "dialect/support/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

/// Takes an input and an output out of the model's interface, and keeps them as state that starts
/// at zero, or as a cache that starts empty. `pair` is "INPUT=OUTPUT"; either name may hold '='
/// too, and a '*' in both stands for any text. Says whether there was such a pair.
FailureOr<bool> keepAsState(ModuleOp module, StringRef pair, bool isRequired);

/// A cache may share its dimension with an input, as the keys of an encoder's output do. A model
/// that only replaces such a cache takes it at any length.
void releaseReplacedCaches(ModuleOp module);

/// Removes the outputs whose names match, and what only they need. A '*' stands for any text. Says
/// whether there was one.
FailureOr<bool> dropOutputs(ModuleOp module, StringRef pattern, bool isRequired);

/// Puts "PREFIX." before the name of each state that the model has of its own.
void qualifyStates(ModuleOp module, StringRef prefix);

/// Adds a state at a place among the others. Without a `next` value it stays as it is.
BlockArgument insertState(func::FuncOp model, size_t place, Type type, DictionaryAttr attributes,
                          Value next = {});
void erasePorts(func::FuncOp model, unsigned argument, unsigned result);

/// The fingerprint of a model's source: a file with this XXH64, and the others that hold its
/// weights. runtime/core/artifact.fbs defines it.
FailureOr<uint32_t> fingerprintOf(ModuleOp module, uint64_t modelHash,
                                  ArrayRef<std::string> dataFiles);

/// `text` is "NAME=VALUES" for one state, or the path of state that this model has saved.
LogicalResult setInitialState(ModuleOp module, StringRef text, uint32_t fingerprint,
                              std::vector<std::string> &filesRead);

} // namespace ingot
