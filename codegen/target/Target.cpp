#include "codegen/target/Target.h"

#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

namespace ingot {

static StringRef nativeLevel() {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  return llvm::find_if(
             llvm::reverse(cpuProfiles()),
             [&](const CpuProfile &level) {
               return llvm::is_contained({StringRef(), hostArchitecture()}, level.architecture) &&
                      llvm::all_of(level.features,
                                   [&](StringRef feature) { return host.lookup(feature); });
             })
      ->cpu;
}

/// The name of an Arm core, such as cortex-a76, stands for its level.
static StringRef levelName(StringRef cpu) {
  if (cpu.empty() || cpu == "native")
    return nativeLevel();
  if (llvm::ARM::ArchKind arch = llvm::ARM::parseCPUArch(cpu);
      arch != llvm::ARM::ArchKind::INVALID && !llvm::AArch64::parseCpu(cpu)) {
    if (llvm::ARM::parseArchProfile(llvm::ARM::getArchName(arch)) == llvm::ARM::ProfileKind::A)
      return "armv7-a+neon";
    if (arch == llvm::ARM::ArchKind::ARMV8_1MMainline)
      return "armv8.1-m+mve";
    return llvm::ARM::getDefaultExtensions(cpu, arch) & llvm::ARM::AEK_DSP ? "armv7e-m" : "scalar";
  }
  if (cpu == "aarch64")
    return "armv8-a";
  std::optional<llvm::AArch64::CpuInfo> core = llvm::AArch64::parseCpu(cpu);
  if (!core || cpu == "generic")
    return cpu;
  llvm::AArch64::ExtensionBitset has = core->getImpliedExtensions();
  if (!has.test(llvm::AArch64::AEK_DOTPROD))
    return "armv8-a";
  if (!has.test(llvm::AArch64::AEK_FP16))
    return "armv8.2-a+dotprod";
  return has.test(llvm::AArch64::AEK_I8MM) ? "armv8.2-a+dotprod+fp16+i8mm"
                                           : "armv8.2-a+dotprod+fp16";
}

StringRef hostArchitecture() {
  return llvm::Triple::getArchTypeName(llvm::Triple(llvm::sys::getProcessTriple()).getArch());
}

StringRef Target::name() const {
  if (kind == Kind::Cpu)
    return "cpu";
  return kind == Kind::Reference ? "reference" : "opencl";
}

template <typename Profile>
static llvm::Expected<const Profile *> findProfile(ArrayRef<Profile> all, StringRef Profile::*key,
                                                   StringRef name, StringRef kind,
                                                   StringRef others) {
  auto names = llvm::map_range(all, std::mem_fn(key));
  if (auto found = llvm::find(names, name); found != names.end())
    return found.getCurrent();
  return llvm::createStringError("unknown " + kind + " '" + name + "'; choose from " +
                                 llvm::join(names, ", ") + others);
}

llvm::Expected<Target> Target::parse(StringRef name, StringRef processor) {
  Target target;
  if (name == "cpu") {
    auto level = findProfile(cpuProfiles(), &CpuProfile::cpu, levelName(processor), "CPU",
                             ", native, or an Arm core such as cortex-m4 or cortex-a76");
    return level ? llvm::Expected<Target>(Target{**level}) : level.takeError();
  }
  if (name != "reference" && name != "opencl")
    return llvm::createStringError("unknown target '" + name +
                                   "'; choose from cpu, opencl, reference");
  target.kind = name == "opencl" ? Kind::OpenCl : Kind::Reference;
  StringRef gpu = processor.empty() ? gpuProfiles().front().name : processor;
  if (name == "opencl")
    if (auto error =
            findProfile(gpuProfiles(), &GpuProfile::name, gpu, "GPU", "").moveInto(target.gpu))
      return error;
  return target;
}

llvm::Expected<SmallVector<Target, 0>> Target::parseLists(ArrayRef<std::string> names,
                                                          ArrayRef<std::string> cpus, StringRef gpu,
                                                          Precision precision) {
  ArrayRef<CpuProfile> levels = cpuProfiles();
  auto rank = [&](const Target &target) {
    return llvm::find_if(levels, [&](const CpuProfile &level) { return level.cpu == target.cpu; });
  };
  SmallVector<Target, 0> targets;
  auto add = [&](Target target) {
    target.precision = precision;
    if (llvm::none_of(targets, [&](const Target &known) {
          return known.kind == target.kind && known.processor() == target.processor();
        }))
      targets.push_back(target);
  };
  for (StringRef name : names) {
    size_t first = targets.size();
    for (StringRef cpu : cpus) {
      llvm::Expected<Target> target = parse(name, name == "opencl" ? gpu : cpu);
      if (!target)
        return target.takeError();
      // Fewer CPUs have bfloat16, so it is not asked for without need.
      if (target->cpu != cpu && !target->hasTiles && !target->baseLevel.empty() &&
          precision != Precision::Bf16)
        *target = cantFail(parse(name, target->baseLevel));
      add(*target);
    }
    if (const auto *tiled = llvm::find_if(targets, std::mem_fn(&Target::hasTiles));
        tiled != targets.end()) {
      Target plain = cantFail(
          parse("cpu", precision == Precision::Bf16 ? rank(*tiled)[-1].cpu : tiled->baseLevel));
      plain.packsForTiles = true;
      add(plain);
    }
    // Nothing tells these apart at run time, and each runs anywhere.
    auto anywhere =
        llvm::filter_to_vector<0>(llvm::drop_begin(targets, first), [](const Target &target) {
          return !target.gpu && target.architecture.empty();
        });
    if (anywhere.size() > 1)
      return llvm::createStringError("no run-time check can choose between the CPUs " +
                                     anywhere[0].cpu + " and " + anywhere[1].cpu +
                                     "; compile for one at a time");
    if (name == "cpu")
      std::sort(targets.begin() + first, targets.end(),
                [&](const Target &a, const Target &b) { return rank(a) > rank(b); });
  }
  return targets;
}

} // namespace ingot
