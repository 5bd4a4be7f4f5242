// AVX-512, and the tiles of dialect/kernel/CpuOps.td. With INGOT_PORTABLE, the portable
// definitions.
#pragma once

#include "avx512.h"

namespace ingot {
namespace {

constexpr int tileWords = 16 * lanes;

#ifdef INGOT_PORTABLE
INGOT_INLINE void tileSetUp(Index, int) {}
INGOT_INLINE void tileRelease() {}

template <int tile, typename T>
INGOT_INLINE void tileClear(T *tiles) {
  memset(tiles + tile * tileWords, 0, 4 * tileWords);
}

template <int tile, typename T>
INGOT_INLINE void tileLoad(T *tiles, const void *from, Index stride, Index rows, int words) {
  for (Index row = 0; row < rows; ++row)
    memcpy(tiles + tile * tileWords + row * lanes, static_cast<const char *>(from) + row * stride,
           4 * size_t(words));
}

INGOT_INLINE vi32 wordDot(vi32 a, vi32 b, vi32 c) { return dot4(a, b, c); }
INGOT_INLINE vf32 wordDot(vi32 a, vi32 b, vf32 c) { return bf16Dot(a, b, c); }

template <int tile, typename T>
void tileDot(T *tiles, Index rows, int depth) {
  const T *lhs = tiles + (4 + tile / 2) * tileWords, *rhs = tiles + (6 + tile % 2) * tileWords;
  for (Index row = 0; row < rows; ++row) {
    T *sums = tiles + tile * tileWords + row * lanes;
    for (int k = 0; k < depth; ++k)
      store(sums, wordDot(splat(loadWord(lhs + row * lanes + k)), loadWords(rhs + k * lanes),
                          load(sums)));
  }
}

template <int, typename T>
INGOT_INLINE void tileStore(T *) {}
#else
// The intrinsics do not tell GCC which memory they touch.
INGOT_INLINE void tileSetUp(Index rows, int depth) {
  struct {
    uint8_t palette, reserved[15];
    uint16_t bytes[16];
    uint8_t rows[16];
  } layout = {1, {}, {}, {}};
  for (int tile = 0; tile < 8; ++tile) {
    layout.bytes[tile] = uint16_t(tile / 2 == 2 ? 4 * depth : 4 * lanes);
    layout.rows[tile] = uint8_t(tile < 6 ? maxIndex(rows, 1) : depth);
  }
  __asm__ volatile("ldtilecfg {(%0)|[%0]}" : : "r"(&layout) : "memory");
}

INGOT_INLINE void tileRelease() { __asm__ volatile("tilerelease"); }

template <int tile, typename T>
INGOT_INLINE void tileClear(T *) {
  __asm__ volatile("tilezero {%%|}tmm%c0" : : "i"(tile));
}

template <int tile, typename T>
INGOT_INLINE void tileLoad(T *, const void *from, Index stride, Index, int) {
  __asm__ volatile("tileloadd {(%0,%1,1), %%tmm%c2|tmm%c2, [%0+%1]}"
                   :
                   : "r"(from), "r"(i64(stride)), "i"(tile)
                   : "memory");
}

#define INGOT_TILE_DOT(T, instruction)                                                             \
  template <int tile>                                                                              \
  INGOT_INLINE void tileDot(T tiles[], Index, int) {                                               \
    static_cast<void>(tiles);                                                                      \
    __asm__ volatile(instruction " {%%tmm%c2, %%tmm%c1, %%tmm%c0|tmm%c0, tmm%c1, tmm%c2}"          \
                     :                                                                             \
                     : "i"(tile), "i"(4 + tile / 2), "i"(6 + tile % 2));                           \
  }
INGOT_TILE_DOT(i32, "tdpbusd")
INGOT_TILE_DOT(float, "tdpbf16ps")

template <int tile, typename T>
INGOT_INLINE void tileStore(T *tiles) {
  __asm__ volatile("tilestored {%%tmm%c2, (%0,%1,1)|[%0+%1], tmm%c2}"
                   :
                   : "r"(tiles + tile * tileWords), "r"(i64(4 * lanes)), "i"(tile)
                   : "memory");
}
#endif

} // namespace
} // namespace ingot
