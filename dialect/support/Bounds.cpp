// Bounds on a polynomial, found by replacing its newest atom with what bounds that, until none is
// left. Unlike interval arithmetic, this sees that 2 * floor(n / 2) - n is at most 0.
#include "dialect/support/Polynomial.h"

#include "llvm/Support/MathExtras.h"

namespace ingot {
namespace {

class Bounder {
public:
  int64_t lower(const Polynomial &whole) {
    if (whole.hasOverflowed || --budget < -mostCalls)
      return -farthestBound;
    if (whole.isNumber())
      return std::clamp(whole.constant(), -farthestBound, farthestBound);

    // The whole is `factor * atom + others`.
    uint32_t newest = whole.terms.rbegin()->first.front();
    Polynomial factor, others;
    for (const auto &[monomial, coefficient] : whole.terms) {
      if (!monomial.empty() && monomial.front() == newest)
        factor.terms[Monomial(llvm::drop_begin(monomial))] = coefficient;
      else
        others.terms[monomial] = coefficient;
    }
    const Atom &atom = atomAt(newest);
    bool rises = lower(factor) >= 0, falls = !rises && lower(Polynomial().add(factor, -1)) >= 0;
    int64_t bound = std::min(falls ? farthestBound : atEnd(atom, false, factor, others),
                             rises ? farthestBound : atEnd(atom, true, factor, others));
    if (atom.kind != Atom::Kind::Ramp || budget < 0 || (rises && factor.isNumber()))
      return bound;
    return std::max(bound, std::min(lower(with(whole, newest, 0)),
                                    lower(with(whole, newest, atom.operands[0]))));
  }

private:
  /// After this many it takes only the atoms' own ranges, and after twice as many it gives up.
  static constexpr int64_t mostCalls = 1000;

  static Polynomial with(const Polynomial &whole, uint32_t newest, Extent value) {
    Polynomial result;
    for (const auto &[monomial, coefficient] : whole.terms) {
      Polynomial term(coefficient);
      ArrayRef<uint32_t> older = monomial;
      for (; !older.empty() && older.front() == newest; older.consume_front())
        term = term.times(Polynomial(value));
      result.add(term, 1, older);
    }
    return result;
  }

  /// The best bound that follows from one of the atom's lower bounds, or of its upper ones.
  int64_t atEnd(const Atom &atom, bool isUpper, const Polynomial &factor,
                const Polynomial &others) {
    // With `end / scale` for the atom.
    auto at = [&](Extent end, int64_t scale = 1) {
      int64_t scaled = lower(factor.times(Polynomial(end)).add(others, scale));
      return scaled <= -farthestBound ? scaled : llvm::divideCeilSigned(scaled, scale);
    };
    int64_t end = isUpper ? atom.facts.greatest : atom.facts.least;
    int64_t best = std::abs(end) < farthestBound ? at(end) : -farthestBound;
    if (budget < 0)
      return best;
    if (atom.kind == Atom::Kind::Dimension && isUpper && atom.facts.limit.isOpen())
      return std::max(best, at(atom.facts.limit));
    if (atom.kind == Atom::Kind::Ramp && !isUpper)
      return std::max(best, at(atom.operands[0]));
    if (atom.kind == Atom::Kind::Quotient && !atom.operands[1].isOpen())
      return std::max(best, at(atom.operands[0] - (isUpper ? Extent(0) : atom.operands[1] - 1),
                               atom.operands[1]));
    return best;
  }

  int64_t budget = mostCalls;
};

} // namespace

int64_t lowerBound(const Polynomial &polynomial) { return Bounder().lower(polynomial); }

} // namespace ingot
