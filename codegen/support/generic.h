// Vectors for any CPU. Where the compiler has vector types of its own, the common operations use
// them: loops over lanes would take it minutes to turn back into the same instructions.
#pragma once

#include "vector.h"

#if defined(INGOT_VECTOR_OF) && !defined(INGOT_NO_VECTOR_UNIT)
namespace ingot {
namespace {

// `count` elements in the compiler's own vector type.
template <typename T, int count = lanes>
struct Builtin {
  typedef T Type INGOT_VECTOR_OF(count * sizeof(T));
};
using Floats = Builtin<float>::Type;
using Ints = Builtin<i32>::Type;
using Unsigneds = Builtin<u32>::Type;

template <>
struct Vector<float> {
  Floats v;
  INGOT_INLINE float operator[](int i) const { return v[i]; }
  static INGOT_INLINE Vector of(const float *values) { return bytesAs<Vector>(values); }
};

template <>
struct Vector<i32> {
  Ints v;
  INGOT_INLINE i32 operator[](int i) const { return v[i]; }
  static INGOT_INLINE Vector of(const i32 *values) { return bytesAs<Vector>(values); }
};

// All ones in a lane that is true.
template <>
struct Vector<bool> {
  Ints v;
  INGOT_INLINE bool operator[](int i) const { return v[i] != 0; }
  static INGOT_INLINE Vector of(const bool *values) {
    return {build([&](int i) { return -i32(values[i]); }).v};
  }
};

INGOT_INLINE vf32 splat(float x) { return {x - Floats{}}; }
INGOT_INLINE vi32 splat(i32 x) { return {x - Ints{}}; }
INGOT_INLINE vf32 asF32(vi32 a) { return {Floats(a.v)}; }
INGOT_INLINE vi32 asI32(vf32 a) { return {Ints(a.v)}; }
INGOT_INLINE vf32 toF32(vi32 a) { return {INGOT_CONVERT(a.v, Floats)}; }
INGOT_INLINE vi32 toI32(vf32 a) { return {INGOT_CONVERT(a.v, Ints)}; }

INGOT_INLINE vi32 add(vi32 a, vi32 b) { return {Ints(Unsigneds(a.v) + Unsigneds(b.v))}; }
INGOT_INLINE vi32 sub(vi32 a, vi32 b) { return {Ints(Unsigneds(a.v) - Unsigneds(b.v))}; }
INGOT_INLINE vi32 mul(vi32 a, vi32 b) { return {Ints(Unsigneds(a.v) * Unsigneds(b.v))}; }
INGOT_INLINE vi32 shl(vi32 a, vi32 n) { return {Ints(Unsigneds(a.v) << Unsigneds(n.v & 31))}; }
INGOT_INLINE vi32 shr(vi32 a, vi32 n) { return {a.v >> (n.v & 31)}; }
INGOT_INLINE vi32 shrU(vi32 a, vi32 n) { return {Ints(Unsigneds(a.v) >> Unsigneds(n.v & 31))}; }

INGOT_INLINE vf32 add(vf32 a, vf32 b) { return {a.v + b.v}; }
INGOT_INLINE vf32 sub(vf32 a, vf32 b) { return {a.v - b.v}; }
INGOT_INLINE vf32 mul(vf32 a, vf32 b) { return {INGOT_ROUNDED(a.v * b.v)}; }
INGOT_INLINE vf32 quotient(vf32 a, vf32 b) { return {a.v / b.v}; }
INGOT_INLINE vf32 negate(vf32 a) { return {-a.v}; }

#define INGOT_BIT_OPS(V)                                                                           \
  INGOT_INLINE V bitAnd(V a, V b) { return {a.v & b.v}; }                                          \
  INGOT_INLINE V bitOr(V a, V b) { return {a.v | b.v}; }                                           \
  INGOT_INLINE V bitXor(V a, V b) { return {a.v ^ b.v}; }
INGOT_BIT_OPS(vi32)
INGOT_BIT_OPS(vbool)
#undef INGOT_BIT_OPS

INGOT_INLINE vbool maskOf(vi32, Ints mask) { return {mask}; }
INGOT_INLINE vbool maskOf(vf32, Ints mask) {
#if defined(__ARM_FEATURE_MVE) && !defined(__clang__)
  // For Helium, GCC 12 compares floats lane by lane, and picks wrong lanes if it can see that a
  // choice depends on that.
  __asm__("" : "+w"(mask));
#endif
  return {mask};
}

#define INGOT_NUMBER_OPS(V)                                                                        \
  INGOT_INLINE vbool eq(V a, V b) { return maskOf(a, a.v == b.v); }                                \
  INGOT_INLINE vbool ne(V a, V b) { return maskOf(a, a.v != b.v); }                                \
  INGOT_INLINE vbool lt(V a, V b) { return maskOf(a, a.v < b.v); }                                 \
  INGOT_INLINE vbool le(V a, V b) { return maskOf(a, a.v <= b.v); }                                \
  INGOT_INLINE V lesser(V a, V b) { return {a.v < b.v ? a.v : b.v}; }                              \
  INGOT_INLINE V greater(V a, V b) { return {a.v > b.v ? a.v : b.v}; }                             \
  INGOT_INLINE V choose(vbool test, V a, V b) { return {test.v ? a.v : b.v}; }
INGOT_NUMBER_OPS(vi32)
INGOT_NUMBER_OPS(vf32)
#undef INGOT_NUMBER_OPS

INGOT_INLINE vi32 magnitude(vi32 a) { return choose(lt(a, splat(0)), sub(splat(0), a), a); }
INGOT_INLINE vf32 magnitude(vf32 a) { return asF32(bitAnd(asI32(a), splat(INT32_MAX))); }

// The first `count` elements as 32-bit lanes, and zeros.
template <typename Wide, int count, typename T>
INGOT_INLINE Wide loadAs(const T *from) {
  // GCC pairs neighbouring loads only if they are of vectors from the start.
  typedef typename Builtin<T>::Type Unaligned __attribute__((aligned(1), may_alias));
  if constexpr (count == lanes)
    return {INGOT_CONVERT(*reinterpret_cast<const Unaligned *>(from), decltype(Wide::v))};
  typename Builtin<T>::Type narrow{};
  memcpy(&narrow, from, count * sizeof(T));
  return {INGOT_CONVERT(narrow, decltype(Wide::v))};
}

template <int count = lanes>
INGOT_INLINE vf32 load(const float *from) {
  return loadAs<vf32, count>(from);
}
template <int count = lanes>
INGOT_INLINE vi32 load(const i32 *from) {
  return loadAs<vi32, count>(from);
}
// Arm's headers have their own.
#ifndef INGOT_WIDENING_LOADS
template <int count = lanes>
INGOT_INLINE vi32 load(const int16_t *from) {
  return loadAs<vi32, count>(from);
}
template <int count = lanes>
INGOT_INLINE vi32 load(const int8_t *from) {
  return loadAs<vi32, count>(from);
}
template <int count = lanes>
INGOT_INLINE vi32 load(const uint8_t *from) {
  return loadAs<vi32, count>(from);
}
#endif

template <int count = lanes>
INGOT_INLINE void store(float *to, vf32 a) {
  memcpy(to, &a, count * sizeof *to);
}
template <int count = lanes>
INGOT_INLINE void store(i32 *to, vi32 a) {
  memcpy(to, &a, count * sizeof *to);
}

} // namespace
} // namespace ingot

// What remains has no operator, so it is an instruction set's or else done lane by lane.
#if INGOT_LANES == 4 && defined(__SSE2__) && !defined(__wasm__) && !defined(INGOT_PORTABLE)
#include "sse2.h"
#endif
#endif
