// The innermost block of a GEMM for one dot instruction: its micro-kernel, and the packing that it
// wants. The generator in kernels/Gemm.cpp drives them all.
#pragma once

#include "codegen/generate/KernelBuilder.h"
#include "codegen/target/CpuProfile.h"

namespace ingot::cpu {

/// The element types of `prim.packed_contract`'s operands.
struct Packing {
  Type lhs, rhs;
};

/// `weights` is the type that they have. With `savesBytes`, they fit in 8 bits, and reading them
/// takes longer than multiplying by them.
Packing packingFor(DotInstruction dot, Type weights, bool savesBytes);

/// Whether a panel of bf16 holds two vectors of columns in the halves of each vector of words,
/// which takes one operation for each to widen.
inline bool pairsColumns(Type weights, int64_t width, int64_t lanes) {
  return weights.isBF16() && width % (2 * lanes) == 0;
}

/// How many groups the micro-tile takes at once from runs of `runGroups`.
int64_t groupsAtOnce(DotInstruction dot, int64_t narrowGroups, int64_t runGroups);

/// The MR rows of a tile's sums as the micro-kernel holds them while it adds, and back again. If it
/// `startsFromZero`, the first ignores `sums`, and the second adds to them.
Exprs enterTile(KernelBuilder &builder, DotInstruction dot, ArrayRef<Expr> sums, int64_t rows);
Exprs leaveTile(KernelBuilder &builder, DotInstruction dot, ArrayRef<Expr> held, Exprs sums,
                int64_t rows);
inline bool startsFromZero(DotInstruction dot) {
  return dot.operands == DotInstruction::Operands::F16;
}

inline bool takesBf16(DotInstruction dot) { return dot.operands == DotInstruction::Operands::BF16; }

/// A few neighbouring groups along the depth, for all of a tile.
struct DepthSlice {
  const Tensor &lhs, &rhs;
  /// Where the first group of each of the MR rows is in `lhs`.
  SmallVector<Point> rows;
  /// Where it is in a panel of `rhs`, whose last two axes are the groups and the NR columns.
  Point panel;
  int64_t groups;
  /// If set, gives the vector of weights at a group and a column of vectors, in place of `rhs`.
  /// Their bytes are then the unsigned operand of an instruction that has one.
  function_ref<Expr(int64_t group, int64_t column)> unpack = {};
};

/// Adds a slice's products to the accumulators that `enterTile` gave. For a narrow
/// instruction, ByteWeights has proved that the slice's sums fit 16 bits.
void addProducts(KernelBuilder &builder, DotInstruction dot, const DepthSlice &slice,
                 MutableArrayRef<Expr> sums);

} // namespace ingot::cpu
