// What an open extent is made of. Only the files that compute with extents, or translate them, need
// this.
#pragma once

#include "dialect/support/Extent.h"

#include "llvm/ADT/StringMap.h"

#include <deque>
#include <map>

namespace ingot {

/// A factor that is not itself a sum or a product.
struct Atom {
  enum class Kind : uint8_t {
    Dimension,
    /// The first operand over the second, rounded down.
    Quotient,
    /// The greater of the operand and zero.
    Ramp,
    /// The greatest operand.
    Opaque
  };

  Kind kind;
  SmallVector<Extent, 2> operands;
  /// Its bounds and typical value, whatever its kind.
  Dimension facts;
};

/// The numbers of a product's atoms, from the newest to the oldest. So monomials are in
/// lexicographic order, and an atom's operands hold only older ones.
using Monomial = SmallVector<uint32_t, 2>;

/// A coefficient, never zero, for each monomial.
struct Polynomial {
  Polynomial() = default;
  explicit Polynomial(Extent extent);

  /// Adds `other * factor * monomial`.
  Polynomial &add(const Polynomial &other, int64_t factor = 1, ArrayRef<uint32_t> monomial = {});
  Polynomial times(const Polynomial &other) const;
  bool isNumber() const { return terms.empty() || terms.rbegin()->first.empty(); }
  int64_t constant() const { return terms.contains({}) ? terms.at({}) : 0; }
  Extent intern() const;

  std::map<Monomial, int64_t> terms;
  bool hasOverflowed = false;
};

struct ExtentScope::Tables {
  struct Formula {
    Polynomial polynomial;
    std::optional<int64_t> least, greatest;
  };

  std::deque<Atom> atoms;
  std::map<std::pair<Atom::Kind, std::vector<int64_t>>, uint32_t> atomNumbers;
  llvm::StringMap<Extent> dimensions;
  /// These three go by the names that were asked for.
  llvm::StringMap<Extent> named;
  llvm::StringMap<std::pair<int64_t, int64_t>> ranges;
  llvm::StringMap<int64_t> typicals;
  std::deque<Formula> formulas;
  std::map<std::map<Monomial, int64_t>, uint32_t> formulaNumbers;
  /// By their text, as the encodings of tensor types have it.
  llvm::StringMap<SmallVector<Extent, 0>> shapes;

  std::vector<Assumption> assumptions;
  /// The least value that has been assumed of each formula without a constant term.
  std::map<int64_t, int64_t> assumedLeast;
  /// The first open extent that was taken for a number.
  std::optional<Extent> demanded;
  bool hasReported = false, isStream = false;
};

inline const Atom &atomAt(uint32_t number) { return ExtentScope::tables().atoms[number]; }
Extent extentOfAtom(uint32_t number);

/// What bounds saturate at.
constexpr int64_t farthestBound = int64_t{1} << 62;
/// A bound that `polynomial` never goes below.
int64_t lowerBound(const Polynomial &polynomial);

} // namespace ingot
