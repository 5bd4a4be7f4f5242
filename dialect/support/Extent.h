// Integers that may depend on a model's open dimensions: extents, strides and offsets.
#pragma once

#include "mlir/IR/Location.h"
#include "mlir/Support/LLVM.h"

#include <concepts>

namespace ingot {

using namespace mlir;

/// A number, or an *open* one: a polynomial in dimensions, their quotients and their maxima.
///
/// Code that was written for numbers needs no change to stay right. Wherever an open extent is
/// taken for a number, or a comparison cannot be decided, the model is refused: see `ExtentScope`.
/// `==` never does that. It says whether two extents are the same formula, and so surely equal.
class Extent {
public:
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Extent(int64_t number = 0) : bits(number) {}
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator int64_t() const { return isOpen() ? demand() : bits; }
  explicit operator bool() const { return bits != 0; }

  bool isOpen() const { return bits >> 32 == openTag && namesFormula(); }
  /// What attributes hold. Only within its scope does it give the same extent back.
  int64_t stored() const { return bits; }

  /// Bounds that hold for all values of the dimensions. They may be as far out as 2^62.
  int64_t least() const { return isOpen() ? bound(false) : bits; }
  int64_t greatest() const { return isOpen() ? bound(true) : bits; }
  /// For cost models: its value at sizes that are likely.
  int64_t typical() const { return isOpen() ? estimate() : bits; }
  /// The greatest number that is known to divide it, or 0 for 0.
  int64_t divisor() const;
  /// The term that depends on no dimension.
  int64_t constantTerm() const;
  std::string text() const;

  Extent &operator+=(Extent other);
  Extent &operator-=(Extent other);
  Extent &operator*=(Extent other);
  Extent &operator/=(Extent other);
  Extent &operator++() { return *this += 1; }
  Extent operator-() const { return Extent(0) -= *this; }

  static constexpr int64_t openTag = -0x5eed'1e55;

private:
  bool namesFormula() const;
  int64_t demand() const;
  int64_t bound(bool isUpper) const;
  int64_t estimate() const;

  int64_t bits;
};

/// That an extent is not negative, which is what a comparison comes to.
struct Claim {
  Extent slack;

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator bool() const { return slack.isOpen() ? decide() : slack.stored() >= 0; }
  Claim operator!() const;

private:
  bool decide() const;
};

/// Whether a claim holds for all sizes that a run accepts, and whether it may for some.
bool surely(Claim claim);
inline bool maybe(Claim claim) { return !surely(!claim); }
/// 1 where it holds, and otherwise 0.
Extent indicator(Claim claim);

/// False if it never holds. Otherwise, a run in which it does not is refused, with a message that
/// names the operator at `where` and says what that needs.
bool assume(Claim claim, Location where, const Twine &need);
/// Likewise, that two extents are equal.
bool agree(Extent a, Extent b, Location where);

/// Both round down. An open divisor is not negative, and where it is 0 so is the quotient.
Extent floorDiv(Extent dividend, Extent divisor);
Extent floorMod(Extent dividend, Extent divisor);
/// The quotient, if the division surely leaves nothing over.
std::optional<Extent> exactQuotient(Extent dividend, Extent divisor);
Extent lesser(Extent a, Extent b);
Extent greater(Extent a, Extent b);
inline Extent clamped(Extent x, Extent low, Extent high) { return lesser(greater(x, low), high); }

namespace detail {
enum class ExtentOperation : uint8_t { Add, Subtract, Multiply, Truncate };
Extent computeOpen(ExtentOperation operation, Extent a, Extent b);
bool areSame(Extent a, Extent b);

template <typename T>
concept Number = std::same_as<T, Extent> || std::integral<T>;
template <typename A, typename B>
concept Extents = Number<A> && Number<B> && !(std::integral<A> && std::integral<B>);
} // namespace detail

// clang-format off
#define INGOT_EXTENT_OPERATOR(symbol, operation)                                                   \
  inline Extent &Extent::operator symbol##=(Extent other) {                                        \
    return *this = isOpen() || other.isOpen()                                                      \
                       ? detail::computeOpen(detail::ExtentOperation::operation, *this, other)     \
                       : Extent(bits symbol other.bits);                                           \
  }                                                                                                \
  template <typename A, typename B>                                                                \
    requires detail::Extents<A, B>                                                                 \
  Extent operator symbol(A a, B b) {                                                               \
    return Extent(a) symbol##= Extent(b);                                                         \
  }
INGOT_EXTENT_OPERATOR(+, Add)
INGOT_EXTENT_OPERATOR(-, Subtract)
INGOT_EXTENT_OPERATOR(*, Multiply)
INGOT_EXTENT_OPERATOR(/, Truncate)
#undef INGOT_EXTENT_OPERATOR

