// Which instruction-set extensions the CPU has. Generated model libraries carry a copy of this
// file, so it is C++17 and needs nothing from the C++ library.
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(_M_X64)
#include <intrin.h>
#elif (defined(__aarch64__) || defined(__arm__)) && defined(__linux__)
#include <sys/auxv.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#endif

// Unnamed, so that copies from different releases can share a program.
namespace ingot {
namespace {

#if defined(__x86_64__) || defined(_M_X64)

/// Slow to construct: under a hypervisor each CPUID is a trap.
class HostFeatures {
public:
  HostFeatures() {
    const Registers basic = ask(1, 0), extended = ask(0, 0).eax >= 7 ? ask(7, 0) : Registers();
    words[Leaf1Ecx] = basic.ecx;
    words[Leaf7Ebx] = extended.ebx;
    words[Leaf7Ecx] = extended.ecx;
    words[Leaf7Edx] = extended.edx;
    words[Leaf7Part1Eax] = extended.eax >= 1 ? ask(7, 1).eax : 0;
    constexpr int osxsave = 27;
    savedState = basic.ecx >> osxsave & 1 ? readXcr0() : 0;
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
    } features[] = {{"avx2", Leaf7Ebx, 5, ymmState},
                    {"fma", Leaf1Ecx, 12, ymmState},
                    {"f16c", Leaf1Ecx, 29, ymmState},
                    {"bmi2", Leaf7Ebx, 8, 0},
                    {"avx512f", Leaf7Ebx, 16, zmmState},
                    {"avx512bw", Leaf7Ebx, 30, zmmState},
                    {"avx512dq", Leaf7Ebx, 17, zmmState},
                    {"avx512vl", Leaf7Ebx, 31, zmmState},
                    {"avx512vnni", Leaf7Ecx, 11, zmmState},
                    {"avxvnni", Leaf7Part1Eax, 4, ymmState},
                    {"avx512bf16", Leaf7Part1Eax, 5, zmmState},
                    {"amx-bf16", Leaf7Edx, 22, tileState},
                    {"amx-tile", Leaf7Edx, 24, tileState},
                    {"amx-int8", Leaf7Edx, 25, tileState}};
    for (const auto &feature : features)
      if (strcmp(name, feature.name) == 0)
        return (words[feature.word] >> feature.bit & 1) &&
               (savedState & feature.state) == feature.state &&
               (strcmp(name, "amx-tile") != 0 || mayUseTiles());
    return false;
  }

private:
  enum Word : uint8_t { Leaf1Ecx, Leaf7Ebx, Leaf7Ecx, Leaf7Edx, Leaf7Part1Eax, WordCount };
  struct Registers {
    unsigned eax, ebx, ecx, edx;
  };

  static Registers ask(unsigned leaf, unsigned part) {
    Registers result{};
#ifdef __x86_64__
    __cpuid_count(leaf, part, result.eax, result.ebx, result.ecx, result.edx);
#else
    int values[4];
    __cpuidex(values, int(leaf), int(part));
    memcpy(&result, values, sizeof result);
#endif
    return result;
  }

  static unsigned readXcr0() {
#ifdef __x86_64__
    unsigned low = 0, high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
#else
    return unsigned(_xgetbv(0));
#endif
  }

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
#elif defined(__APPLE__)
    const char *key = is("dotprod")    ? "hw.optional.arm.FEAT_DotProd"
                      : is("fullfp16") ? "hw.optional.arm.FEAT_FP16"
                      : is("i8mm")     ? "hw.optional.arm.FEAT_I8MM"
                                       : nullptr;
    int isThere = 0;
    size_t size = sizeof isThere;
    return key && sysctlbyname(key, &isThere, &size, nullptr, 0) == 0 && isThere;
#elif defined(__wasm__)
    // An engine without it would not have loaded the module.
    return is("simd128");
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
