// The ops of dialect/kernel/GpuOps.td: NVIDIA's instructions from Ampere on, or portable definitions.

#define INLINE __attribute__((always_inline)) static

INLINE int swizzle(int row, int column, int pitch) {
  return row * pitch + (column ^ (((row / max(128 / pitch, 1)) & (min(pitch / 16, 8) - 1)) * 16));
}

#if defined(INGOT_NVIDIA) && INGOT_NVIDIA >= 80
// A source of 0 bytes is not read, and gives zeros.
INLINE void copy_async(local char *to, global const void *from, bool is_read, int fill) {
  if (fill == 0 || is_read)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"((uint)(ulong)to), "l"(from),
                 "r"(is_read ? 16 : 0) : "memory");
  else
    *(local int4 *)to = (int4)(fill);
}

#define commit_copies() asm volatile("cp.async.commit_group;" ::: "memory")
#define await_copies(pending) asm volatile("cp.async.wait_group " #pending ";" ::: "memory")

// Each item names a row of one of four 8 by 8 matrices.
INLINE int4 load_fragment(local char *scratch, int first, int column, int pitch, int form) {
  int lane = get_local_id(0) & 31, a, b, c, d;
  uint address = (uint)(ulong)scratch + first +
                 (form == 1 ? swizzle((lane & 7) + (lane >> 4) * 8, column + (lane & 8) * 2, pitch)
                            : swizzle(lane & 15, column + (lane & 16), pitch));
  if (form == 2)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(address) : "memory");
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(address) : "memory");
  return (int4)(a, b, c, d);
}

#define fill_fragment(word) ((int4)(word))

#define DEFINE_MMA(name, Sum, held, instruction)                                                   \
  INLINE Sum##4 name##_half(int4 a, int2 b, Sum##4 sums) {                                         \
    Sum s0 = sums.s0, s1 = sums.s1, s2 = sums.s2, s3 = sums.s3;                                    \
    asm volatile("mma.sync.aligned." instruction                                                   \
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                \
                 : held(s0), held(s1), held(s2), held(s3)                                          \
                 : "r"(a.s0), "r"(a.s1), "r"(a.s2), "r"(a.s3), "r"(b.s0), "r"(b.s1));              \
    return (Sum##4)(s0, s1, s2, s3);                                                               \
  }                                                                                                \
  INLINE Sum##8 name(local char *scratch, int4 a, int4 b, Sum##8 sums) {                           \
    return (Sum##8)(name##_half(a, b.lo, sums.lo), name##_half(a, b.hi, sums.hi));                 \
  }
#define DEFINE_BYTE_MMA(a, b)                                                                      \
  DEFINE_MMA(mma_##a##_##b, int, "+r", "m16n8k32.row.col.s32." #a "." #b ".s32")

DEFINE_MMA(mma_f16, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
#else
INLINE void copy_async(local char *to, global const void *from, bool is_read, int fill) {
  *(local int4 *)to = is_read ? *(global const int4 *)from : (int4)(fill);
}

#define commit_copies()
#define await_copies(pending)

// A fragment only says where its elements are. A pitch of 0 stands for one word throughout.
#define load_fragment(scratch, first, column, pitch, form) ((int4)(first, column, pitch, form))
#define fill_fragment(word) ((int4)(word, 0, 0, 0))

INLINE float f16_at(local char *scratch, int4 f, int side, int k) {
  int place = f.s3 == 2 ? swizzle(k, f.s1 + 2 * side, f.s2) : swizzle(side, f.s1 + 2 * k, f.s2);
  return vload_half(0, (local half *)(scratch + f.s0 + place));
}

INLINE uint s8_at(local char *scratch, int4 f, int side, int k) {
  return f.s2 ? scratch[f.s0 + swizzle(side, f.s1 + k, f.s2)] : (char)f.s0;
}

INLINE uint u8_at(local char *scratch, int4 f, int side, int k) {
  return s8_at(scratch, f, side, k) & 255;
}

#define DEFINE_MMA(name, Sum, Term, depth, lhs_at, rhs_at)                                         \
  INLINE Sum##8 name(local char *scratch, int4 a, int4 b, Sum##8 addend) {                         \
    int row = get_local_id(0) % 32 / 4, column = get_local_id(0) % 4 * 2;                          \
    Term##8 sums = as_##Term##8(addend);                                                           \
    _Pragma("nounroll") for (int k = 0; k < depth; ++k) {                                          \
      Term##2 x = (Term##2)(lhs_at(scratch, a, row, k), lhs_at(scratch, a, row + 8, k));           \
      Term##4 w = (Term##4)(rhs_at(scratch, b, column, k), rhs_at(scratch, b, column + 1, k),      \
                            rhs_at(scratch, b, column + 8, k), rhs_at(scratch, b, column + 9, k)); \
      sums += x.s00110011 * w.s01012323;                                                           \
    }                                                                                              \
    return as_##Sum##8(sums);                                                                      \
  }
#define DEFINE_BYTE_MMA(a, b) DEFINE_MMA(mma_##a##_##b, int, uint, 32, a##_at, b##_at)

DEFINE_MMA(mma_f16, float, float, 16, f16_at, f16_at)
#endif

DEFINE_BYTE_MMA(u8, u8)
DEFINE_BYTE_MMA(u8, s8)
DEFINE_BYTE_MMA(s8, u8)
DEFINE_BYTE_MMA(s8, s8)
