// Lets all functions up to INGOT_END_EXTENSIONS use the instruction-set extensions in the string
// INGOT_EXTENSIONS. So no source needs flags of its own, and the one that checks the CPU has none.
#pragma once

#include "platform.h"

#define INGOT_PRAGMA_TEXT(text) _Pragma(#text)
#define INGOT_PRAGMA(text) INGOT_PRAGMA_TEXT(text)

#if defined(__clang__)
// The intrinsics must keep their own attributes.
#if INGOT_X86_64
#include "intrinsics.h"
#elif INGOT_WASM32
#include <wasm_simd128.h>
#else
#include <arm_neon.h>
#endif
INGOT_PRAGMA(clang attribute push(__attribute__((target(INGOT_EXTENSIONS))), apply_to = function))
#undef INGOT_END_EXTENSIONS
#define INGOT_END_EXTENSIONS _Pragma("clang attribute pop")
#elif !defined(__GNUC__)
// MSVC takes any intrinsic anywhere.
#elif INGOT_X86_64
INGOT_PRAGMA(GCC target(INGOT_EXTENSIONS))
#elif defined(__ARM_FEATURE_DOTPROD)
INGOT_PRAGMA(GCC target(INGOT_ADDED))
#else
INGOT_PRAGMA(GCC target(INGOT_ARCH))
#endif

// On Windows GCC spills wide vectors with aligned moves, but does not align the stack for them.
#if defined(_WIN64) && defined(__GNUC__) && !defined(__clang__)
#define INGOT_RENAME(aligned, unaligned)                                                           \
  ".macro " #aligned " operands:vararg\n" #unaligned " \\operands\n.endm\n"
__asm__(INGOT_RENAME(vmovaps, vmovups) INGOT_RENAME(vmovapd, vmovupd) INGOT_RENAME(vmovdqa, vmovdqu)
            INGOT_RENAME(vmovdqa32, vmovdqu32) INGOT_RENAME(vmovdqa64, vmovdqu64));
#endif
