// The table that holds the value of each open extent that kernels need, and the program that fills
// it. runtime/core/SizeProgram.h defines both.
#pragma once

#include "codegen/plan/Interface.h"
#include "codegen/plan/Plan.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace ingot::plan {

struct SizeProgram {
  /// Four numbers for each step.
  std::vector<int32_t> steps;
  std::vector<std::string> errors;
  int64_t slots = 0;

  DictionaryAttr toAttribute(Builder builder) const;
  static SizeProgram from(DictionaryAttr attribute);
};

class SizeTable {
public:
  explicit SizeTable(const Interface &interface);

  int64_t slotOf(Extent extent);
  /// Beside what has been assumed of the model: what a target needs.
  void require(Claim claim, std::string error);

  /// Fails if an extent needs a dimension that neither an input nor a stage gives.
  FailureOr<SizeProgram> finish(ArrayRef<Stage> stages, Location location);

private:
  class Writer;

  const Interface &interface;
  /// By `Extent::stored`.
  llvm::MapVector<int64_t, int64_t, std::map<int64_t, unsigned>> slots;
  int64_t count = 0;
  SmallVector<std::pair<Claim, std::string>, 0> requirements;
};

} // namespace ingot::plan
