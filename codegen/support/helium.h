// What Helium, the vector extension of a Cortex-M55 or M85, does faster than generic.h. Elsewhere,
// and with INGOT_PORTABLE, nothing.
#pragma once

#include "platform.h"

#if INGOT_HELIUM
// GCC would move loads up until they no longer fit the eight registers.
#ifndef __clang__
#pragma GCC optimize("no-schedule-insns", "no-tree-reassoc")
// GCC 12 misjudges the length of some vector moves, and then takes a branch of short reach too
// far. It counts the flags as lost there, so a comparison can stand in.
#if __GNUC__ < 13
__asm__(".ifndef .Lingot_branches\n.set .Lingot_branches, 1\n"
        ".macro cbz value, label\ncmp \\value, #0\nbeq \\label\n.endm\n"
        ".macro cbnz value, label\ncmp \\value, #0\nbne \\label\n.endm\n.endif");
#endif
#endif
#define INGOT_WIDENING_LOADS
#define INGOT_MAY_FLUSH
#include "generic.h"

#include <arm_mve.h>

namespace ingot {
namespace {

INGOT_INLINE int32x4_t mve(vi32 a) { return int32x4_t(a.v); }
INGOT_INLINE vi32 wrap(int32x4_t a) { return {Ints(a)}; }

INGOT_INLINE vi32 leadingZeros(vi32 a) { return wrap(vclzq_s32(mve(a))); }
INGOT_INLINE vi32 q31Scale(vi32 a, vi32 b, vi32 c) {
  return add(wrap(vqrdmulhq_s32(mve(a), mve(b))), c);
}

#if __ARM_FEATURE_MVE & 2
INGOT_INLINE vf32 mulAdd(vf32 a, vf32 b, vf32 c) {
  return {Floats(vfmaq_f32(float32x4_t(c.v), float32x4_t(a.v), float32x4_t(b.v)))};
}
#endif

// Loads widen and stores narrow by themselves, under a predicate if some lanes are left out.
#define INGOT_NARROW(T, Vector, loadOf, storeOf, suffix, least, most)                              \
  template <int count = lanes>                                                                     \
  INGOT_INLINE vi32 load(const T *from) {                                                          \
    return {Ints(count == lanes ? loadOf##_##suffix(from)                                          \
                                : loadOf##_z_##suffix(from, vctp32q(count)))};                     \
  }                                                                                                \
  template <int count = lanes, typename... More>                                                   \
  INGOT_INLINE void store(T *to, vi32 first, More... more) {                                       \
    Vector saturated = Vector(lesser(greater(first, splat(least)), splat(most)).v);                \
    if constexpr (count < lanes)                                                                   \
      storeOf##_p_##suffix(to, saturated, vctp32q(count));                                         \
    else                                                                                           \
      storeOf##_##suffix(to, saturated);                                                           \
    if constexpr (count > lanes)                                                                   \
      store<count - lanes>(to + lanes, more...);                                                   \
  }
INGOT_NARROW(int8_t, int32x4_t, vldrbq, vstrbq, s32, -128, 127)
INGOT_NARROW(uint8_t, uint32x4_t, vldrbq, vstrbq, u32, 0, 255)
INGOT_NARROW(int16_t, int32x4_t, vldrhq, vstrhq, s32, -32768, 32767)
#undef INGOT_NARROW

INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) {
  int16x8_t x = int16x8_t(a.v), y = int16x8_t(b.v);
  return add(add(c, wrap(vmullbq_int_s16(x, y))), wrap(vmulltq_int_s16(x, y)));
}

INGOT_INLINE vi32 loadPairs(const int16_t *from) {
  return {Ints(vldrbq_s16(reinterpret_cast<const int8_t *>(from)))};
}

// VMLADAVA adds sixteen products to a scalar register.
template <int groups>
INGOT_INLINE vi32 rowDots(const int8_t *lhs, const i32 *rhs, vi32 sums) {
  const int32_t *words = reinterpret_cast<const int32_t *>(rhs);
  // GCC would work out every load's address before the loop over rows, and spill them.
  __asm__ volatile("" : "+r"(words));
  int32_t a = 0, b = 0, c = 0, d = 0;
  auto addBlock = [&](int8x16_t x, auto loadWeights) {
    a = vmladavaq_s8(a, x, int8x16_t(loadWeights(words)));
    b = vmladavaq_s8(b, x, int8x16_t(loadWeights(words + groups)));
    c = vmladavaq_s8(c, x, int8x16_t(loadWeights(words + 2 * groups)));
    d = vmladavaq_s8(d, x, int8x16_t(loadWeights(words + 3 * groups)));
    lhs += 16;
    words += 4;
  };
  auto whole = [](const int32_t *from) { return vldrwq_s32(from); };
  if constexpr (groups < 20) {
    INGOT_UNROLLED for (int k = 0; k < groups / 4; ++k) addBlock(vldrbq_s8(lhs), whole);
  } else {
    INGOT_ROLLED for (int k = 0; k < groups / 4; ++k) addBlock(vldrbq_s8(lhs), whole);
  }
  if constexpr (groups % 4 != 0) {
    mve_pred16_t tail = vctp32q(groups % 4);
    addBlock(vldrbq_z_s8(lhs, tail), [&](const int32_t *from) { return vldrwq_z_s32(from, tail); });
  }
  return add(sums, vi32{Ints{a, b, c, d}});
}

} // namespace
} // namespace ingot
#else
#include "generic.h"
#endif
