// Index arithmetic that stays symbolic until it is needed.
#pragma once

#include "dialect/prim/Access.h"
#include "dialect/support/Storage.h"

namespace ingot {

/// A constant plus multiples of run-time values whose ranges are known. Knowing them settles most
/// bounds tests at compile time, and keeps constant offsets apart for addressing modes.
class Index {
public:
  struct Term {
    Value value;
    Extent scale;
    ExtentRange range;
    /// The value is a multiple of this.
    int64_t divisor;
  };

  Index(int64_t constant = 0) : offset(constant) {}
  Index(Extent constant) : offset(constant) {}
  Index(Value value, ExtentRange range, int64_t divisor = 1) {
    if (range.min == range.max)
      offset = range.min;
    else
      variables.push_back({value, 1, range, divisor});
  }

  Extent constant() const { return offset; }
  ArrayRef<Term> terms() const { return variables; }
  bool isConstant() const { return variables.empty(); }

  /// In a tile that may reach past the end of an open axis: that end. Loads and stores at such an
  /// index leave out what lies from there on.
  std::optional<Extent> limit() const { return end; }
  Index limitedTo(Extent limit) const {
    Index limited = *this;
    limited.end = limit;
    return limited;
  }

  ExtentRange range() const {
    ExtentRange total{offset, offset};
    for (const Term &term : variables) {
      total.min += term.scale * (isNegative(term.scale) ? term.range.max : term.range.min);
      total.max += term.scale * (isNegative(term.scale) ? term.range.min : term.range.max);
    }
    return total;
  }

  bool isMultipleOf(int64_t n) const {
    return isMultiple(offset, n) && llvm::all_of(variables, [&](const Term &term) {
             return term.scale.divisor() * term.divisor % n == 0;
           });
  }

  friend Index operator+(Index a, const Index &b) {
    a.offset += b.offset;
    a.end = a.end ? a.end : b.end;
    for (const Term &term : b.variables) {
      auto *same = llvm::find_if(a.variables, [&](Term &t) { return t.value == term.value; });
      if (same == a.variables.end())
        a.variables.push_back(term);
      else if ((same->scale += term.scale) == 0)
        a.variables.erase(same);
    }
    return a;
  }

  /// A product has no limit.
  friend Index operator*(Index a, Extent factor) {
    if (factor == 0)
      return 0;
    a.offset *= factor;
    a.end.reset();
    for (Term &term : a.variables)
      term.scale *= factor;
    return a;
  }

  friend Index operator-(const Index &a, const Index &b) { return a + b * -1; }

private:
  Extent offset = 0;
  std::optional<Extent> end;
  SmallVector<Term, 2> variables;
};

/// An index for each axis of a tensor.
using Point = SmallVector<Index, 0>;

inline Point joined(Point front, ArrayRef<Index> back) {
  llvm::append_range(front, back);
  return front;
}

/// `point`, moved along its last axis.
inline Point advanced(Point point, const Index &distance) {
  point.back() = point.back() + distance;
  return point;
}

inline Index valueAt(const prim::Linear &linear, ArrayRef<Index> point) {
  Index total = linear.constant;
  for (auto [index, stride] : llvm::zip_equal(point, linear.strides))
    total = total + index * stride;
  return total;
}

} // namespace ingot
