// The portable definition of every operation in Ingot's generated C++, on scalars. Any compiler
// extension that the generated code uses is behind a macro here or in platform.h.
#pragma once

#include "platform.h"

#if defined(__clang__)
#define INGOT_ROLLED _Pragma("clang loop unroll(disable)")
#elif defined(__GNUC__)
#define INGOT_ROLLED _Pragma("GCC unroll 1")
#else
#define INGOT_ROLLED
#endif

// At -O2, GCC leaves a loop over lanes rolled, and its vector in memory.
#if defined(__GNUC__) && !defined(__clang__)
#define INGOT_UNROLLED _Pragma("GCC unroll 16")
#else
#define INGOT_UNROLLED
#endif

#ifdef _WIN32
#define INGOT_EXPORT __declspec(dllexport)
#elif defined(INGOT_GNU)
#define INGOT_EXPORT __attribute__((visibility("default")))
#else
#define INGOT_EXPORT
#endif

#ifdef INGOT_GNU
#define INGOT_INLINE inline __attribute__((always_inline))
#define INGOT_KERNEL __attribute__((noinline))
#define INGOT_RESTRICT __restrict__
#define INGOT_SQRT __builtin_sqrtf
#define INGOT_FMA __builtin_fmaf
#define INGOT_VECTOR_OF(bytes) __attribute__((vector_size(bytes)))
#define INGOT_CONVERT __builtin_convertvector
#define INGOT_PREFETCH(address) __builtin_prefetch(address, 0, 2)
#if defined(__clang__) || __GNUC__ >= 12
#define INGOT_SHUFFLE __builtin_shufflevector
#endif
// Hides how an x86 vector was computed from the optimiser.
#define INGOT_OPAQUE(vector) __asm__("" : "+v"(vector))
#else
#include <math.h>
#ifdef _MSC_VER
#define INGOT_INLINE __forceinline
#define INGOT_KERNEL __declspec(noinline)
#define INGOT_RESTRICT __restrict
#else
#define INGOT_INLINE inline
#define INGOT_KERNEL
#define INGOT_RESTRICT
#endif
#define INGOT_SQRT sqrtf
#define INGOT_FMA fmaf
#define INGOT_PREFETCH(address) static_cast<void>(address)
#define INGOT_OPAQUE(vector)
#endif

#if (defined(__SSE__) && !defined(__wasm__)) || defined(_M_X64)
#include <xmmintrin.h>
#endif

