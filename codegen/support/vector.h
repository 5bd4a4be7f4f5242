// The portable definition of every operation on vectors of INGOT_LANES lanes: the scalar one, in
// each lane. A header for an instruction set specialises Vector and overloads what it does faster.
#pragma once

#include "scalar.h"

#ifndef INGOT_LANES
#define INGOT_LANES 4
#endif

// A call for each operation would cost far more than the operation. But with wide vectors and no
// intrinsics, as only tests have them, inline loops over lanes take minutes to compile.
#if INGOT_LANES > 4 && defined(INGOT_PORTABLE)
#define INGOT_PER_LANE INGOT_KERNEL
#else
#define INGOT_PER_LANE INGOT_INLINE
#endif

namespace ingot {
namespace {

constexpr int lanes = INGOT_LANES;

template <typename T>
struct Lanes {
  T lane[lanes];
};

template <typename T>
struct Vector {
  T lane[lanes];

  INGOT_INLINE T operator[](int i) const { return lane[i]; }
  static INGOT_INLINE Vector of(const T *values) {
    Vector vector;
    memcpy(vector.lane, values, sizeof vector.lane);
    return vector;
  }
};

using vf32 = Vector<float>;
using vi32 = Vector<i32>;
using vi64 = Vector<i64>;
using vbool = Vector<bool>;

// The vector whose lane i is `function(i)`. A template that holds a lambda must return `auto`, or
// clang-cl parses it at the end of the source, where the lambda does not get the instruction set.
template <typename Function>
INGOT_PER_LANE auto build(Function function) {
  using T = decltype(function(0));
#ifdef INGOT_VECTOR_OF
  // GCC would store the lanes of an array one by one, and then wait to load them all.
  if constexpr (sizeof(T) == 4) {
    typedef T Builtin INGOT_VECTOR_OF(lanes * sizeof(T));
    Builtin vector = {};
    INGOT_UNROLLED for (int i = 0; i < lanes; ++i) vector[i] = function(i);
    return bitsAs<Vector<T>>(vector);
  } else
#endif
  {
    T values[lanes];
    INGOT_UNROLLED for (int i = 0; i < lanes; ++i) values[i] = function(i);
    return Vector<T>::of(values);
  }
}

#define INGOT_LANEWISE(name)                                                                       \
  template <typename... T>                                                                         \
  INGOT_INLINE auto name(Vector<T>... operands) {                                                  \
    return build([&](int i) { return name(operands[i]...); });                                     \
  }
// clang-format off
INGOT_LANEWISE(add) INGOT_LANEWISE(sub) INGOT_LANEWISE(mul) INGOT_LANEWISE(quotient)
INGOT_LANEWISE(rem) INGOT_LANEWISE(negate) INGOT_LANEWISE(magnitude) INGOT_LANEWISE(root)
INGOT_LANEWISE(mulAdd) INGOT_LANEWISE(lesser) INGOT_LANEWISE(greater) INGOT_LANEWISE(choose)
INGOT_LANEWISE(shl) INGOT_LANEWISE(shr) INGOT_LANEWISE(shrU) INGOT_LANEWISE(leadingZeros)
INGOT_LANEWISE(bitAnd) INGOT_LANEWISE(bitOr) INGOT_LANEWISE(bitXor)
INGOT_LANEWISE(eq) INGOT_LANEWISE(ne) INGOT_LANEWISE(lt) INGOT_LANEWISE(le)
INGOT_LANEWISE(toF32) INGOT_LANEWISE(toI32) INGOT_LANEWISE(toI64)
INGOT_LANEWISE(asF32) INGOT_LANEWISE(asI32) INGOT_LANEWISE(roundEven) INGOT_LANEWISE(roundDown)
INGOT_LANEWISE(q31Mul) INGOT_LANEWISE(q31MulFloor) INGOT_LANEWISE(dot2) INGOT_LANEWISE(dot4)
INGOT_LANEWISE(fused)
INGOT_LANEWISE(dot4Signed)
#undef INGOT_LANEWISE

template <typename T> INGOT_INLINE auto splat(T value) {
  // clang-format on
  return build([&](int) { return value; });
}

template <typename T>
INGOT_INLINE Vector<T> choose(bool test, Vector<T> a, Vector<T> b) {
  return test ? a : b;
}

template <int... picks, typename T>
INGOT_INLINE Vector<T> shuffle(Vector<T> a, Vector<T> b) {
#ifdef INGOT_SHUFFLE
  typedef T Builtin INGOT_VECTOR_OF(lanes * sizeof(T));
  return bitsAs<Vector<T>>(INGOT_SHUFFLE(bitsAs<Builtin>(a), bitsAs<Builtin>(b), picks...));
#else
  const T values[] = {(picks < lanes ? a : b)[picks % lanes]...};
  return Vector<T>::of(values);
#endif
}

// Instruction sets may take partial sums in 16 bits: the compiler has proved that they fit.
template <typename T>
INGOT_INLINE Vector<T> narrowDot(Vector<T> a, Vector<T> b, Vector<T> c) {
  return dot4(a, b, c);
}
template <typename T>
INGOT_INLINE Vector<T> narrowDot(Vector<T> a, Vector<T> b, Vector<T> c, Vector<T> d, Vector<T> e) {
  return dot4(a, b, dot4(c, d, e));
}

template <typename T, typename Real>
INGOT_INLINE auto bf16Dot(Vector<T> a, Vector<T> b, Vector<Real> c) {
  auto low = [](Vector<T> x) { return asF32(shl(x, splat(T(16)))); };
  auto high = [](Vector<T> x) { return asF32(bitAnd(x, splat(T(-0x10000)))); };
  return mulAdd(low(a), low(b), mulAdd(high(a), high(b), c));
}

// 16-bit integer number i.
template <typename T>
INGOT_INLINE i32 halfOf(Vector<T> a, int i) {
  return int16_t(a[i / 2] >> (i % 2 * 16));
}

// The products of the schedules for Arm's CPUs: see dialect/kernel/CpuOps.td.
template <int lane, typename T>
INGOT_INLINE Vector<T> laneDot1(Vector<T> a, Vector<T> b, Vector<T> c) {
  return mulAdd(splat(a[lane]), b, c);
}
template <int lane, typename T>
INGOT_INLINE auto laneDot2(Vector<T> a, Vector<T> b, Vector<T> c) {
  return dot2(splat(a[lane]),
              build([&](int i) { return (halfOf(b, i) & 0xffff) | shl(halfOf(b, i + lanes), 16); }),
              c);
}
template <int lane, typename T>
INGOT_INLINE Vector<T> laneDot4(Vector<T> a, Vector<T> b, Vector<T> c) {
  return dot4Signed(splat(a[lane]), b, c);
}
template <int half, typename T>
INGOT_INLINE auto halfDot(Vector<T> a, Vector<T> b, Vector<T> c) {
  return build(
      [&](int i) { return add(c[i], halfOf(a, half * lanes + i) * halfOf(b, half * lanes + i)); });
}
template <typename T>
INGOT_INLINE auto matrixDot(Vector<T> a, Vector<T> b, Vector<T> c) {
  return build([&](int i) {
    return dot4Signed(a[i & 2], b[i % 2 * 2], dot4Signed(a[i | 1], b[i % 2 * 2 + 1], c[i]));
  });
}
template <int half, typename T>
INGOT_INLINE auto widenF16(Vector<T> a) {
  return build([&](int i) { return widen(f16{uint16_t(halfOf(a, half * lanes + i))}); });
}
template <int element, typename T>
INGOT_KERNEL auto f16Dot(Vector<T> a, Vector<T> b, Vector<T> c) {
  auto at = [](Vector<T> v, int i) { return widen(f16{uint16_t(halfOf(v, i))}); };
  f16 sums[2 * lanes];
  for (int i = 0; i < 2 * lanes; ++i)
    put(sums + i, mulAdd(at(a, element), at(b, i), at(c, i)));
  return bytesAs<Vector<T>>(sums);
}
template <int groups, typename T>
INGOT_INLINE auto rowDots(const int8_t *lhs, const T *rhs, Vector<T> sums) {
  for (int k = 0; k < groups; ++k)
    sums = dot4Signed(splat(T(loadWord(lhs + 4 * k))),
                      build([&](int i) { return rhs[i * groups + k]; }), sums);
  return sums;
}

template <typename T>
INGOT_INLINE auto loadWords(const T *from) {
  return build([&](int i) { return loadWord(from + i * (4 / sizeof(T))); });
}

// Combines halves, then quarters, and so on.
template <typename T, typename Combine>
INGOT_INLINE T across(Vector<T> vector, Combine combine) {
  T values[lanes];
  INGOT_UNROLLED for (int i = 0; i < lanes; ++i) values[i] = vector[i];
  INGOT_UNROLLED for (int half = lanes / 2; half > 0; half /= 2)
      INGOT_UNROLLED for (int i = 0; i < half; ++i) values[i] =
          combine(values[i], values[i + half]);
  return values[0];
}

// Lanes from `count` on are 0.
template <int count = lanes, typename T>
INGOT_INLINE auto loadStrided(const T *from, Index stride) {
  return build([&](int i) { return i < count ? widen(from[i * stride]) : 0; });
}

template <int count = lanes, typename T>
INGOT_INLINE auto load(const T *from) {
  return loadStrided<count>(from, 1);
}

// `buffer + offset` may lie outside the buffer, as long as the lanes that are read do not.
template <typename T, typename U>
INGOT_INLINE auto loadLanes(const T *buffer, Index offset, Index begin, Index end, Vector<U> fill,
                            Index stride) {
  return build([&](int i) {
    return begin <= i && i < end ? widen(buffer[offset + Index(i) * stride]) : fill[i];
  });
}

template <typename T>
INGOT_INLINE auto loadPairs(const T *from) {
  if constexpr (sizeof(T) == 1)
    return build([&](int i) { return shl(from[2 * i + 1], 16) | (from[2 * i] & 0xffff); });
  else
    return build([&](int i) { return shl(from[i] >> 8, 16) | (int8_t(from[i]) & 0xffff); });
}

template <typename T, typename I>
INGOT_INLINE auto lookup(const T *table, Vector<I> index) {
  return build([&](int i) { return widen(table[index[i]]); });
}

template <int count = lanes, typename T, typename U>
INGOT_PER_LANE void storeStrided(T *to, Index stride, Vector<U> vector) {
  INGOT_UNROLLED for (int i = 0; i < count; ++i) put(to + i * stride, vector[i]);
}

template <typename T, typename U>
INGOT_INLINE void storeLanes(T *buffer, Index offset, Index end, Vector<U> vector, Index stride) {
  INGOT_ROLLED for (int i = 0; i < end; ++i) put(buffer + offset + i * stride, vector[i]);
}

// Writes the first `count` lanes of all the vectors.
template <int count = lanes, typename T, typename U, typename... More>
INGOT_INLINE void store(T *to, Vector<U> first, More... more) {
  storeStrided<(count < lanes ? count : lanes)>(to, 1, first);
  if constexpr (count > lanes)
    store<count - lanes>(to + lanes, more...);
}

} // namespace
} // namespace ingot
