// What every generated source needs to know of the compiler and the machine that build it.
#pragma once

#include "abi.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// After the C library, whose inline functions keep their own options.
#include "exact.h"

// Clang has GCC's extensions even as clang-cl, which does not say so.
#if defined(__GNUC__) || defined(__clang__)
#define INGOT_GNU
#endif

// The instruction sets whose intrinsics can be used here. Any other gets the portable definitions.
#if (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC) && !defined(INGOT_PORTABLE)
#define INGOT_X86_64 1
#else
#define INGOT_X86_64 0
#endif
#if defined(INGOT_GNU) && defined(__ARM_NEON) && !defined(INGOT_PORTABLE)
#define INGOT_NEON 1
#else
#define INGOT_NEON 0
#endif
#if INGOT_NEON && defined(__aarch64__)
#define INGOT_AARCH64 1
#else
#define INGOT_AARCH64 0
#endif
#if defined(INGOT_GNU) && defined(__ARM_FEATURE_MVE) && !defined(INGOT_PORTABLE)
#define INGOT_HELIUM 1
#else
#define INGOT_HELIUM 0
#endif
#if defined(INGOT_GNU) && defined(__arm__) && defined(__ARM_FEATURE_SIMD32) &&                     \
    !defined(INGOT_PORTABLE)
#define INGOT_DSP 1
#else
#define INGOT_DSP 0
#endif
#if defined(__wasm32__) && !defined(INGOT_PORTABLE)
#define INGOT_WASM32 1
#else
#define INGOT_WASM32 0
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Ingot's weights are little-endian, and this machine is not"
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define INGOT_HIDDEN __attribute__((visibility("hidden")))
#else
#define INGOT_HIDDEN
#endif

// Ends what extensions.h begins.
#define INGOT_END_EXTENSIONS
