// Keeps float arithmetic as it is written, whatever the compiler's flags, since some floats here
// decide integer results. What a source cannot turn off, it refuses.
#pragma once

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||     \
    defined(_M_FP_FAST) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Ingot's generated code needs exact float arithmetic: add -fno-fast-math for this file"
#endif

// 16 and 32 widen only halves.
#if defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ != 0 && __FLT_EVAL_METHOD__ != 16 &&       \
    __FLT_EVAL_METHOD__ != 32
#error "Ingot's generated code needs exact float arithmetic, with no excess precision: on x86, \
add -msse2 -mfpmath=sse for this file"
#endif

#if defined(__clang__)
#if defined(__x86_64__) || (defined(__aarch64__) && __clang_major__ >= 16)
#pragma float_control(precise, on)
#endif
#pragma clang fp reassociate(off) contract(off)
#elif defined(__GNUC__)
// Nor may GCC move each sum down to its use, which spills the factors in between.
#pragma GCC optimize("fp-contract=off", "no-unsafe-math-optimizations", "signed-zeros",            \
                     "no-tree-ter")
#if defined(__x86_64__) || defined(__i386__)
#pragma GCC target("ieee-fp")
#endif
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

// Clang has no macros for the parts of fast math, and the pragmas do not reach them all. So see
// what its optimiser makes of an unknown float: a call is left only if it folds what it must not.
#if defined(__clang__) && defined(__OPTIMIZE__)
#if __has_attribute(error)
namespace ingot {
__attribute__((error("Ingot's generated code needs exact float arithmetic: add -fno-fast-math for "
                     "this file"))) void
needsExactFloats();

__attribute__((used)) static void checkFloats(float x) {
#define INGOT_BITS(value) __builtin_bit_cast(unsigned, value)
  if (__builtin_constant_p(x != x) ||
      __builtin_constant_p(x == __builtin_bit_cast(float, 0x7f800000)) ||
      __builtin_constant_p(INGOT_BITS(x + 0.0F) - INGOT_BITS(x)) ||
      __builtin_constant_p(INGOT_BITS(x / 3.0F) - INGOT_BITS(x * (1.0F / 3.0F))))
    needsExactFloats();
#undef INGOT_BITS
}
} // namespace ingot
#endif
#endif

// INGOT_ROUNDED(product) keeps a product of floats, or of vectors of them, from being fused with a
// sum. Under -ffp-contract=fast, Clang does that in spite of the pragma.
#if !defined(__clang__) || (defined(__wasm__) && !defined(__wasm_relaxed_simd__))
#define INGOT_ROUNDED(product) (product)
#elif __has_builtin(__arithmetic_fence) &&                                                         \
    (defined(__SSE2__) || (defined(__aarch64__) && __clang_major__ >= 16))
// The fence costs no instruction. Clang leaves it out unless it may reassociate.
#define INGOT_ROUNDED(product)                                                                     \
  __extension__({                                                                                  \
    auto unfenced = (product);                                                                     \
    {                                                                                              \
      _Pragma("clang fp reassociate(on)") unfenced = __arithmetic_fence(unfenced);                 \
    }                                                                                              \
    unfenced;                                                                                      \
  })
#elif __has_builtin(__arithmetic_fence)
// Elsewhere Clang refuses the builtin, but LLVM has the intrinsic behind it.
extern "C" float ingotFence(float) __asm__("llvm.arithmetic.fence.f32");
#define INGOT_ROUNDED(product)                                                                     \
  __extension__({                                                                                  \
    auto whole = (product);                                                                        \
    float lane[sizeof whole / sizeof(float)];                                                      \
    __builtin_memcpy(lane, &whole, sizeof whole);                                                  \
    _Pragma("unroll") for (float &value : lane) value = ingotFence(value);                         \
    __builtin_bit_cast(decltype(whole), lane);                                                     \
  })
#else
#define INGOT_ROUNDED(product)                                                                     \
  __extension__({                                                                                  \
    auto stored = (product);                                                                       \
    __asm__("" : "+m"(stored));                                                                    \
    stored;                                                                                        \
  })
#endif
