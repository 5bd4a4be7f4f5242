// The definitions that Ingot's OpenCL C needs beyond the built-in functions of OpenCL 1.2.

// A fused multiply-add rounds differently, and some floats here decide integer results.
#pragma OPENCL FP_CONTRACT OFF

static int q31_mul(int a, int b, int c) { return (int)(((long)a * b + (1 << 30)) >> 31) + c; }
static int q31_mul_floor(int a, int b, int c) { return (int)(((long)a * b) >> 31) + c; }

// Adds the products of the four bytes of each word: unsigned in a, signed in b. On NVIDIA's GPUs the
// runtime defines INGOT_NVIDIA as the compute capability, times 10.
static int dot4(int a, int b, int c) {
#if defined(INGOT_NVIDIA) && INGOT_NVIDIA >= 61
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
#else
  int4 products = convert_int4(as_uchar4(a)) * convert_int4(as_char4(b));
  return (int)((uint)c + products.s0 + products.s1 + products.s2 + products.s3);
#endif
}

static float lesser(float a, float b) { return a < b ? a : b; }
static float greater(float a, float b) { return a > b ? a : b; }

// OpenCL divides to 2.5 ulp. One correction brings the quotient within 1, and fma then gives exact
// remainders, which show whether it or its neighbour is nearer.
static float divide_exactly(float a, float b) {
  float q = a / b;
  if (!isnormal(q))
    return q;
  q += fma(-q, b, a) / b;
  float rest = fma(-q, b, a);
  float next = as_float(as_int(q) + ((rest > 0) == (a > 0) ? 1 : -1));
  return fabs(fma(-next, b, a)) < fabs(rest) ? next : q;
}
