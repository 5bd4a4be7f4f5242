#include "codegen/target/CpuProfile.h"

namespace ingot {

ArrayRef<CpuProfile> cpuProfiles() {
  using enum DotInstruction::Operands;
  using enum DotInstruction::Sum;
  using enum DotInstruction::Form;
  // Where there is no FMA, a sum of floats waits as long for its addition.
  constexpr DotInstruction fma{"fma", F32, Fused};
  constexpr DotInstruction pairs{"pairs", I16, Separate}, pmaddubsw{"pmaddubsw", U8ByI8, Narrow};
  constexpr DotInstruction vpdpwssd{"vpdpwssd", I16, Fused}, vpdpbusd{"vpdpbusd", U8ByI8, Fused};
  constexpr DotInstruction vdpbf16ps{"vdpbf16ps", BF16, Fused};
  constexpr DotInstruction fmla{"fmla", F32, Fused, ByLane},
      fmlaHalf{"fmla.8h", F16, Fused, ByLane};
  constexpr DotInstruction smlal{"smlal", I16, Fused, ByLane}, sdot{"sdot", I8, Fused, ByLane};
  constexpr DotInstruction smmla{"smmla", I8, Fused, Matrix};
  constexpr DotInstruction smlad{"smlad", I16, Fused}, bytes{"bytes", I8, Fused};
  constexpr DotInstruction vmladava{"vmladava", I8, Fused, AlongDepth};
  // clang-format off
  static const CpuProfile profiles[] = {
      {"scalar", "", {}, "scalar.h", "", 1, 12, {fma, smlad, bytes}, false, true},
      {"armv7e-m", "", {}, "dsp.h", "", 1, 12, {fma, smlad, bytes}, false, true},
      {"armv8.1-m+mve", "", {}, "helium.h", "", 4, 8, {fma, pairs, vmladava}, false, true, "armv7e-m"},
      {"armv7-a+neon", "", {}, "neon.h", "", 4, 16, {fmla, smlal}, false, false, "generic"},
      {"generic", "", {}, "generic.h", "", 4, 16, {fma, pairs}},
      {"armv8-a", "aarch64", {}, "neon.h", "", 4, 32, {fmla, smlal}},
      {"armv8.2-a+dotprod", "aarch64", {"dotprod"}, "neon.h", "", 4, 32, {fmla, smlal, sdot}},
      {"armv8.2-a+dotprod+fp16", "aarch64", {"dotprod", "fullfp16"},
       "neon.h", "", 4, 32, {fmla, smlal, sdot, fmlaHalf}},
      {"armv8.2-a+dotprod+fp16+i8mm", "aarch64", {"dotprod", "fullfp16", "i8mm"},
       "neon.h", "", 4, 32, {fmla, smlal, sdot, fmlaHalf, smmla}},
      {"wasm32", "wasm32", {"simd128"}, "wasm.h", "", 4, 16, {fma, pairs}},
      {"x86-64", "x86_64", {}, "generic.h", "", 4, 16, {fma, pairs}},
      {"x86-64-v3", "x86_64", {"avx2", "fma", "f16c"},
       "avx2.h", "INGOT_AVX2", 8, 16, {fma, pairs, pmaddubsw}, true},
      {"x86-64-v3+vnni", "x86_64", {"avx2", "fma", "f16c", "avxvnni"},
       "avx2.h", "INGOT_AVX2 INGOT_VNNI", 8, 16, {fma, vpdpwssd, vpdpbusd}, true},
      {"x86-64-v4", "x86_64", {"avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512dq", "avx512vl"},
       "avx512.h", "", 16, 32, {fma, pairs, pmaddubsw}, true},
      {"x86-64-v4+vnni", "x86_64",
       {"avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni"},
       "avx512.h", "INGOT_VNNI", 16, 32, {fma, vpdpwssd, vpdpbusd}, true},
      {"x86-64-v4+bf16", "x86_64",
       {"avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni", "avx512bf16"},
       "avx512.h", "INGOT_VNNI INGOT_BF16", 16, 32, {fma, vpdpwssd, vpdpbusd, vdpbf16ps}, true, false,
       "", "x86-64-v4+vnni"},
      {"x86-64-v4+amx", "x86_64",
       {"avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni", "avx512bf16",
        "amx-int8", "amx-bf16", "amx-tile"},
       "amx.h", "INGOT_VNNI INGOT_BF16", 16, 32, {fma, vpdpwssd, vpdpbusd, vdpbf16ps}, true, false,
       "", "x86-64-v4+vnni", true}};
  // clang-format on
  return profiles;
}

const DotInstruction *CpuProfile::dotOf(int64_t group) const {
  return findDot([&](const DotInstruction &dot) { return dot.group() == group; });
}

const DotInstruction *CpuProfile::findDot(function_ref<bool(const DotInstruction &)> test) const {
  const auto *dot = llvm::find_if(dots, test);
  return dot == dots.end() ? nullptr : dot;
}

} // namespace ingot
