// Which instruction-set extensions the CPU has. Generated model libraries carry a copy of this
// file, so it is C++17 and needs nothing from the C++ library.
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__GNUC__) && defined(__x86_64__)
#include <cpuid.h>
#elif (defined(__aarch64__) || defined(__arm__)) && defined(__linux__)
#include <sys/auxv.h>
#endif

// Unnamed, so that copies from different releases can share a program.
namespace ingot {
namespace {

#if defined(__GNUC__) && defined(__x86_64__)

/// Slow to construct: under a hypervisor each CPUID is a trap.
class HostFeatures {
public:
  HostFeatures() {
    unsigned unused = 0, parts = 0, leaves = __get_cpuid_max(0, nullptr);
    __cpuid(1, unused, unused, words[Leaf1Ecx], unused);
    if (leaves >= 7)
      __cpuid_count(7, 0, parts, words[Leaf7Ebx], words[Leaf7Ecx], words[Leaf7Edx]);
    if (parts >= 1)
      __cpuid_count(7, 1, words[Leaf7Part1Eax], unused, unused, unused);
    if (words[Leaf1Ecx] & bit_OSXSAVE)
      __asm__ volatile("xgetbv" : "=a"(savedState), "=d"(unused) : "c"(0));
  }

  /// Whether both the CPU and the operating system support it. False for an unknown name. For
  /// "amx-tile" it asks for the permission.
  bool has(const char *name) const {
    // The registers that the operating system must save, as bits of XCR0.
    constexpr uint32_t ymmState = 0x06, zmmState = 0xe6, tileState = 0x60000;
    static constexpr struct {
      char name[12];
      Word word;
      uint32_t bit, state;
    } features[] = {{"avx2", Leaf7Ebx, bit_AVX2, ymmState},
                    {"fma", Leaf1Ecx, bit_FMA, ymmState},
                    {"f16c", Leaf1Ecx, bit_F16C, ymmState},
                    {"bmi2", Leaf7Ebx, bit_BMI2, 0},
                    {"avx512f", Leaf7Ebx, bit_AVX512F, zmmState},
                    {"avx512bw", Leaf7Ebx, bit_AVX512BW, zmmState},
                    {"avx512dq", Leaf7Ebx, bit_AVX512DQ, zmmState},
                    {"avx512vl", Leaf7Ebx, uint32_t(bit_AVX512VL), zmmState},
                    {"avx512vnni", Leaf7Ecx, bit_AVX512VNNI, zmmState},
                    // Older compilers lack the names of these bits.
                    {"avxvnni", Leaf7Part1Eax, 1 << 4, ymmState},
                    {"avx512bf16", Leaf7Part1Eax, 1 << 5, zmmState},
                    {"amx-bf16", Leaf7Edx, 1 << 22, tileState},
                    {"amx-tile", Leaf7Edx, 1 << 24, tileState},
                    {"amx-int8", Leaf7Edx, 1 << 25, tileState}};
    for (const auto &feature : features)
      if (strcmp(name, feature.name) == 0)
        return (words[feature.word] & feature.bit) &&
               (savedState & feature.state) == feature.state &&
               (strcmp(name, "amx-tile") != 0 || mayUseTiles());
    return false;
  }

private:
  enum Word : uint8_t { Leaf1Ecx, Leaf7Ebx, Leaf7Ecx, Leaf7Edx, Leaf7Part1Eax, WordCount };

  /// Linux gives the tiles to a whole process, and only if none of its signal stacks is small.
  static bool mayUseTiles() {
#ifdef __linux__
    const long archPrctl = 158, requestState = 0x1023, tileData = 18;
    long result = 0;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "0"(archPrctl), "D"(requestState), "S"(tileData)
                     : "rcx", "r11", "memory");
    return result == 0;
#else
    return true;
#endif
  }

  unsigned words[WordCount] = {};
  unsigned savedState = 0;
};

#else

class HostFeatures {
public:
  bool has([[maybe_unused]] const char *name) const {
    [[maybe_unused]] auto is = [&](const char *known) { return strcmp(name, known) == 0; };
    // Android is Linux too. Older headers lack the names of these bits.
#if defined(__aarch64__) && defined(__linux__)
    return is("i8mm") ? getauxval(AT_HWCAP2) >> 13 & 1
                      : (is("dotprod") || is("fullfp16")) &&
                            getauxval(AT_HWCAP) >> (is("dotprod") ? 20 : 10) & 1;
#elif defined(__arm__) && defined(__linux__)
    return is("neon") && getauxval(AT_HWCAP) >> 12 & 1;
#else
    // With no operating system to ask, the compiler's flags decide.
    bool isPromised = false;
#ifdef __ARM_FEATURE_DOTPROD
    isPromised |= is("dotprod");
#endif
#ifdef __ARM_FEATURE_FP16_VECTOR_ARITHMETIC
    isPromised |= is("fullfp16");
#endif
#ifdef __ARM_FEATURE_MATMUL_INT8
    isPromised |= is("i8mm");
#endif
    return isPromised;
#endif
  }
};

#endif

} // namespace
} // namespace ingot
