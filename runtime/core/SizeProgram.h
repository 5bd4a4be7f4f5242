// The program that works out every size of a run from the extents of its inputs. The runtime and
// model libraries both run it, so this header is freestanding C++17.
//
// It fills a table of sizes. The table starts with the extents of all inputs, which the caller
// writes, and then those of all outputs.
#ifndef INGOT_SIZE_PROGRAM_H
#define INGOT_SIZE_PROGRAM_H

#include <stdint.h>

namespace ingot {

// Artifacts hold these numbers.
enum class SizeOp : int32_t {
  // sizes[to] = a * 2^32 + b, with b unsigned.
  Constant,
  // sizes[to] = sizes[a] op sizes[b]. A quotient is rounded down, and is 0 if the divisor is.
  Add,
  Multiply,
  Divide,
  Maximum,
  // sizes[to] = element b of the int64 vector at offset sizes[a] of the arena.
  Measure,
  // Fails with error b if sizes[a] is negative. Unless `to` is -1, sizes[to] is the culprit.
  Require,
  // The next stage of the model may run, in an arena of sizes[a] bytes. If b is 1, it is the last.
  Stage
};

struct SizeStep {
  SizeOp op;
  int32_t to, a, b;
};

// Takes steps until one is a Stage, or fails, and returns that. `read(offset)` gives an int64 of
// the arena. A sum or a product fails if it is too large to go on with.
template <typename Read>
const SizeStep *evaluateSizes(const SizeStep *step, int64_t *sizes, Read read) {
  constexpr int64_t large = int64_t(1) << 61, word = int64_t(1) << 32;
  const auto isWithin = [](int64_t x, int64_t limit) { return x > -limit && x < limit; };
  for (;; ++step) {
    if (step->op == SizeOp::Constant) {
      sizes[step->to] = step->a * word + uint32_t(step->b);
      continue;
    }
    const int64_t a = sizes[step->a];
    if (step->op == SizeOp::Stage || (step->op == SizeOp::Require && a < 0))
      return step;
    if (step->op == SizeOp::Measure) {
      // A value past this is out of any range, which a later step says.
      const int64_t value = read(a + int64_t(sizeof(int64_t)) * step->b);
      sizes[step->to] = isWithin(value, large / 2) ? value : value < 0 ? -large / 2 : large / 2;
    }
    if (step->op >= SizeOp::Measure)
      continue;
    const int64_t b = sizes[step->b];
    if (!isWithin(a, large) || !isWithin(b, large))
      return step;
    if (step->op == SizeOp::Multiply && !(isWithin(a, word / 2) && isWithin(b, word / 2)) &&
        b != 0 && !isWithin(a, large / (b < 0 ? -b : b) + 1))
      return step;
    if (step->op == SizeOp::Divide)
      sizes[step->to] = b <= 0 ? 0 : (a < 0 ? a - b + 1 : a) / b;
    else
      sizes[step->to] = step->op == SizeOp::Add        ? a + b
                        : step->op == SizeOp::Multiply ? a * b
                        : a > b                        ? a
                                                       : b;
  }
}

} // namespace ingot

#endif
