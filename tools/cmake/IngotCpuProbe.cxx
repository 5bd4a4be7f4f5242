// Compiled by ingot_add_model, which reads CPU levels back from the object file: the one that the
// toolchain's flags promise, then the better ones that a library can choose at run time.
extern const char ingotCpu[];
const char ingotCpu[] = "INGOT_CPU<"
#if defined(__wasm32__)
                        "wasm32"
#elif (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC)
#if !defined(__AVX2__) || !defined(__FMA__) || !defined(__F16C__)
                        "x86-64,x86-64-v3,"
#elif !defined(__AVX512BW__) || !defined(__AVX512DQ__) || !defined(__AVX512VL__)
                        "x86-64-v3,"
#elif !defined(__AVX512VNNI__)
                        "x86-64-v4,"
#endif
                        "x86-64-v4+vnni"
#elif defined(__aarch64__) && defined(__ARM_NEON)
#if !defined(__ARM_FEATURE_DOTPROD)
                        "armv8-a"
#elif !defined(__ARM_FEATURE_FP16_VECTOR_ARITHMETIC)
                        "armv8.2-a+dotprod"
#elif !defined(__ARM_FEATURE_MATMUL_INT8)
                        "armv8.2-a+dotprod+fp16"
#else
                        "armv8.2-a+dotprod+fp16+i8mm"
#endif
// Only these are asked for the extensions, and an older Clang declares them only under a flag.
#if (defined(__linux__) || defined(__APPLE__)) && (defined(__clang__) ? __clang_major__ >= 16 : __GNUC__ >= 10)
#if !defined(__ARM_FEATURE_DOTPROD)
                        ",armv8.2-a+dotprod+fp16"
#endif
                        ",armv8.2-a+dotprod+fp16+i8mm"
#endif
#elif defined(__ARM_NEON)
                        "armv7-a+neon"
#elif defined(__ARM_FEATURE_MVE)
                        "armv8.1-m+mve"
#elif defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && defined(__ARM_FEATURE_SIMD32)
                        "armv7e-m"
#elif defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
                        "scalar"
#else
                        "generic"
#endif
                        ">";
