// Vectors of 8 lanes with AVX2, FMA and F16C, and AVX-VNNI if INGOT_VNNI is defined. With
// INGOT_PORTABLE, the portable definitions.
#pragma once

#define INGOT_LANES 8
#ifdef INGOT_PORTABLE
#include "generic.h"
#else
#include "intrinsics.h"
#include "vector.h"

#define INGOT_MM(name) _mm256_##name
#define INGOT_MM_WHOLE(name) _mm256_##name##_si256

namespace ingot {
namespace {

template <>
struct Vector<float> {
  __m256 v;
  INGOT_INLINE float operator[](int i) const { return bitsAs<Lanes<float>>(v).lane[i]; }
  static INGOT_INLINE Vector of(const float *values) { return {_mm256_loadu_ps(values)}; }
};

template <>
struct Vector<i32> {
  __m256i v;
  INGOT_INLINE i32 operator[](int i) const { return bitsAs<Lanes<i32>>(v).lane[i]; }
  static INGOT_INLINE Vector of(const void *values) {
    return {_mm256_loadu_si256(static_cast<const __m256i *>(values))};
  }
};

// All ones in a lane that is true.
template <>
struct Vector<bool> {
  __m256i v;
  INGOT_INLINE bool operator[](int i) const { return vi32{v}[i] != 0; }
  static INGOT_INLINE Vector of(const bool *values) {
    return {build([&](int i) { return -i32(values[i]); }).v};
  }
};

// The first `bytes` bytes, and zeros.
template <int bytes, int = 16>
INGOT_INLINE __m128i loadBytes(const void *from) {
  if constexpr (bytes >= 16) {
    return _mm_loadu_si128(static_cast<const __m128i *>(from));
  } else {
    i64 halves[2] = {0, 0};
    memcpy(&halves[0], from, bytes < 8 ? bytes : 8);
    if constexpr (bytes > 8)
      memcpy(&halves[1], static_cast<const char *>(from) + 8, bytes - 8);
    return _mm_set_epi64x(halves[1], halves[0]);
  }
}

// Masked stores are very slow on some cores: write in pieces.
template <int bytes>
INGOT_INLINE void storeBytes(void *to, __m128i data) {
  if constexpr (bytes >= 16) {
    _mm_storeu_si128(static_cast<__m128i *>(to), data);
  } else if constexpr (bytes >= 8) {
    _mm_storel_epi64(static_cast<__m128i *>(to), data);
    storeBytes<bytes - 8>(static_cast<char *>(to) + 8, _mm_srli_si128(data, 8));
  } else if constexpr (bytes > 0) {
    i64 low = _mm_cvtsi128_si64(data);
    memcpy(to, &low, bytes);
  }
}

template <int bytes>
INGOT_INLINE void storeBytes(void *to, __m256i data) {
  if constexpr (bytes == 32) {
    _mm256_storeu_si256(static_cast<__m256i *>(to), data);
  } else {
    storeBytes<bytes>(to, _mm256_castsi256_si128(data));
    if constexpr (bytes > 16)
      storeBytes<bytes - 16>(static_cast<char *>(to) + 16, _mm256_extracti128_si256(data, 1));
  }
}

INGOT_INLINE vf32 asF32(vi32 a) { return {_mm256_castsi256_ps(a.v)}; }
INGOT_INLINE vi32 asI32(vf32 a) { return {_mm256_castps_si256(a.v)}; }
INGOT_INLINE __m256i splatLong(i64 x) { return _mm256_set1_epi64x(x); }
INGOT_INLINE __m256i oddLanes(__m256i a) { return _mm256_shuffle_epi32(a, 0xf5); }
INGOT_INLINE __m256i blendOddLanes(__m256i a, __m256i b) { return _mm256_blend_epi32(a, b, 0xaa); }
INGOT_INLINE __m256i orderPackedWords(__m256i a) { return _mm256_permute4x64_epi64(a, 0xd8); }
template <int count>
INGOT_INLINE auto orderPackedBytes(__m256i a) {
  if constexpr (count <= 2 * lanes)
    return _mm_unpacklo_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
  else
    return _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

} // namespace
} // namespace ingot

#include "x86.h"

namespace ingot {
namespace {

INGOT_INLINE vf32 roundEven(vf32 a) { return {_mm256_round_ps(a.v, _MM_FROUND_NINT)}; }
INGOT_INLINE vf32 roundDown(vf32 a) { return {_mm256_round_ps(a.v, _MM_FROUND_FLOOR)}; }

INGOT_INLINE vbool bitAnd(vbool a, vbool b) { return {_mm256_and_si256(a.v, b.v)}; }
INGOT_INLINE vbool bitOr(vbool a, vbool b) { return {_mm256_or_si256(a.v, b.v)}; }
INGOT_INLINE vbool bitXor(vbool a, vbool b) { return {_mm256_xor_si256(a.v, b.v)}; }
INGOT_INLINE vbool eq(vi32 a, vi32 b) { return {_mm256_cmpeq_epi32(a.v, b.v)}; }
INGOT_INLINE vbool lt(vi32 a, vi32 b) { return {_mm256_cmpgt_epi32(b.v, a.v)}; }
INGOT_INLINE vbool ne(vi32 a, vi32 b) { return bitXor(eq(a, b), vbool{splat(-1).v}); }
INGOT_INLINE vbool le(vi32 a, vi32 b) { return bitXor(lt(b, a), vbool{splat(-1).v}); }
INGOT_INLINE vbool asMask(__m256 a) { return {_mm256_castps_si256(a)}; }
INGOT_INLINE vbool eq(vf32 a, vf32 b) { return asMask(_mm256_cmp_ps(a.v, b.v, _CMP_EQ_OQ)); }
INGOT_INLINE vbool ne(vf32 a, vf32 b) { return asMask(_mm256_cmp_ps(a.v, b.v, _CMP_NEQ_UQ)); }
INGOT_INLINE vbool lt(vf32 a, vf32 b) { return asMask(_mm256_cmp_ps(a.v, b.v, _CMP_LT_OQ)); }
INGOT_INLINE vbool le(vf32 a, vf32 b) { return asMask(_mm256_cmp_ps(a.v, b.v, _CMP_LE_OQ)); }

INGOT_INLINE vf32 choose(vbool test, vf32 a, vf32 b) {
  return {_mm256_blendv_ps(b.v, a.v, _mm256_castsi256_ps(test.v))};
}
INGOT_INLINE vi32 choose(vbool test, vi32 a, vi32 b) {
  return asI32(choose(test, asF32(a), asF32(b)));
}

INGOT_INLINE vbool lanesBetween(Index begin, Index end) {
  vi32 lane{_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)};
  return bitAnd(lt(splat(i32(begin) - 1), lane), lt(lane, splat(i32(end))));
}

template <int count = lanes>
INGOT_INLINE vi32 load(const i32 *from) {
  if constexpr (count == lanes)
    return vi32::of(from);
  // A masked load cannot take its data from a store that is still on its way.
  else if constexpr (count == 1 || count == 2 || count == 4)
    return {_mm256_zextsi128_si256(loadBytes<4 * count>(from))};
  else
    return {_mm256_maskload_epi32(from, lanesBetween(0, count).v)};
}
template <int count = lanes>
INGOT_INLINE vf32 load(const float *from) {
  if constexpr (count == lanes)
    return vf32::of(from);
  else if constexpr (count == 1 || count == 2 || count == 4)
    return asF32({_mm256_zextsi128_si256(loadBytes<4 * count>(from))});
  else
    return {_mm256_maskload_ps(from, lanesBetween(0, count).v)};
}

INGOT_INLINE vf32 loadLanes(const float *buffer, Index offset, Index begin, Index end, vf32 fill,
                            Index stride) {
  if (stride != 1)
    return loadLanes<float, float>(buffer, offset, begin, end, fill, stride);
  vbool mask = lanesBetween(begin, end);
  return choose(mask, vf32{_mm256_maskload_ps(buffer + offset, mask.v)}, fill);
}

INGOT_INLINE void storeLanes(float *buffer, Index offset, Index end, vf32 vector, Index stride) {
  if (stride != 1)
    return storeLanes<float, float>(buffer, offset, end, vector, stride);
  _mm256_maskstore_ps(buffer + offset, lanesBetween(0, end).v, vector.v);
}

INGOT_INLINE vi32 lookup(const i32 *table, vi32 index) {
  return {_mm256_i32gather_epi32(table, index.v, 4)};
}

} // namespace
} // namespace ingot

#include "wide.h"
#endif
