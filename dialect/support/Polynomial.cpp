// The arithmetic of open extents. Each result has one canonical form, as far as is cheap to find.
#include "dialect/support/Polynomial.h"

#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace ingot {

static ExtentScope::Tables::Formula &formulaOf(Extent open) {
  return ExtentScope::tables().formulas[static_cast<uint32_t>(open.stored())];
}

Polynomial::Polynomial(Extent extent) {
  if (extent.isOpen())
    *this = formulaOf(extent).polynomial;
  else if (extent)
    terms[{}] = extent.stored();
}

Polynomial &Polynomial::add(const Polynomial &other, int64_t factor, ArrayRef<uint32_t> monomial) {
  hasOverflowed |= other.hasOverflowed;
  for (const auto &[own, coefficient] : other.terms) {
    Monomial merged;
    std::ranges::merge(own, monomial, std::back_inserter(merged), std::greater());
    auto term = terms.try_emplace(merged).first;
    int64_t more = 0;
    hasOverflowed |= llvm::MulOverflow(coefficient, factor, more) ||
                     llvm::AddOverflow(term->second, more, term->second);
    if (term->second == 0)
      terms.erase(term);
  }
  return *this;
}

Polynomial Polynomial::times(const Polynomial &other) const {
  Polynomial result;
  result.hasOverflowed = hasOverflowed;
  for (const auto &[monomial, coefficient] : terms)
    result.add(other, coefficient, monomial);
  return result;
}

Extent Polynomial::intern() const {
  if (isNumber() && !hasOverflowed)
    return constant();
  ExtentScope::Tables &tables = ExtentScope::tables();
  auto [known, isNew] = tables.formulaNumbers.try_emplace(terms, tables.formulas.size());
  if (isNew)
    tables.formulas.push_back({*this, {}, {}});
  Extent open = Extent::openTag * (int64_t{1} << 32) + known->second;
  return hasOverflowed ? Extent(static_cast<int64_t>(open)) : open;
}

Extent extentOfAtom(uint32_t number) { return Polynomial().add(Polynomial(1), 1, number).intern(); }

bool Extent::namesFormula() const {
  return static_cast<uint32_t>(bits) < ExtentScope::tables().formulas.size();
}

int64_t Extent::bound(bool isUpper) const {
  auto &[polynomial, least, greatest] = formulaOf(*this);
  std::optional<int64_t> &known = isUpper ? greatest : least;
  if (!known)
    known = isUpper ? -lowerBound(Polynomial().add(polynomial, -1)) : lowerBound(polynomial);
  return *known;
}

int64_t Extent::estimate() const {
  long double sum = 0;
  for (const auto &[monomial, coefficient] : formulaOf(*this).polynomial.terms) {
    long double term = coefficient;
    for (uint32_t atom : monomial)
      term *= atomAt(atom).facts.typical;
    sum += term;
  }
  return static_cast<int64_t>(std::clamp<long double>(sum, -farthestBound, farthestBound));
}

int64_t Extent::divisor() const {
  int64_t common = 0;
  if (!isOpen())
    return std::abs(bits);
  for (int64_t coefficient : llvm::make_second_range(formulaOf(*this).polynomial.terms))
    common = std::gcd(common, coefficient);
  return common;
}

int64_t Extent::constantTerm() const {
  return isOpen() ? formulaOf(*this).polynomial.constant() : bits;
}

static Extent makeAtom(Atom::Kind kind, ArrayRef<Extent> operands, Dimension facts) {
  ExtentScope::Tables &tables = ExtentScope::tables();
  std::vector<int64_t> key;
  llvm::transform(operands, std::back_inserter(key), std::mem_fn(&Extent::stored));
  auto [known, isNew] = tables.atomNumbers.try_emplace({kind, key}, tables.atoms.size());
  if (isNew)
    tables.atoms.push_back({kind, llvm::to_vector<2>(operands), std::move(facts)});
  return extentOfAtom(known->second);
}

Extent detail::computeOpen(ExtentOperation operation, Extent a, Extent b) {
  if (operation == ExtentOperation::Multiply)
    return Polynomial(a).times(Polynomial(b)).intern();
  if (operation != ExtentOperation::Truncate)
    return Polynomial(a).add(Polynomial(b), operation == ExtentOperation::Add ? 1 : -1).intern();
  if (std::optional<Extent> exact = exactQuotient(a, b))
    return *exact;
  if (b.greatest() < 0)
    return -(a / -b);
  return floorDiv(greater(a, 0), b) - floorDiv(greater(-a, 0), b);
}

