// What the user tells an importer about a model's inputs.
#pragma once

#include "dialect/support/Storage.h"
#include "dialect/support/Support.h"

#include <string>
#include <vector>

#include "llvm/ADT/StringSet.h"

namespace ingot {

struct ImportOptions {
  /// Which of the model's signatures to import. Empty for its main graph.
  std::string signature;
  /// The name of the entry that this is, or empty. In a model with several signatures it picks one.
  std::string entry;
  /// If set, a name that the model lacks is no error, since another entry may have it. This gets
  /// those of its inputs and dimensions, both as they are and after "ENTRY:".
  llvm::StringSet<> *namesFound = nullptr;
  /// Shapes that replace the stored ones, by input name. An extent is open if its range has
  /// several.
  std::vector<std::pair<std::string, SmallVector<IntRange>>> inputShapes;
  /// Inputs that become constants, by name. The text is one number for all the elements, or one for
  /// each, separated by commas. Quantised inputs take stored values.
  std::vector<std::pair<std::string, std::string>> inputValues;
  /// The extents of dimensions that the model's inputs leave open and name.
  std::vector<std::pair<std::string, int64_t>> dims;
  /// Patterns for the names of the weights that the user may replace.
  std::vector<std::string> parameters;
  /// Whether each operator's results become taps: see dialect/support/Signature.h.
  bool taps = false;
  /// If set, gets the path of each other file that the model keeps its weights in.
  std::vector<std::string> *filesRead = nullptr;
  /// If set, an importer that has copied the whole file calls this, so that its memory can go.
  std::function<void()> doneWithFile;

  void noteName(StringRef name) const;
  /// Checks that each name is among `inputs`, and is given at most one shape and one value.
  LogicalResult verifyNames(ArrayRef<std::string> inputs, Location loc) const;

  /// `constant`, or a parameter in its place. A pattern with a '*' passes over scalars, and over
  /// what `isSetting`: a constant that says what an operator does, such as the scales of a resize.
  Value parameterFor(StringRef name, Value constant, function_ref<bool()> isSetting) const;

  /// Null if none is given.
  const SmallVector<IntRange> *shapeFor(StringRef input) const;
  const std::string *valueFor(StringRef input) const;
};

/// A '*' in the pattern stands for any text.
bool matches(StringRef pattern, StringRef name);

/// An extent of an input: a dimension called `name`, unless the range is one number. Without a name
/// it is called after the input and the axis.
Extent inputExtent(StringRef input, size_t axis, size_t rank, IntRange range = {0, INT32_MAX},
                   StringRef name = {});

/// Reads an entry of `inputValues` as a tensor of `type`, in its storage type. Null after an error.
ElementsAttr parseInputValue(StringRef text, RankedTensorType type, Location loc);

} // namespace ingot
