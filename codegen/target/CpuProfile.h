// What the CPU's packing, schedules and printer know of each level of instruction set.
#pragma once

#include "dialect/support/Support.h"

namespace ingot {

/// Multiplies the elements that are packed in each 32-bit lane of two vectors, and adds the
/// products to that lane's sum. It may be a short sequence of instructions.
struct DotInstruction {
  enum class Operands : uint8_t { F32, F16, BF16, I16, U8ByI8, I8 };
  enum class Sum : uint8_t {
    /// The instruction adds to the accumulator itself.
    Fused,
    /// The products wait in a register of their own for an addition.
    Separate,
    /// As `Separate`, and neighbouring products are first added in 16 bits, with saturation.
    Narrow
  };

  /// How the operands reach it, which decides the micro-tile.
  enum class Form : uint8_t {
    /// Each lane is a column, and one group of the left operand is broadcast to all.
    Broadcast,
    /// Likewise, but it picks that group from a lane of a vector, so one load serves four groups.
    /// The weights of a vector of pairs lie in two planes: all first members, then all second ones.
    ByLane,
    /// The lanes lie along the depth, and all their products are added to one scalar.
    AlongDepth,
    /// Two rows by two columns, over two groups. A column's weights for those lie together.
    Matrix
  };

  /// As `prim.packed_contract` names it.
  StringRef name;
  Operands operands;
  Sum sum;
  Form form = Form::Broadcast;

  /// How many elements along the depth a lane holds: KR, in XNNPACK's terms.
  int64_t group() const {
    return operands <= Operands::F16 ? 1 : operands <= Operands::I16 ? 2 : 4;
  }
};

struct CpuProfile {
  /// The value of --cpu. Never "native".
  StringRef cpu;
  /// "x86_64" or "aarch64"; empty if it is for any.
  StringRef architecture;
  /// Instruction-set extensions, as C++ compilers spell them after -m.
  SmallVector<StringRef, 0> features;
  /// The support header that defines its vectors, and the macros that select parts of it.
  StringRef header = "vector.h", macros;

  /// 32-bit lanes in a vector, and vector registers.
  int64_t lanes = 1, registers = 16;
  /// The first for each size of group takes any product, and those after it only some.
  SmallVector<DotInstruction, 0> dots;
  /// Whether requantisation is faster in floats, which needs `math.fma` to be one instruction.
  bool rescalesInFloats = false;
  /// A microcontroller's flash and RAM count for more than speed, and it has no cache to plan for.
  bool favorsSize = false;
  /// If its vectors take subnormal floats for zero, the level to use where those must count.
  StringRef exactLevel = {};
  /// If it adds only bfloat16 or tiles to another level: that one, whose tuning it shares.
  StringRef baseLevel = {};
  /// Whether it has AMX, which the operating system may refuse.
  bool hasTiles = false;
  /// Modest enough for every core of the last ten years.
  int64_t l1Bytes = 32 << 10, l2Bytes = 512 << 10, l3Bytes = 16 << 20;

  /// The instruction for groups of 1, 2 or 4, or null.
  const DotInstruction *dotOf(int64_t group) const;
  /// The first that passes a test, or null.
  const DotInstruction *findDot(function_ref<bool(const DotInstruction &)> test) const;
};

/// From the least capable to the most.
ArrayRef<CpuProfile> cpuProfiles();

} // namespace ingot