std::optional<Extent> exactQuotient(Extent dividend, Extent divisor) {
  if (!divisor)
    return std::nullopt;
  if (!dividend.isOpen() && !divisor.isOpen())
    return dividend % divisor ? std::nullopt : std::optional(dividend / divisor);
  Polynomial left(dividend), by(divisor), quotient;
  const auto &[leading, factor] = *by.terms.rbegin();
  while (!left.terms.empty()) {
    auto [monomial, coefficient] = *left.terms.rbegin();
    if (coefficient % factor != 0 || left.hasOverflowed ||
        !std::ranges::includes(monomial, leading, std::greater()))
      return std::nullopt;
    Monomial others;
    std::ranges::set_difference(monomial, leading, std::back_inserter(others), std::greater());
    quotient.terms[others] = coefficient / factor;
    left.add(by, -coefficient / factor, others);
  }
  return quotient.intern();
}

/// `floor(dividend / divisor)`, where each coefficient is from 0 to before the divisor.
static Extent divideRemainder(Extent dividend, int64_t divisor) {
  auto down = [&](int64_t number) { return llvm::divideFloorSigned(number, divisor); };
  if (down(dividend.least()) == down(dividend.greatest()))
    return down(dividend.least());
  Extent variable = dividend - dividend.constantTerm();
  if (int64_t common = std::gcd(variable.divisor(), divisor); common > 1)
    return floorDiv(variable / common + dividend.constantTerm() / common, divisor / common);
  // floor((floor(x / a) + y) / b) is floor((x + a * y) / (a * b)).
  Polynomial terms(dividend);
  const auto &[monomial, coefficient] = *terms.terms.rbegin();
  const Atom &inner = atomAt(monomial.front());
  if (monomial.size() == 1 && coefficient == 1 && inner.kind == Atom::Kind::Quotient &&
      !inner.operands[1].isOpen() && inner.operands[1] < INT32_MAX / divisor)
    return floorDiv(inner.operands[0] + (dividend - extentOfAtom(monomial[0])) * inner.operands[1],
                    inner.operands[1] * divisor);
  int64_t greatest =
      dividend.greatest() < farthestBound ? down(dividend.greatest()) : farthestBound;
  int64_t least = dividend.least() > -farthestBound ? down(dividend.least()) : -farthestBound;
  return makeAtom(Atom::Kind::Quotient, {dividend, divisor},
                  {"", least, greatest, down(dividend.typical())});
}

Extent floorDiv(Extent dividend, Extent divisor) {
  if (!divisor)
    return 0;
  if (!dividend.isOpen() && !divisor.isOpen())
    return llvm::divideFloorSigned(dividend.stored(), divisor.stored());
  if (std::optional<Extent> exact = exactQuotient(dividend, divisor))
    return *exact;
  if (divisor.isOpen())
    return makeAtom(Atom::Kind::Quotient, {dividend, divisor},
                    {"", std::min<int64_t>(dividend.least(), 0),
                     std::max<int64_t>(dividend.greatest(), 0),
                     floorDiv(dividend.typical(), divisor.typical())});
  if (divisor < 0)
    return floorDiv(-dividend, -divisor);
  Polynomial whole;
  for (const auto &[monomial, coefficient] : Polynomial(dividend).terms)
    whole.add(Polynomial(1), floorDiv(coefficient, divisor), monomial);
  return whole.intern() + divideRemainder(dividend - whole.intern() * divisor, divisor);
}

Extent floorMod(Extent dividend, Extent divisor) {
  return dividend - floorDiv(dividend, divisor) * divisor;
}

static Extent ramp(Extent x) {
  if (surely(x >= 0) || surely(x <= 0))
    return surely(x >= 0) ? x : Extent(0);
  if (Polynomial(x).terms.rbegin()->second < 0)
    return x + ramp(-x);
  if (x.divisor() > 1)
    return ramp(x / x.divisor()) * x.divisor();
  return makeAtom(Atom::Kind::Ramp, x, {"", 0, x.greatest(), std::max<int64_t>(x.typical(), 0)});
}

Extent greater(Extent a, Extent b) {
  if (a.least() >= b.greatest() || b.least() >= a.greatest())
    return a.least() >= b.greatest() ? a : b;
  return b + ramp(a - b);
}

Extent lesser(Extent a, Extent b) {
  if (a.least() >= b.greatest() || b.least() >= a.greatest())
    return a.least() >= b.greatest() ? b : a;
  return a - ramp(a - b);
}

Extent indicator(Claim claim) { return clamped(claim.slack + 1, 0, 1); }

Extent opaqueMaximum(ArrayRef<Extent> extents) {
  Dimension facts{"", 0, 0, 0};
  for (Extent extent : extents) {
    facts.greatest = std::max(facts.greatest, extent.greatest());
    facts.typical = std::max(facts.typical, extent.typical());
  }
  if (llvm::none_of(extents, std::mem_fn(&Extent::isOpen)))
    return facts.greatest;
  return makeAtom(Atom::Kind::Opaque, extents, facts);
}

} // namespace ingot
