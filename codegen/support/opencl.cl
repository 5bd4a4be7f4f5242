// The definitions that Ingot's OpenCL C needs beyond the built-in functions of OpenCL 1.2. They are
// right on any device. The runtime defines INGOT_ macros to say what is faster on the one at hand.

// A fused multiply-add rounds differently, and some floats here decide integer results.
#pragma OPENCL FP_CONTRACT OFF

static int q31_mul(int a, int b, int c) { return (int)(((long)a * b + (1 << 30)) >> 31) + c; }
static int q31_mul_floor(int a, int b, int c) { return (int)(((long)a * b) >> 31) + c; }

#ifdef INGOT_ARM_DOT
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif

// Adds the products of the four bytes of each word: unsigned in a, signed in b. INGOT_NVIDIA is the
// compute capability, times 10.
static int dot4(int a, int b, int c) {
#if defined(INGOT_NVIDIA) && INGOT_NVIDIA >= 61
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
#elif defined(INGOT_KHR_DOT) && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
  return (int)((uint)c + dot_4x8packed_us_int((uint)a, (uint)b));
#elif defined(INGOT_ARM_DOT)
  // Both operands must be signed, and a b = (a - 128) b - (-128) b.
  int sum = arm_dot(as_char4(a ^ 0x80808080), as_char4(b)) - arm_dot((char4)(-128), as_char4(b));
  return (int)((uint)c + sum);
#else
  int4 products = convert_int4(as_uchar4(a)) * convert_int4(as_char4(b));
  return (int)((uint)c + products.s0 + products.s1 + products.s2 + products.s3);
#endif
}

// Runs of halves move as integers, which every driver does in one access.
#ifdef INGOT_NVIDIA
static float widen1(ushort bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
static ushort narrow1(float x) {
  ushort bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#define CONVERSIONS(n, m)                                                                          \
  static float##n widen##n(ushort##n x) { return (float##n)(widen##m(x.lo), widen##m(x.hi)); }     \
  static ushort##n narrow##n(float##n x) { return (ushort##n)(narrow##m(x.lo), narrow##m(x.hi)); }
#else
#define CONVERSIONS(n, m)                                                                          \
  static float##n widen##n(ushort##n x) { return vloada_half##n(0, (half *)&x); }                  \
  static ushort##n narrow##n(float##n x) {                                                         \
    ushort##n bits;                                                                                \
    vstorea_half##n(x, 0, (half *)&bits);                                                          \
    return bits;                                                                                   \
  }
#endif
CONVERSIONS(2, 1)
CONVERSIONS(4, 2)
CONVERSIONS(8, 4)

static float lesser(float a, float b) { return a < b ? a : b; }
static float greater(float a, float b) { return a > b ? a : b; }

// Without the instruction, fma() is a long routine.
#ifdef INGOT_NO_FMA
#define mul_add(a, b, c) ((a) * (b) + (c))
#else
#define mul_add(a, b, c) fma(a, b, c)
#endif

// Correctly rounded, for results that may reach a floor or a comparison.
#ifdef INGOT_EXACT_DIVIDE_SQRT
#define divide(a, b) ((a) / (b))
#define square_root(x) sqrt(x)
#else
// The device's rsqrt is a few ulp off, which serves for an estimate of the significand. The remainder
// is small, and so exact in integers that wrap; it corrects the estimate and decides the rounding.
// Neither FMA nor subnormal arithmetic is needed.

// Splits the bits of a positive float into m 2^(exponent - 150), with m in [2^23, 2^24).
static uint significand(uint bits, int *exponent) {
  int shift = max((int)clz(bits) - 8, 0);
  *exponent = max((int)(bits >> 23), 1) - shift;
  return ((bits << shift) & 0x7fffff) | 0x800000;
}

static float divide(float a, float b) {
  const uint infinity = 0x7f800000;
  uint x = as_uint(a) & 0x7fffffff, y = as_uint(b) & 0x7fffffff;
  int exponent_x, exponent_y;
  uint m = significand(x, &exponent_x), n = significand(y, &exponent_y);
  int exponent = exponent_x - exponent_y + (m < n ? 126 : 127);
  m = m < n ? 2 * m : m;

  // q is m 2^24 / n: first nearly, then to the nearest.
  float inverse = rsqrt((float)n * (float)n);
  uint q = (uint)((float)m * inverse * 0x1p24f);
  q += (int)rint((float)(int)((m << 24) - q * n) * inverse);
  int residue = (int)((m << 24) - q * n);

  // A sticky bit joins those 25. Then all but 24, or fewer for a subnormal, are rounded off.
  q = 2 * q + (residue > 0) - (residue < 0);
  int dropped = clamp(3 - exponent, 2, 27);
  q = (q + (1u << (dropped - 1)) - 1 + ((q >> dropped) & 1)) >> dropped;
  uint bits = min(((uint)clamp(exponent - 1, 0, 254) << 23) + q, infinity);

  bits = x == 0 || y == infinity ? 0 : bits;
  bits = y == 0 || x == infinity ? infinity : bits;
  bits = max(x, y) > infinity || max(x, y) == 0 || min(x, y) == infinity ? 0x7fc00000 : bits;
  return as_float(bits | ((as_uint(a) ^ as_uint(b)) & 0x80000000));
}

static float square_root(float a) {
  uint x = as_uint(a);
  int exponent;
  uint m = significand(x & 0x7fffffff, &exponent);

  // q is the root of m 2^shift, where the shift leaves an even exponent.
  int shift = 24 - (exponent & 1);
  float square = (float)m * (float)(1 << shift), inverse = rsqrt(square);
  uint q = (uint)(square * inverse);
  q += (int)floor((float)(int)((m << shift) - q * q) * 0.5f * inverse);
  // That is the root rounded down, or next to an integer one off. (q + 1/2)^2 = q^2 + q + 1/4.
  q += (int)((m << shift) - q * q) > (int)q;
  uint bits = ((uint)((exponent - shift + 148) / 2) << 23) + q;

  bits = x > 0x7f800000 ? 0x7fc00000 : bits;
  return as_float(x << 1 == 0 || x == 0x7f800000 ? x : bits);
}
#endif
