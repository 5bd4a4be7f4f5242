// What the DSP extension of a Cortex-M4, M7 or M33 does faster than scalar.h. Elsewhere, and with
// INGOT_PORTABLE, nothing.
#pragma once

#include "platform.h"

#if INGOT_DSP
#define INGOT_SCALAR_DOTS

// Sums that move between iterations and early loads would only spill the few registers, and
// so would four bytes to a word.
#ifndef __clang__
#pragma GCC optimize("no-schedule-insns", "no-tree-reassoc", "no-tree-vectorize")
#endif
#include "scalar.h"

namespace ingot {
namespace {

INGOT_INLINE i32 dot2(i32 a, i32 b, i32 c) {
  __asm__("smlad %0, %1, %2, %0" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

// SMMLAR rounds off 32 bits, so the mantissa is doubled. Where that makes it negative, it has lost
// 2^32, which is `a` in the result.
INGOT_INLINE i32 q31Scale(i32 a, i32 mantissa, i32 c) {
  i32 doubled = shl(mantissa, 1);
  __asm__("smmlar %0, %1, %2, %3"
          : "=r"(c)
          : "r"(a), "r"(doubled), "r"(add(c, a & (doubled >> 31))));
  return c;
}

// Bytes 0 and 2, or 1 and 3, as a pair. A tile does this once for each row and each column.
template <int rotation>
INGOT_INLINE i32 pairOfBytes(i32 a) {
  __asm__("sxtb16 %0, %1, ror %2" : "=r"(a) : "r"(a), "n"(rotation));
  return a;
}

INGOT_INLINE i32 dot4Signed(i32 a, i32 b, i32 c) {
  return dot2(pairOfBytes<8>(a), pairOfBytes<8>(b), dot2(pairOfBytes<0>(a), pairOfBytes<0>(b), c));
}

} // namespace
} // namespace ingot
#else
#include "scalar.h"
#endif