template <typename A, typename B> requires detail::Extents<A, B>
Extent operator%(A a, B b) { return Extent(a) - Extent(a) / Extent(b) * Extent(b); }
template <typename A, typename B> requires detail::Extents<A, B>
Extent ceilDiv(A a, B b) { return Extent(b).isOpen() || Extent(b).stored() > 0 ? floorDiv(a + (b - 1), b) : -floorDiv(-a, b); }
template <typename A, typename B> requires detail::Extents<A, B>
Extent roundUp(A a, B b) { return ceilDiv(a, b) * b; }

template <typename A, typename B> requires detail::Extents<A, B>
bool operator==(A a, B b) { return Extent(a).stored() == Extent(b).stored() || detail::areSame(a, b); }
template <typename A, typename B> requires detail::Extents<A, B>
bool operator!=(A a, B b) { return !(a == b); }
template <typename A, typename B> requires detail::Extents<A, B>
Claim operator>=(A a, B b) {
  Extent x(a), y(b);
  // Numbers may be too far apart to subtract.
  return {x.isOpen() || y.isOpen() ? x - y : Extent(x.stored() >= y.stored() ? 0 : -1)};
}
template <typename A, typename B> requires detail::Extents<A, B>
Claim operator<=(A a, B b) { return b >= a; }
template <typename A, typename B> requires detail::Extents<A, B>
Claim operator<(A a, B b) { return !(a >= b); }
template <typename A, typename B> requires detail::Extents<A, B>
Claim operator>(A a, B b) { return !(b >= a); }
// clang-format on

inline Claim Claim::operator!() const { return {Extent(-1) - slack}; }

Diagnostic &operator<<(Diagnostic &diagnostic, Extent extent);
raw_ostream &operator<<(raw_ostream &out, Extent extent);

/// For a stride, which is an extent times a number.
inline bool isNegative(Extent stride) {
  return stride.typical() < 0 || (stride && stride.greatest() <= 0);
}
inline bool isMultiple(Extent extent, int64_t of) { return extent.divisor() % of == 0; }
/// Whether two formulas are equal in all runs that are accepted.
inline bool areAgreed(Extent a, Extent b) { return a == b || (surely(a >= b) && surely(b >= a)); }

/// Both ends are included.
struct ExtentRange {
  Extent min, max;
  bool contains(ExtentRange other) const {
    return surely(min <= other.min) && surely(other.max <= max);
  }
};

/// An extent that a run is told, or finds out.
struct Dimension {
  std::string name;
  int64_t least = 0, greatest = INT32_MAX, typical = 256;
  /// A bound in terms of earlier dimensions, if it is tighter.
  Extent limit = INT32_MAX;
  /// For the length of a whole stream: the dimension that counts the steps of one block.
  Extent block = 0;
};

/// A new dimension, within any range that its scope has for that name. The name is made into an
/// identifier that no other has.
Extent openDimension(Dimension dimension);
/// The same dimension each time that it is given the same name.
Extent namedDimension(const Dimension &dimension);
/// Those that `extent` depends on.
SmallVector<Extent> dimensionsOf(Extent extent);
/// Null unless `extent` is a dimension and nothing else.
const Dimension *asDimension(Extent extent);
/// Whether each of its dimensions has a bound that the user gave, or one that follows from those.
bool isBounded(Extent extent);
/// The greatest of some extents that are not negative, as a formula that is never looked into.
Extent opaqueMaximum(ArrayRef<Extent> extents);

/// Reads what `Extent::text` writes. An unknown name makes a new dimension.
std::optional<Extent> parseExtent(StringRef text);

struct Assumption {
  Claim claim;
  Location where;
  std::string need;
};

/// Owns the open extents of one compilation, and what has been assumed of them. The innermost scope
/// is the one in use, and the process has one to begin with.
class ExtentScope {
public:
  ExtentScope();
  ExtentScope(const ExtentScope &) = delete;
  ~ExtentScope();

  static ArrayRef<Assumption> assumptions();
  /// Before another model is read.
  static void forgetAssumptions();
  /// Bounds the dimensions that will be opened under a name.
  static void setRange(StringRef name, int64_t least, int64_t greatest);
  static void setTypical(StringRef name, int64_t typical);
  /// From now on a named dimension gives a stream's length, whose `block` has its name and range.
  static void readAsStream();
  static bool hasOpened(StringRef name);
  static bool hasDimensions();
  /// For a diagnostic: "; it has 'a', 'b'", or nothing.
  static std::string listDimensions();
  /// Fails, and blames the operator at `where`, if an open extent has been taken for a number. From
  /// that moment each has stood for its typical value, so whatever was built must be dropped.
  static LogicalResult verify(Location where);
  static bool isSound();

  struct Tables;
  static Tables &tables();

private:
  std::unique_ptr<Tables> outer;
};

} // namespace ingot
