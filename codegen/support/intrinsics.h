// The intrinsics of x86-64, or with INGOT_AVX2 at least those up to AVX2.
#pragma once

// Parsing all of them is most of a small model's compile time. How a compiler divides them into
// headers is its own affair, so only the version that Ingot is tested with takes the short way.
#if defined(INGOT_AVX2) && defined(__clang__) && __clang_major__ == 22 && !defined(__IMMINTRIN_H)
#include <smmintrin.h>
#define __IMMINTRIN_H
#include <avxintrin.h>
// These need the types of the one above.
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#undef __IMMINTRIN_H
#else
#include <immintrin.h>
// An older clang-cl has read only those that its flags allow.
#if defined(_MSC_VER) && defined(__clang__) && __clang_major__ < 19
// clang-format off
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <f16cintrin.h>
#include <fmaintrin.h>
#include <avx512fintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
#include <avx512vlbwintrin.h>
#include <avx512vnniintrin.h>
// clang-format on
#endif
#endif
