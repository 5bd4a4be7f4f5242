// What a back end needs to know of the machine that it generates for.
#pragma once

#include "codegen/target/CpuProfile.h"
#include "codegen/target/GpuProfile.h"

#include "llvm/Support/Error.h"

namespace ingot {

enum class Precision : uint8_t { Fp32, Fp16, Bf16 };

/// The profile is that of scalar code unless the kind is `Cpu`.
struct Target : CpuProfile {
  enum class Kind { Cpu, Reference, OpenCl };

  Kind kind = Kind::Cpu;
  /// Null unless the kind is `OpenCl`.
  const GpuProfile *gpu = nullptr;
  Precision precision = Precision::Fp32;
  /// Whether state that is shifted stays in place, which takes about twice its memory.
  bool keepsHistories = false;
  /// It has tiles, or stands in for a level that has, whose weights it then shares.
  bool packsForTiles = hasTiles;
  /// The most that the state and the arena may take together.
  std::optional<int64_t> ramBytes = {};

  /// Whether a smaller arena is worth a little time.
  bool savesMemory() const { return favorsSize || ramBytes; }

  /// The value of --target.
  StringRef name() const;
  /// The value of --cpu if there is one, and otherwise that of --target.
  StringRef label() const { return cpu.empty() ? name() : cpu; }
  /// The value of --cpu or --gpu.
  StringRef processor() const { return gpu ? gpu->name : cpu; }

  /// An empty `processor` is the default one.
  static llvm::Expected<Target> parse(StringRef name, StringRef processor);
  /// From the flags' lists, without repeats. "cpu" gives all the levels, the most capable first,
  /// and after one with tiles the same without.
  static llvm::Expected<SmallVector<Target, 0>> parseLists(ArrayRef<std::string> names,
                                                           ArrayRef<std::string> cpus,
                                                           StringRef gpu, Precision precision);
};

/// Of the machine that runs the compiler, as Target spells it.
StringRef hostArchitecture();

} // namespace ingot
