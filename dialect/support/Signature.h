// The attributes that describe a model's interface.
//
// A model is a function `@main` on tensors. It has no side effects: what it keeps between runs
// comes in as an argument and leaves as a result, both marked with the same state name.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

namespace ingot::signature {

constexpr llvm::StringLiteral entry = "main";

/// The function beside it in a model that has parameters.
constexpr llvm::StringLiteral prepare = "prepare";

/// Integers on a model that `--stream` has made, in steps. A receptive field of -1 has no end.
constexpr llvm::StringLiteral latency = "ingot.latency", receptiveField = "ingot.receptive_field";

/// A string on each input and output.
constexpr llvm::StringLiteral name = "ingot.name";

/// A string on each argument and result that is kept state. These follow the inputs and outputs,
/// in one order on both sides.
constexpr llvm::StringLiteral state = "ingot.state";

/// The name of the state of a model with random operators: two i64, its seed and its count of runs.
constexpr llvm::StringLiteral random = "ingot.random";

/// On a state that is a *cache*: the name of a dimension, which counts the rows along its first
/// axis. It has room for that dimension's bound. The state `lengthState` holds the count in an i64.
constexpr llvm::StringLiteral length = "ingot.length";
inline std::string lengthState(llvm::StringRef dimension) {
  return (length + "." + dimension).str();
}

/// On a state argument that is a *history*, which a CPU keeps in a ring: a dictionary. The argument
/// has the axis of time first, and its next value is a concat that adds rows to it, of which as
/// many are kept. `type` is the state as it was declared, `strides` finds the argument's elements
/// there, and any `initial` has them in their new order.
constexpr llvm::StringLiteral history = "ingot.history";

/// On a state argument: its elements before the first run, in the storage type. If absent, zeros.
constexpr llvm::StringLiteral initial = "ingot.initial";

/// A string on an output that is a tap: the source operator whose result it shows. Taps follow the
/// model's own outputs.
constexpr llvm::StringLiteral tap = "ingot.tap";

/// The element type that the model declared, where the tensor holds only its bits: ui16, ui32,
/// ui64, bf16 or f64, and once operators have become primitives, i1 or a quantised type.
constexpr llvm::StringLiteral declaredType = "ingot.type";

} // namespace ingot::signature
