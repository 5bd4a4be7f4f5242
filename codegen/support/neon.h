// What NEON, on AArch64 or ARMv7, does faster than generic.h. Elsewhere, and with INGOT_PORTABLE,
// nothing.
#pragma once

#include "platform.h"

#if INGOT_NEON
// GCC would move a tile's loads up until its sums no longer fit the registers, and split
// multiply-adds to regroup their sums.
#ifndef __clang__
#pragma GCC optimize("no-schedule-insns", "no-tree-reassoc")
#endif
#define INGOT_WIDENING_LOADS
#define INGOT_MAY_FLUSH
#include "generic.h"

#include <arm_neon.h>

namespace ingot {
namespace {

// NEON's types and the compiler's own are the same registers.
INGOT_INLINE int32x4_t neon(vi32 a) { return int32x4_t(a.v); }
INGOT_INLINE float32x4_t neon(vf32 a) { return float32x4_t(a.v); }
INGOT_INLINE vi32 wrap(int32x4_t a) { return {Ints(a)}; }
INGOT_INLINE vf32 wrap(float32x4_t a) { return {Floats(a)}; }

INGOT_INLINE vi32 leadingZeros(vi32 a) { return wrap(vclzq_s32(neon(a))); }

// These saturate -2^31 times itself, where the definition wraps. The comparison that mends that
// folds away beside a constant.
INGOT_INLINE vi32 wrapSquare(int32x4_t product, vi32 a, vi32 b) {
  return sub(wrap(product), vi32{bitAnd(eq(a, splat(INT32_MIN)), eq(b, splat(INT32_MIN))).v});
}
INGOT_INLINE vi32 q31Mul(vi32 a, vi32 b, vi32 c) {
  return add(wrapSquare(vqrdmulhq_s32(neon(a), neon(b)), a, b), c);
}
INGOT_INLINE vi32 q31MulFloor(vi32 a, vi32 b, vi32 c) {
  return add(wrapSquare(vqdmulhq_s32(neon(a), neon(b)), a, b), c);
}
INGOT_INLINE vi32 q31Scale(vi32 a, vi32 b, vi32 c) {
  return add(wrap(vqrdmulhq_s32(neon(a), neon(b))), c);
}

INGOT_INLINE vi32 loadWords(const int8_t *from) { return wrap(int32x4_t(vld1q_s8(from))); }
INGOT_INLINE vi32 loadWords(const int16_t *from) { return wrap(int32x4_t(vld1q_s16(from))); }

// On 32-bit Arm, Clang would join a load to its widening, and take unaligned bytes through the
// stack.
template <typename Bytes>
INGOT_INLINE Bytes loaded(Bytes bytes) {
#if defined(__clang__) && !INGOT_AARCH64
  __asm__("" : "+w"(bytes));
#endif
  return bytes;
}

INGOT_INLINE vi32 loadPairs(const int16_t *from) {
  return wrap(int32x4_t(vmovl_s8(loaded(int8x8_t(vld1_s16(from))))));
}
INGOT_INLINE vi32 loadPairs(const int8_t *from) {
  return wrap(int32x4_t(vmovl_s8(loaded(vld1_s8(from)))));
}
INGOT_INLINE vi32 loadPairs(const uint8_t *from) {
  return wrap(int32x4_t(vmovl_u8(loaded(vld1_u8(from)))));
}

template <int half>
INGOT_INLINE vi32 halfDot(vi32 a, vi32 b, vi32 c) {
  int16x8_t x = int16x8_t(a.v), w = int16x8_t(b.v);
#if INGOT_AARCH64
  if constexpr (half == 1)
    return wrap(vmlal_high_s16(neon(c), x, w));
#endif
  return wrap(half ? vmlal_s16(neon(c), vget_high_s16(x), vget_high_s16(w))
                   : vmlal_s16(neon(c), vget_low_s16(x), vget_low_s16(w)));
}

// The first `count` bytes in each half, and zeros.
template <int count>
INGOT_INLINE int32x2_t loadBytes(const void *from) {
  i32 word = 0;
  memcpy(&word, from, count);
  return loaded(vdup_n_s32(word));
}

template <int count = lanes>
INGOT_INLINE vi32 load(const int8_t *from) {
  return wrap(vmovl_s16(vget_low_s16(vmovl_s8(int8x8_t(loadBytes<count>(from))))));
}
template <int count = lanes>
INGOT_INLINE vi32 load(const uint8_t *from) {
  return wrap(int32x4_t(vmovl_u16(vget_low_u16(vmovl_u8(uint8x8_t(loadBytes<count>(from)))))));
}
template <int count = lanes>
INGOT_INLINE vi32 load(const int16_t *from) {
  int16x4_t narrow{};
  memcpy(&narrow, from, 2 * count);
  return wrap(vmovl_s16(narrow));
}

#if INGOT_AARCH64
INGOT_INLINE vf32 fused(vf32 a, vf32 b, vf32 c) {
  return wrap(vfmaq_f32(neon(c), neon(a), neon(b)));
}
INGOT_INLINE vf32 mulAdd(vf32 a, vf32 b, vf32 c) { return fused(a, b, c); }
INGOT_INLINE vf32 root(vf32 a) { return wrap(vsqrtq_f32(neon(a))); }
INGOT_INLINE vf32 roundEven(vf32 a) { return wrap(vrndnq_f32(neon(a))); }
INGOT_INLINE vf32 roundDown(vf32 a) { return wrap(vrndmq_f32(neon(a))); }

template <int lane>
INGOT_INLINE vf32 laneDot1(vf32 a, vf32 b, vf32 c) {
  return wrap(vfmaq_laneq_f32(neon(c), neon(b), neon(a), lane));
}
template <int lane>
INGOT_INLINE vi32 laneDot2(vi32 a, vi32 b, vi32 c) {
  int16x8_t x = int16x8_t(a.v), w = int16x8_t(b.v);
  return wrap(vmlal_high_laneq_s16(vmlal_laneq_s16(neon(c), vget_low_s16(w), x, 2 * lane), w, x,
                                   2 * lane + 1));
}
#ifdef INGOT_EXTENSIONS
template <int lane>
INGOT_INLINE vi32 laneDot4(vi32 a, vi32 b, vi32 c) {
#ifdef __clang__
  return wrap(vdotq_laneq_s32(neon(c), int8x16_t(b.v), int8x16_t(a.v), lane));
#else
  // Around the intrinsic, GCC copies sums from one register to another.
  __asm__("sdot %0.4s, %1.16b, %2.4b[%3]" : "+w"(c.v) : "w"(b.v), "w"(a.v), "n"(lane));
  return c;
#endif
}
INGOT_INLINE vi32 matrixDot(vi32 a, vi32 b, vi32 c) {
  __asm__("smmla %0.4s, %1.16b, %2.16b" : "+w"(c.v) : "w"(a.v), "w"(b.v));
  return c;
}
template <int element>
INGOT_INLINE vi32 f16Dot(vi32 a, vi32 b, vi32 c) {
  __asm__("fmla %0.8h, %1.8h, %2.h[%3]" : "+w"(c.v) : "w"(b.v), "x"(a.v), "n"(element));
  return c;
}
template <int half>
INGOT_INLINE vf32 widenF16(vi32 a) {
  return wrap(half ? vcvt_high_f32_f16(float16x8_t(a.v))
                   : vcvt_f32_f16(vget_low_f16(float16x8_t(a.v))));
}
INGOT_INLINE vi32 loadWords(const f16 *from) {
  return loadWords(reinterpret_cast<const int16_t *>(from));
}
#endif

template <int count = lanes>
INGOT_INLINE vf32 load(const f16 *from) {
  float16x4_t halves{};
  memcpy(&halves, from, 2 * count);
  return wrap(vcvt_f32_f16(halves));
}

template <int count = lanes>
INGOT_INLINE void store(f16 *to, vf32 a) {
  float16x4_t halves = vcvt_f16_f32(neon(a));
  memcpy(static_cast<void *>(to), &halves, 2 * count);
}
#else
INGOT_INLINE vf32 mulAdd(vf32 a, vf32 b, vf32 c) {
  return wrap(vmlaq_f32(neon(c), neon(a), neon(b)));
}

template <int lane>
INGOT_INLINE vf32 laneDot1(vf32 a, vf32 b, vf32 c) {
  float32x2_t half = lane < 2 ? vget_low_f32(neon(a)) : vget_high_f32(neon(a));
  return wrap(vmlaq_lane_f32(neon(c), neon(b), half, lane % 2));
}
template <int lane>
INGOT_INLINE vi32 laneDot2(vi32 a, vi32 b, vi32 c) {
  int16x8_t w = int16x8_t(b.v);
  int16x4_t x = lane < 2 ? vget_low_s16(int16x8_t(a.v)) : vget_high_s16(int16x8_t(a.v));
  return wrap(vmlal_lane_s16(vmlal_lane_s16(neon(c), vget_low_s16(w), x, lane % 2 * 2),
                             vget_high_s16(w), x, lane % 2 * 2 + 1));
}
#endif

INGOT_INLINE int16x8_t saturate(vi32 a, vi32 b) {
  return vcombine_s16(vqmovn_s32(neon(a)), vqmovn_s32(neon(b)));
}

template <int count = lanes>
INGOT_INLINE void store(int16_t *to, vi32 a, vi32 b = vi32()) {
  int16x8_t narrow = saturate(a, b);
  memcpy(to, &narrow, 2 * count);
}

template <int count, typename T>
INGOT_INLINE void storeBytes(T *to, int32x2_t low, int32x2_t high) {
  if constexpr (count == 16) {
    vst1q_s8(reinterpret_cast<int8_t *>(to), int8x16_t(vcombine_s32(low, high)));
  } else if constexpr (count >= 8) {
    vst1_s8(reinterpret_cast<int8_t *>(to), int8x8_t(low));
    storeBytes<count - 8>(to + 8, high, high);
  } else if constexpr (count > 0) {
    i32 first = vget_lane_s32(low, 0), second = vget_lane_s32(low, 1);
    memcpy(to, &first, count < 4 ? count : 4);
    if constexpr (count > 4)
      memcpy(to + 4, &second, count - 4);
  }
}
template <int count = lanes>
INGOT_INLINE void store(int8_t *to, vi32 a, vi32 b = vi32(), vi32 c = vi32(), vi32 d = vi32()) {
  storeBytes<count>(to, int32x2_t(vqmovn_s16(saturate(a, count > lanes ? b : a))),
                    int32x2_t(vqmovn_s16(saturate(c, d))));
}
template <int count = lanes>
INGOT_INLINE void store(uint8_t *to, vi32 a, vi32 b = vi32(), vi32 c = vi32(), vi32 d = vi32()) {
  storeBytes<count>(to, int32x2_t(vqmovun_s16(saturate(a, count > lanes ? b : a))),
                    int32x2_t(vqmovun_s16(saturate(c, d))));
}

} // namespace
} // namespace ingot
#else
#include "generic.h"
#endif
