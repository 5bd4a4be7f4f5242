// Reads a product of bytes as a product of 32-bit words, four terms at a time, for `kernel.dot`.
#pragma once

#include "codegen/generate/Problem.h"
#include "codegen/target/GpuProfile.h"

namespace ingot::gpu {

constexpr int64_t wordBytes = 4;

int32_t inEachByte(int64_t value);

/// Whether the GPU has the instruction, and both factors are bytes that lie along the depth in
/// whole, aligned words.
bool suitsDot(const Problem &problem, const GpuProfile &gpu);

/// How one factor's words become operands of `kernel.dot`.
struct WordForm {
  /// The bits to flip, to make the first factor unsigned and the second signed.
  int32_t flip;
  /// The zero point after that, in each byte.
  int32_t zero;
};

/// The micro-kernel for such a problem.
///
/// Words keep their zero points: (x - a)(w - b) = xw - xb - aw + ab. So a register tile has one
/// more row of accumulators for a and one more column for b, unless they are 0.
class PackedDot {
public:
  /// Changes the factors and the depth of `problem` to words.
  PackedDot(KernelBuilder &builder, Problem &problem, int64_t rows, int64_t columns);

  WordForm form(size_t factor) const { return forms[factor]; }
  int64_t accumulators() const { return (rows + extraFor(0)) * (columns + extraFor(1)); }

  /// Adds the outer product of a word for each row and one for each column, both flipped.
  void accumulate(MutableArrayRef<Expr> sums, Exprs xs, Exprs ws) const;
  /// The tile's results.
  Exprs withoutZeroPoints(ArrayRef<Expr> sums) const;

private:
  int64_t extraFor(size_t factor) const { return forms[factor].zero != 0 ? 1 : 0; }

  int64_t rows, columns;
  std::array<WordForm, 2> forms{};
};

} // namespace ingot::gpu