namespace ingot {

// The vectors of 32-bit Arm take subnormals for zero, so only the levels that are named for them
// let the compiler use them. GCC keeps floats out of NEON by itself.
#if defined(__arm__) && !defined(INGOT_MAY_FLUSH)
#if defined(__clang__) && (defined(__ARM_NEON) || defined(__ARM_FEATURE_MVE))
#define INGOT_NO_VECTOR_UNIT
#pragma clang attribute push(__attribute__((target("no-neon,no-mve"))), apply_to = function)
#undef INGOT_END_EXTENSIONS
#define INGOT_END_EXTENSIONS _Pragma("clang attribute pop")
#elif defined(__ARM_FEATURE_MVE)
#define INGOT_NO_VECTOR_UNIT
#pragma GCC optimize("no-tree-vectorize")
#endif
#endif

struct f16 {
  uint16_t bits;
};

// Unnamed, so that models built for different instruction sets can share a program.
namespace {

using Index = ptrdiff_t;
using f32 = float;
using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using i32 = int;
using i64 = long long;
using u32 = unsigned;
using u64 = unsigned long long;
static_assert(sizeof(i32) == 4 && sizeof(i64) == 8 && sizeof(float) == 4);

template <typename To>
INGOT_INLINE To bytesAs(const void *from) {
  To to;
  memcpy(&to, from, sizeof to);
  return to;
}

template <typename To, typename From>
INGOT_INLINE To bitsAs(From from) {
  return bytesAs<To>(&from);
}

INGOT_INLINE float asF32(i32 x) { return bitsAs<float>(x); }
INGOT_INLINE i32 asI32(float x) { return bitsAs<i32>(x); }

// Integers wrap.
#define INGOT_INTEGER_OPS(Int, Unsigned)                                                           \
  INGOT_INLINE Int add(Int a, Int b) { return Int(Unsigned(a) + Unsigned(b)); }                    \
  INGOT_INLINE Int sub(Int a, Int b) { return Int(Unsigned(a) - Unsigned(b)); }                    \
  INGOT_INLINE Int mul(Int a, Int b) { return Int(Unsigned(a) * Unsigned(b)); }                    \
  INGOT_INLINE Int magnitude(Int a) { return a < 0 ? Int(0 - Unsigned(a)) : a; }                   \
  INGOT_INLINE Int quotient(Int a, Int b) { return b == -1 ? sub(Int(0), a) : b ? a / b : 0; }     \
  INGOT_INLINE Int rem(Int a, Int b) { return b == -1 || b == 0 ? 0 : a % b; }                     \
  INGOT_INLINE Int shl(Int a, Int n) { return Int(Unsigned(a) << (n & (8 * sizeof a - 1))); }      \
  INGOT_INLINE Int shr(Int a, Int n) { return a >> (n & (8 * sizeof a - 1)); }                     \
  INGOT_INLINE Int shrU(Int a, Int n) { return Int(Unsigned(a) >> (n & (8 * sizeof a - 1))); }     \
  INGOT_INLINE Int leadingZeros(Int a) {                                                           \
    Int zeros = 8 * sizeof a;                                                                      \
    Unsigned bits = Unsigned(a);                                                                   \
    for (int half = 4 * sizeof a; half > 0; half /= 2) {                                           \
      int shift = bits >> half ? half : 0;                                                         \
      bits >>= shift;                                                                              \
      zeros -= shift;                                                                              \
    }                                                                                              \
    return zeros - Int(bits);                                                                      \
  }
INGOT_INTEGER_OPS(i32, u32)
INGOT_INTEGER_OPS(i64, u64)
#undef INGOT_INTEGER_OPS

#define INGOT_BIT_OPS(T)                                                                           \
  INGOT_INLINE T bitAnd(T a, T b) { return a & b; }                                                \
  INGOT_INLINE T bitOr(T a, T b) { return a | b; }                                                 \
  INGOT_INLINE T bitXor(T a, T b) { return a ^ b; }                                                \
  INGOT_INLINE bool eq(T a, T b) { return a == b; }                                                \
  INGOT_INLINE bool ne(T a, T b) { return a != b; }                                                \
  INGOT_INLINE T choose(bool test, T a, T b) { return test ? a : b; }
INGOT_BIT_OPS(bool)
INGOT_BIT_OPS(i32)
INGOT_BIT_OPS(i64)
#undef INGOT_BIT_OPS

#define INGOT_NUMBER_OPS(T)                                                                        \
  INGOT_INLINE T lesser(T a, T b) { return a < b ? a : b; }                                        \
  INGOT_INLINE T greater(T a, T b) { return a > b ? a : b; }                                       \
  INGOT_INLINE bool lt(T a, T b) { return a < b; }                                                 \
  INGOT_INLINE bool le(T a, T b) { return a <= b; }                                                \
  INGOT_INLINE float toF32(T a) { return float(a); }                                               \
  INGOT_INLINE i32 toI32(T a) { return i32(a); }                                                   \
  INGOT_INLINE i64 toI64(T a) { return i64(a); }
INGOT_NUMBER_OPS(float)
INGOT_NUMBER_OPS(i32)
INGOT_NUMBER_OPS(i64)
#undef INGOT_NUMBER_OPS

INGOT_INLINE Index minIndex(Index a, Index b) { return a < b ? a : b; }
INGOT_INLINE Index maxIndex(Index a, Index b) { return a > b ? a : b; }

INGOT_INLINE float add(float a, float b) { return a + b; }
INGOT_INLINE float sub(float a, float b) { return a - b; }
INGOT_INLINE float mul(float a, float b) { return INGOT_ROUNDED(a * b); }
INGOT_INLINE float quotient(float a, float b) { return a / b; }
INGOT_INLINE float mulAdd(float a, float b, float c) { return mul(a, b) + c; }
INGOT_INLINE float fused(float a, float b, float c) { return INGOT_FMA(a, b, c); }
INGOT_INLINE float negate(float a) { return -a; }
INGOT_INLINE float magnitude(float a) { return asF32(asI32(a) & INT32_MAX); }
INGOT_INLINE float root(float a) { return INGOT_SQRT(a); }
INGOT_INLINE bool eq(float a, float b) { return a == b; }
INGOT_INLINE bool ne(float a, float b) { return a != b; }
INGOT_INLINE float choose(bool test, float a, float b) { return test ? a : b; }

// From 2^23 up every float is an integer, so adding that rounds to even.
INGOT_INLINE float roundEven(float a) {
  float size = magnitude(a);
  size = size < 0x1p23F ? (size + 0x1p23F) - 0x1p23F : size;
  return asF32(asI32(size) | (asI32(a) & INT32_MIN));
}

INGOT_INLINE float roundDown(float a) {
  float nearest = roundEven(a);
  return nearest > a ? nearest - 1 : nearest;
}

INGOT_INLINE i32 q31Mul(i32 a, i32 b, i32 c) { return add(i32((i64(a) * b + (1 << 30)) >> 31), c); }
template <typename T>
INGOT_INLINE T q31Scale(T a, T b, T c) {
  return q31Mul(a, b, c);
}
INGOT_INLINE i32 q31MulFloor(i32 a, i32 b, i32 c) { return add(i32((i64(a) * b) >> 31), c); }

// The DSP extension has its own.
#ifndef INGOT_SCALAR_DOTS
INGOT_INLINE i32 dot2(i32 a, i32 b, i32 c) {
  return add(add(int16_t(a) * int16_t(b), (a >> 16) * (b >> 16)), c);
}

INGOT_INLINE i32 dot4Signed(i32 a, i32 b, i32 c) {
  INGOT_UNROLLED for (int shift = 0; shift < 32; shift += 8) c =
      add(c, int8_t(a >> shift) * int8_t(b >> shift));
  return c;
}
#endif

INGOT_INLINE i32 dot4(i32 a, i32 b, i32 c) {
  for (int shift = 0; shift < 32; shift += 8)
    c = add(c, uint8_t(a >> shift) * int8_t(b >> shift));
  return c;
}

INGOT_INLINE float widen(float x) { return x; }
INGOT_INLINE i32 widen(int8_t x) { return x; }
INGOT_INLINE i32 widen(uint8_t x) { return x; }
INGOT_INLINE i32 widen(int16_t x) { return x; }
INGOT_INLINE i32 widen(i32 x) { return x; }
INGOT_INLINE i64 widen(i64 x) { return x; }

INGOT_INLINE float widen(f16 x) {
  i32 size = x.bits & 0x7fff, sign = shl(x.bits & 0x8000, 16);
  if (size < 0x400)
    return asF32(asI32(float(size) * 0x1p-24F) | sign);
  return asF32(((size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000)) | sign);
}

INGOT_INLINE void put(float *to, float x) { *to = x; }
#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FEATURE_SAT)
// GCC does not find these instructions by itself.
INGOT_INLINE void put(int8_t *to, i32 x) { *to = int8_t(__builtin_arm_ssat(x, 8)); }
INGOT_INLINE void put(uint8_t *to, i32 x) { *to = uint8_t(__builtin_arm_usat(x, 8)); }
INGOT_INLINE void put(int16_t *to, i32 x) { *to = int16_t(__builtin_arm_ssat(x, 16)); }
#else
INGOT_INLINE void put(int8_t *to, i32 x) { *to = int8_t(lesser(greater(x, -128), 127)); }
INGOT_INLINE void put(uint8_t *to, i32 x) { *to = uint8_t(lesser(greater(x, 0), 255)); }
INGOT_INLINE void put(int16_t *to, i32 x) { *to = int16_t(lesser(greater(x, -32768), 32767)); }
#endif
INGOT_INLINE void put(i32 *to, i32 x) { *to = x; }
INGOT_INLINE void put(i64 *to, i64 x) { *to = x; }

// Rounds to nearest even. Below 2^-14 a half counts in units of 2^-24.
INGOT_INLINE void put(f16 *to, float x) {
  i32 size = asI32(x) & INT32_MAX, bits = 0x7e00;
  if (size < 0x38800000)
    bits = i32(roundEven(asF32(size) * 0x1p24F));
  else if (size <= 0x7f800000)
    bits = lesser((size - 0x38000000 + 0xfff + ((size >> 13) & 1)) >> 13, 0x7c00);
  to->bits = uint16_t(bits | (shrU(asI32(x), 16) & 0x8000));
}

template <typename T>
INGOT_INLINE i32 loadWord(const T *from) {
  return bytesAs<i32>(from);
}

// Neighbouring results of a target that has no vectors.
template <int count, typename T, typename... U>
INGOT_INLINE auto store(T *to, U... values) -> decltype((put(to, values), ...)) {
  (put(to++, values), ...);
}

template <typename T>
INGOT_INLINE auto lookup(const T *table, i32 index) {
  return widen(table[index]);
}

// The address may be outside any object, so it is computed as an integer.
template <typename T>
INGOT_INLINE void prefetch(const T *buffer, Index offset) {
  uintptr_t address = reinterpret_cast<uintptr_t>(buffer) + size_t(offset) * sizeof(T);
  INGOT_PREFETCH(reinterpret_cast<const void *>(address)); // NOLINT(performance-no-int-to-ptr)
}

template <typename T>
INGOT_INLINE void copy(const T *from, T *to, size_t count) {
  memcpy(to, from, count * sizeof(T));
}

template <typename T>
INGOT_INLINE const T *at(const void *space, Index offset) {
  return reinterpret_cast<const T *>(static_cast<const char *>(space) + offset);
}

template <typename T>
INGOT_INLINE T *at(void *space, Index offset) {
  return reinterpret_cast<T *>(static_cast<char *>(space) + offset);
}

// Selects IEEE arithmetic, whatever the caller's thread has: subnormals are kept, ties round to
// even, and every exception is masked. Returns the mode to restore, since a destructor for that
// would need the C++ library. Writing the mode is slow, so one that is right already is left alone.
#if (defined(__SSE__) && !defined(__wasm__)) || defined(_M_X64)
constexpr u64 ieeeMode = 0x1f80;
// Without the flags of exceptions that have been raised.
INGOT_INLINE u64 floatMode() { return _mm_getcsr() & ~0x3fU; }
INGOT_INLINE void setFloatMode(u64 mode) { _mm_setcsr(u32(mode)); }
#elif defined(INGOT_GNU) && defined(__aarch64__)
constexpr u64 ieeeMode = 0;
INGOT_INLINE u64 floatMode() {
  u64 mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
INGOT_INLINE void setFloatMode(u64 mode) {
  __asm__ volatile("msr fpcr, %0" ::"r"(mode) : "memory");
}
#elif defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP)
constexpr u64 ieeeMode = 0;
// The bits of FPSCR for default NaNs, flushing and rounding. Its others are status.
constexpr u32 modeBits = 0x3c00000;
INGOT_INLINE u32 floatStatus() {
  u32 status;
  __asm__ volatile("vmrs %0, fpscr" : "=r"(status));
  return status;
}
INGOT_INLINE u64 floatMode() { return floatStatus() & modeBits; }
INGOT_INLINE void setFloatMode(u64 mode) {
  __asm__ volatile("vmsr fpscr, %0" ::"r"((floatStatus() & ~modeBits) | u32(mode)) : "memory");
}
#else
constexpr u64 ieeeMode = 0;
INGOT_INLINE u64 floatMode() { return ieeeMode; }
INGOT_INLINE void setFloatMode(u64) {}
#endif

INGOT_INLINE u64 enterIeeeMode() {
  const u64 mode = floatMode();
  if (mode != ieeeMode)
    setFloatMode(ieeeMode);
  return mode;
}

INGOT_INLINE void leaveIeeeMode(u64 mode) {
  if (mode != ieeeMode)
    setFloatMode(mode);
}

// A ring holds the byte at which its history starts and then, after the alignment, the rows. A run
// has written its new rows right behind the history, so that a window never wraps. Here they are
// also copied one history's length back, where the start comes once it has gone that far.
template <Index rows, Index width>
INGOT_INLINE void advance(i32 *ring, Index added) {
  constexpr Index kept = rows * width;
  char *const first = reinterpret_cast<char *>(ring) + INGOT_ALIGNMENT;
  Index start = *ring + added * width;
  if (added >= rows) {
    memcpy(first, first + start, kept);
    start = 0;
  } else if (added == 1) {
    memcpy(first + *ring, first + *ring + kept, width);
  } else {
    memcpy(first + *ring, first + *ring + kept, size_t(added * width));
  }
  if (start >= kept && (start -= kept) > 0)
    memcpy(first, first + kept, size_t(start));
  *ring = i32(start);
}

template <typename Tasks>
INGOT_INLINE auto backward(Tasks tasks) {
  return [=](Index begin, Index end) {
    for (; end > begin; --end)
      tasks(end - 1, end);
  };
}

struct SharedTasks {
  void (*run)(void *tasks, int32_t begin, int32_t end);
  void *tasks;
};

// All kernels reach other threads through this, so that none has its own code to set their mode.
inline void runOnWorker(void *closure, int32_t begin, int32_t end) {
  const SharedTasks &shared = *static_cast<SharedTasks *>(closure);
  const u64 mode = enterIeeeMode();
  shared.run(shared.tasks, begin, end);
  leaveIeeeMode(mode);
}

// Runs `tasks(begin, end)` over all `count` tasks, on the caller's threads if it offers them.
template <typename Tasks>
INGOT_INLINE void share(const ingot_call *call, int32_t count, Tasks tasks, bool pays = true) {
  if (!call->parallel_for || !pays)
    return tasks(0, count);
  auto run = [](void *own, int32_t begin, int32_t end) {
    (*static_cast<Tasks *>(own))(begin, end);
  };
  SharedTasks shared = {run, &tasks};
  call->parallel_for(call->context, runOnWorker, &shared, count);
}

// Only the runtime traces, and a Cortex-M has none. The kernels' names would take up its flash.
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
constexpr bool mayTrace = false;
#else
constexpr bool mayTrace = true;
#endif

INGOT_INLINE void trace(const ingot_call *call, const char *kernel, const char *operators) {
  if (mayTrace && call->trace)
    call->trace(call->context, kernel, operators);
}

// As `share`, for tasks that run several kernels. Only one thread may trace, so with more the
// kernels count as one.
template <typename Tasks>
INGOT_INLINE void shareBands(const ingot_call *call, int32_t count, const char *operators,
                             Tasks tasks) {
  const ingot_call silent = {};
  const ingot_call *tracer = call->parallel_for ? &silent : call;
  share(call, count, [&](Index begin, Index end) { tasks(tracer, begin, end); });
  if (call->parallel_for)
    trace(call, "bands", operators);
}

} // namespace
} // namespace ingot
