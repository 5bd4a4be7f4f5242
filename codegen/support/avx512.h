// Vectors of 16 lanes with AVX-512 F, BW, DQ and VL, and what INGOT_VNNI and INGOT_BF16 add. With
// INGOT_PORTABLE, the portable definitions.
#pragma once

#define INGOT_LANES 16
#ifdef INGOT_PORTABLE
#include "generic.h"
#else
#include "vector.h"

// GCC 12 mistakes the undefined operands in its own intrinsics for uninitialised variables.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>

#define INGOT_MM(name) _mm512_##name
#define INGOT_MM_WHOLE(name) _mm512_##name##_si512

namespace ingot {
namespace {

template <>
struct Vector<float> {
  __m512 v;
  INGOT_INLINE float operator[](int i) const { return bitsAs<Lanes<float>>(v).lane[i]; }
  static INGOT_INLINE Vector of(const float *values) { return {_mm512_loadu_ps(values)}; }
};

template <>
struct Vector<i32> {
  __m512i v;
  INGOT_INLINE i32 operator[](int i) const { return bitsAs<Lanes<i32>>(v).lane[i]; }
  static INGOT_INLINE Vector of(const void *values) { return {_mm512_loadu_si512(values)}; }
};

template <>
struct Vector<bool> {
  __mmask16 v;
  INGOT_INLINE bool operator[](int i) const { return (v >> i) & 1; }
  static INGOT_INLINE Vector of(const bool *values) {
    __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i *>(values));
    return {_mm_test_epi8_mask(bytes, bytes)};
  }
};

constexpr u64 lowBits(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

// The first `bytes` bytes of a register that holds `size`, and zeros.
template <int bytes, int size>
INGOT_INLINE auto loadBytes(const void *from) {
  if constexpr (size == 16)
    return bytes == size ? _mm_loadu_si128(static_cast<const __m128i *>(from))
                         : _mm_maskz_loadu_epi8(lowBits(bytes), from);
  else if constexpr (size == 32)
    return bytes == size ? _mm256_loadu_si256(static_cast<const __m256i *>(from))
                         : _mm256_maskz_loadu_epi8(lowBits(bytes), from);
  // A masked load cannot take its bytes from a narrower store that has not reached the cache.
  else if constexpr (bytes == 32)
    return _mm512_inserti32x8(_mm512_setzero_si512(),
                              _mm256_loadu_si256(static_cast<const __m256i *>(from)), 0);
  else if constexpr (bytes == 16)
    return _mm512_inserti32x4(_mm512_setzero_si512(),
                              _mm_loadu_si128(static_cast<const __m128i *>(from)), 0);
  else
    return bytes == size ? _mm512_loadu_si512(from)
                         : _mm512_maskz_loadu_epi32(lowBits(bytes / 4), from);
}

template <int bytes>
INGOT_INLINE void storeBytes(void *to, __m512i data) {
  if constexpr (bytes == 64)
    _mm512_storeu_si512(to, data);
  else if constexpr (bytes == 32)
    _mm256_storeu_si256(static_cast<__m256i *>(to), _mm512_castsi512_si256(data));
  else if constexpr (bytes == 16)
    _mm_storeu_si128(static_cast<__m128i *>(to), _mm512_castsi512_si128(data));
  else if constexpr (bytes == 8)
    _mm_storel_epi64(static_cast<__m128i *>(to), _mm512_castsi512_si128(data));
  else if constexpr (bytes < 32)
    _mm256_mask_storeu_epi8(to, lowBits(bytes), _mm512_castsi512_si256(data));
  else
    _mm512_mask_storeu_epi8(to, lowBits(bytes), data);
}

template <int bytes>
INGOT_INLINE void storeBytes(void *to, __m256i data) {
  storeBytes<bytes>(to, _mm512_castsi256_si512(data));
}

INGOT_INLINE vf32 asF32(vi32 a) { return {_mm512_castsi512_ps(a.v)}; }
INGOT_INLINE vi32 asI32(vf32 a) { return {_mm512_castps_si512(a.v)}; }
INGOT_INLINE __m512i splatLong(i64 x) { return _mm512_set1_epi64(x); }
INGOT_INLINE __m512i oddLanes(__m512i a) { return _mm512_shuffle_epi32(a, _MM_PERM_DDBB); }
INGOT_INLINE __m512i blendOddLanes(__m512i a, __m512i b) {
  return _mm512_mask_mov_epi32(a, 0xaaaa, b);
}
INGOT_INLINE __m512i orderPackedWords(__m512i a) {
  return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), a);
}
template <int>
INGOT_INLINE __m512i orderPackedBytes(__m512i a) {
  __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return _mm512_permutexvar_epi32(order, a);
}

} // namespace
} // namespace ingot

