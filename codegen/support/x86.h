// What AVX2 and AVX-512 do alike. The header of each first defines its vectors, its ways to move
// bytes and lanes, and two macros: INGOT_MM(name) is an intrinsic of its width, and
// INGOT_MM_WHOLE(name) one whose suffix is that width too.
#pragma once

namespace ingot {
namespace {

INGOT_INLINE vf32 splat(float x) { return {INGOT_MM(set1_ps)(x)}; }
INGOT_INLINE vi32 splat(i32 x) { return {INGOT_MM(set1_epi32)(x)}; }
INGOT_INLINE vf32 toF32(vi32 a) { return {INGOT_MM(cvtepi32_ps)(a.v)}; }
INGOT_INLINE vi32 toI32(vf32 a) { return {INGOT_MM(cvttps_epi32)(a.v)}; }

INGOT_INLINE vi32 add(vi32 a, vi32 b) { return {INGOT_MM(add_epi32)(a.v, b.v)}; }
INGOT_INLINE vi32 sub(vi32 a, vi32 b) { return {INGOT_MM(sub_epi32)(a.v, b.v)}; }
INGOT_INLINE vi32 mul(vi32 a, vi32 b) { return {INGOT_MM(mullo_epi32)(a.v, b.v)}; }
INGOT_INLINE vi32 lesser(vi32 a, vi32 b) { return {INGOT_MM(min_epi32)(a.v, b.v)}; }
INGOT_INLINE vi32 greater(vi32 a, vi32 b) { return {INGOT_MM(max_epi32)(a.v, b.v)}; }
INGOT_INLINE vi32 magnitude(vi32 a) { return {INGOT_MM(abs_epi32)(a.v)}; }
INGOT_INLINE vi32 shl(vi32 a, vi32 n) { return {INGOT_MM(sllv_epi32)(a.v, n.v)}; }
INGOT_INLINE vi32 shr(vi32 a, vi32 n) { return {INGOT_MM(srav_epi32)(a.v, n.v)}; }
INGOT_INLINE vi32 shrU(vi32 a, vi32 n) { return {INGOT_MM(srlv_epi32)(a.v, n.v)}; }
INGOT_INLINE vi32 bitAnd(vi32 a, vi32 b) { return {INGOT_MM_WHOLE (and)(a.v, b.v)}; }
INGOT_INLINE vi32 bitOr(vi32 a, vi32 b) { return {INGOT_MM_WHOLE(or)(a.v, b.v)}; }
INGOT_INLINE vi32 bitXor(vi32 a, vi32 b) { return {INGOT_MM_WHOLE(xor)(a.v, b.v)}; }

INGOT_INLINE vf32 add(vf32 a, vf32 b) { return {INGOT_MM(add_ps)(a.v, b.v)}; }
INGOT_INLINE vf32 sub(vf32 a, vf32 b) { return {INGOT_MM(sub_ps)(a.v, b.v)}; }
INGOT_INLINE vf32 mul(vf32 a, vf32 b) { return {INGOT_ROUNDED(INGOT_MM(mul_ps)(a.v, b.v))}; }
INGOT_INLINE vf32 quotient(vf32 a, vf32 b) { return {INGOT_MM(div_ps)(a.v, b.v)}; }
INGOT_INLINE vf32 fused(vf32 a, vf32 b, vf32 c) { return {INGOT_MM(fmadd_ps)(a.v, b.v, c.v)}; }
INGOT_INLINE vf32 mulAdd(vf32 a, vf32 b, vf32 c) { return fused(a, b, c); }
INGOT_INLINE vf32 lesser(vf32 a, vf32 b) { return {INGOT_MM(min_ps)(a.v, b.v)}; }
INGOT_INLINE vf32 greater(vf32 a, vf32 b) { return {INGOT_MM(max_ps)(a.v, b.v)}; }
INGOT_INLINE vf32 negate(vf32 a) { return asF32(bitXor(asI32(a), splat(INT32_MIN))); }
INGOT_INLINE vf32 magnitude(vf32 a) { return asF32(bitAnd(asI32(a), splat(INT32_MAX))); }
INGOT_INLINE vf32 root(vf32 a) { return {INGOT_MM(sqrt_ps)(a.v)}; }

// Bits 31 to 62 of each 64-bit product. Even and odd lanes are multiplied apart.
INGOT_INLINE vi32 q31Product(vi32 a, vi32 b, i64 rounding) {
  auto half = splatLong(rounding);
  auto even = INGOT_MM(add_epi64)(INGOT_MM(mul_epi32)(a.v, b.v), half);
  auto odd = INGOT_MM(add_epi64)(INGOT_MM(mul_epi32)(oddLanes(a.v), oddLanes(b.v)), half);
  // Or Clang doubles a constant factor instead, which then needs a 64-bit multiplication.
  INGOT_OPAQUE(odd);
  return {blendOddLanes(INGOT_MM(srli_epi64)(even, 31), INGOT_MM(add_epi64)(odd, odd))};
}
INGOT_INLINE vi32 q31Mul(vi32 a, vi32 b, vi32 c) { return add(q31Product(a, b, 1 << 30), c); }
INGOT_INLINE vi32 q31MulFloor(vi32 a, vi32 b, vi32 c) { return add(q31Product(a, b, 0), c); }

#if !defined(INGOT_VNNI)
INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) {
  auto sum = INGOT_MM(add_epi32)(INGOT_MM(madd_epi16)(a.v, b.v), c.v);
  // Or compilers regroup the sums of several groups, and run out of registers.
  INGOT_OPAQUE(sum);
  return {sum};
}
INGOT_INLINE vi32 narrowDot(vi32 a, vi32 b, vi32 c) {
  return dot2(vi32{INGOT_MM(maddubs_epi16)(a.v, b.v)}, splat(0x10001), c);
}
INGOT_INLINE vi32 narrowDot(vi32 a, vi32 b, vi32 c, vi32 d, vi32 e) {
  vi32 halves{
      INGOT_MM(add_epi16)(INGOT_MM(maddubs_epi16)(a.v, b.v), INGOT_MM(maddubs_epi16)(c.v, d.v))};
  return dot2(halves, splat(0x10001), e);
}
#elif INGOT_LANES == 8 && !defined(INGOT_GNU)
INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) { return {_mm256_dpwssd_avx_epi32(c.v, a.v, b.v)}; }
INGOT_INLINE vi32 dot4(vi32 a, vi32 b, vi32 c) { return {_mm256_dpbusd_avx_epi32(c.v, a.v, b.v)}; }
#elif INGOT_LANES == 8
// Without the prefix, these are AVX-512's.
INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) {
  __asm__("%{vex%} vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+x"(c.v) : "x"(a.v), "x"(b.v));
  return c;
}
INGOT_INLINE vi32 dot4(vi32 a, vi32 b, vi32 c) {
  __asm__("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(c.v) : "x"(a.v), "x"(b.v));
  return c;
}
#elif defined(__clang__) || !defined(__GNUC__)
INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) { return {INGOT_MM(dpwssd_epi32)(c.v, a.v, b.v)}; }
INGOT_INLINE vi32 dot4(vi32 a, vi32 b, vi32 c) { return {INGOT_MM(dpbusd_epi32)(c.v, a.v, b.v)}; }
#else
// With the intrinsics, GCC copies and spills the sums of a tile in each iteration of its loop.
INGOT_INLINE vi32 dot2(vi32 a, vi32 b, vi32 c) {
  __asm__("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(c.v) : "v"(a.v), "v"(b.v));
  return c;
}
INGOT_INLINE vi32 dot4(vi32 a, vi32 b, vi32 c) {
  __asm__("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(c.v) : "v"(a.v), "v"(b.v));
  return c;
}
#endif

#if defined(INGOT_BF16) && !defined(INGOT_GNU)
#error "MSVC cannot build the levels with bfloat16 or AMX: choose another --cpu, or use clang-cl"
#elif defined(INGOT_BF16)
INGOT_INLINE vf32 bf16Dot(vi32 a, vi32 b, vf32 c) {
  __asm__("vdpbf16ps {%2, %1, %0|%0, %1, %2}" : "+v"(c.v) : "v"(a.v), "v"(b.v));
  return c;
}
#endif

template <int count = lanes>
INGOT_INLINE vf32 load(const f16 *from) {
  return {INGOT_MM(cvtph_ps)(loadBytes<2 * count, 2 * lanes>(from))};
}
template <int count = lanes>
INGOT_INLINE vi32 load(const int16_t *from) {
  return {INGOT_MM(cvtepi16_epi32)(loadBytes<2 * count, 2 * lanes>(from))};
}
template <int count = lanes>
INGOT_INLINE vi32 load(const int8_t *from) {
  return {INGOT_MM(cvtepi8_epi32)(loadBytes<count, 16>(from))};
}
template <int count = lanes>
INGOT_INLINE vi32 load(const uint8_t *from) {
  return {INGOT_MM(cvtepu8_epi32)(loadBytes<count, 16>(from))};
}
INGOT_INLINE vi32 loadPairs(const int16_t *from) {
  return {INGOT_MM(cvtepi8_epi16)(loadBytes<2 * lanes, 2 * lanes>(from))};
}

template <int count = lanes>
INGOT_INLINE void store(i32 *to, vi32 a) {
  storeBytes<4 * count>(to, a.v);
}
template <int count = lanes>
INGOT_INLINE void store(float *to, vf32 a) {
  storeBytes<4 * count>(to, asI32(a).v);
}
template <int count = lanes>
INGOT_INLINE void store(f16 *to, vf32 a) {
  storeBytes<2 * count>(to, INGOT_MM(cvtps_ph)(a.v, _MM_FROUND_TO_NEAREST_INT));
}

// Packing works within each 128 bits of a register, so a permutation follows it.
template <int count = lanes>
INGOT_INLINE void store(int16_t *to, vi32 a, vi32 b = vi32()) {
  storeBytes<2 * count>(to, orderPackedWords(INGOT_MM(packs_epi32)(a.v, b.v)));
}

template <int count, bool isSigned>
INGOT_INLINE void storeAsBytes(void *to, vi32 a, vi32 b, vi32 c, vi32 d) {
  auto low = INGOT_MM(packs_epi32)(a.v, b.v);
  auto high = count > 2 * lanes ? INGOT_MM(packs_epi32)(c.v, d.v) : low;
  auto bytes = isSigned ? INGOT_MM(packs_epi16)(low, high) : INGOT_MM(packus_epi16)(low, high);
  storeBytes<count>(to, orderPackedBytes<count>(bytes));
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
