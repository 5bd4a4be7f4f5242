// What WebAssembly's SIMD adds to generic.h.
#pragma once

#include "generic.h"

#if INGOT_WASM32
namespace ingot {
namespace {

INGOT_INLINE vf32 mulAdd(vf32 a, vf32 b, vf32 c) { return add(mul(a, b), c); }
INGOT_INLINE vf32 root(vf32 a) { return {Floats(wasm_f32x4_sqrt(Ints(a.v)))}; }
INGOT_INLINE vf32 roundEven(vf32 a) { return {Floats(wasm_f32x4_nearest(Ints(a.v)))}; }
INGOT_INLINE vf32 roundDown(vf32 a) { return {Floats(wasm_f32x4_floor(Ints(a.v)))}; }

// Bits 31 to 62 of each 64-bit product.
INGOT_INLINE vi32 q31Product(vi32 a, vi32 b, i64 rounding) {
  v128_t half = wasm_i64x2_splat(rounding);
  v128_t low = wasm_u64x2_shr(wasm_i64x2_add(wasm_i64x2_extmul_low_i32x4(a.v, b.v), half), 31);
  v128_t high = wasm_u64x2_shr(wasm_i64x2_add(wasm_i64x2_extmul_high_i32x4(a.v, b.v), half), 31);
  return {wasm_i32x4_shuffle(low, high, 0, 2, 4, 6)};
}
INGOT_INLINE vi32 q31Mul(vi32 a, vi32 b, vi32 c) { return add(q31Product(a, b, 1 << 30), c); }
INGOT_INLINE vi32 q31MulFloor(vi32 a, vi32 b, vi32 c) { return add(q31Product(a, b, 0), c); }

INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) {
  return add(vi32{wasm_i32x4_dot_i16x8(a.v, b.v)}, c);
}

INGOT_INLINE vi32 loadPairs(const int16_t *from) { return {wasm_i16x8_load8x8(from)}; }

template <int count = lanes>
INGOT_INLINE void store(int16_t *to, vi32 a, vi32 b = vi32()) {
  v128_t words = wasm_i16x8_narrow_i32x4(a.v, b.v);
  memcpy(to, &words, count * sizeof *to);
}

template <int count, bool isSigned>
INGOT_INLINE void storeAsBytes(void *to, vi32 a, vi32 b, vi32 c, vi32 d) {
  v128_t low = wasm_i16x8_narrow_i32x4(a.v, b.v), high = wasm_i16x8_narrow_i32x4(c.v, d.v);
  v128_t bytes = isSigned ? wasm_i8x16_narrow_i16x8(low, high) : wasm_u8x16_narrow_i16x8(low, high);
  memcpy(to, &bytes, count);
}
template <int count = lanes>
INGOT_INLINE void store(int8_t *to, vi32 a, vi32 b = vi32(), vi32 c = vi32(), vi32 d = vi32()) {
  storeAsBytes<count, true>(to, a, b, c, d);
}
template <int count = lanes>
INGOT_INLINE void store(uint8_t *to, vi32 a, vi32 b = vi32(), vi32 c = vi32(), vi32 d = vi32()) {
  storeAsBytes<count, false>(to, a, b, c, d);
}

} // namespace
} // namespace ingot
#endif