#include "x86.h"

namespace ingot {
namespace {

INGOT_INLINE vf32 roundEven(vf32 a) { return {_mm512_roundscale_ps(a.v, _MM_FROUND_NINT)}; }
INGOT_INLINE vf32 roundDown(vf32 a) { return {_mm512_roundscale_ps(a.v, _MM_FROUND_FLOOR)}; }

INGOT_INLINE vbool bitAnd(vbool a, vbool b) { return {_kand_mask16(a.v, b.v)}; }
INGOT_INLINE vbool bitOr(vbool a, vbool b) { return {_kor_mask16(a.v, b.v)}; }
INGOT_INLINE vbool bitXor(vbool a, vbool b) { return {_kxor_mask16(a.v, b.v)}; }
INGOT_INLINE vbool eq(vi32 a, vi32 b) { return {_mm512_cmpeq_epi32_mask(a.v, b.v)}; }
INGOT_INLINE vbool ne(vi32 a, vi32 b) { return {_mm512_cmpneq_epi32_mask(a.v, b.v)}; }
INGOT_INLINE vbool lt(vi32 a, vi32 b) { return {_mm512_cmplt_epi32_mask(a.v, b.v)}; }
INGOT_INLINE vbool le(vi32 a, vi32 b) { return {_mm512_cmple_epi32_mask(a.v, b.v)}; }
INGOT_INLINE vbool eq(vf32 a, vf32 b) { return {_mm512_cmp_ps_mask(a.v, b.v, _CMP_EQ_OQ)}; }
INGOT_INLINE vbool ne(vf32 a, vf32 b) { return {_mm512_cmp_ps_mask(a.v, b.v, _CMP_NEQ_UQ)}; }
INGOT_INLINE vbool lt(vf32 a, vf32 b) { return {_mm512_cmp_ps_mask(a.v, b.v, _CMP_LT_OQ)}; }
INGOT_INLINE vbool le(vf32 a, vf32 b) { return {_mm512_cmp_ps_mask(a.v, b.v, _CMP_LE_OQ)}; }
INGOT_INLINE vf32 choose(vbool test, vf32 a, vf32 b) {
  return {_mm512_mask_mov_ps(b.v, test.v, a.v)};
}
INGOT_INLINE vi32 choose(vbool test, vi32 a, vi32 b) {
  return {_mm512_mask_mov_epi32(b.v, test.v, a.v)};
}

template <int count = lanes>
INGOT_INLINE vi32 load(const i32 *from) {
  return {loadBytes<4 * count, 64>(from)};
}
template <int count = lanes>
INGOT_INLINE vf32 load(const float *from) {
  return asF32(vi32{loadBytes<4 * count, 64>(from)});
}

INGOT_INLINE __mmask16 lanesBelow(Index limit) {
  return __mmask16(lowBits(int(minIndex(maxIndex(limit, 0), lanes))));
}

INGOT_INLINE vf32 loadLanes(const float *buffer, Index offset, Index begin, Index end, vf32 fill,
                            Index stride) {
  if (stride != 1)
    return loadLanes<float, float>(buffer, offset, begin, end, fill, stride);
  return {_mm512_mask_loadu_ps(fill.v, __mmask16(lanesBelow(end) & ~lanesBelow(begin)),
                               buffer + offset)};
}

INGOT_INLINE void storeLanes(float *buffer, Index offset, Index end, vf32 vector, Index stride) {
  if (stride != 1)
    return storeLanes<float, float>(buffer, offset, end, vector, stride);
  _mm512_mask_storeu_ps(buffer + offset, lanesBelow(end), vector.v);
}

INGOT_INLINE vi32 lookup(const i32 *table, vi32 index) {
  return {_mm512_i32gather_epi32(index.v, table, 4)};
}

} // namespace
} // namespace ingot

#include "wide.h"
#endif
