// The pass that prepares products for a CPU's kernels.
#include "codegen/cpu/Weights.h"
#include "codegen/cpu/microtiles/MicroTile.h"
#include "codegen/cpu/pack/Blocks.h"
#include "codegen/cpu/pack/Operands.h"
#include "codegen/cpu/pack/Winograd.h"
#include "codegen/generate/Passes.h"
#include "codegen/generate/Program.h"
#include "dialect/prim/Fusion.h"
#include "dialect/prim/Rewrite.h"

namespace ingot::cpu {
namespace {

int64_t footprint(prim::Computation op) {
  DenseSet<Value> tensors(op->result_begin(), op->result_end());
  for (Value operand : op->getOperands())
    if (!prim::isWeights(operand))
      tensors.insert(prim::underlying(operand));
  return llvm::sum_of(llvm::map_range(tensors, byteSize), Extent(0)).typical();
}

/// Lets the producer write the converted tensor, unless that makes it the hungriest kernel.
void fuseConversion(prim::MapOp conversion, int64_t mostBytes) {
  Value source = prim::underlying(conversion.getOperand(0));
  auto producer = source.getDefiningOp<prim::Computation>();
  if (!producer || !prim::canFuse(producer, conversion))
    return;
  int64_t saved = prim::readersOf(source).size() == 1 ? byteSize(source).typical() : 0;
  if (footprint(producer) + byteSize(conversion.getResult(0)).typical() - saved <= mostBytes)
    prim::fuse(producer, conversion, producer);
}

void transformConvolutions(func::FuncOp model, const Target &target, Tuning &tuning) {
  int64_t modelBytes = prim::weightBytes(model);
  // Transformed weights are up to four times as many, which must not multiply a large model's size.
  int64_t weightsLeft = 20 << 20;
  for (Operation *op : prim::tensorOps(model)) {
    auto contract = dyn_cast<prim::ContractOp>(op);
    int64_t weights =
        contract ? product(shapeOf(prim::underlying(contract.getRhs()))).typical() : 0;
    // Tiles gain more than Winograd's form does, and could not take its factors.
    bool mayUseTiles = contract && target.packsForTiles &&
                       (op->hasAttr(program::rounded) || elementOf(contract.getLhs()).isInteger(8));
    if (contract && !mayUseTiles && weights <= weightsLeft && !multipliesHalves(contract, target) &&
        useWinograd(contract, target, tuning, modelBytes))
      weightsLeft -= weights;
  }
}

} // namespace
} // namespace ingot::cpu

void ingot::packForCpu(func::FuncOp model, const Target &target, Tuning &tuning) {
  using namespace cpu;
  if (target.precision == Precision::Bf16 && target.findDot(takesBf16))
    model.walk([](prim::ContractOp op) {
      if (elementOf(op.getInit()).isF32() && prim::isWeights(op.getRhs()))
        op->setAttr(program::rounded, UnitAttr::get(op.getContext()));
    });
  // Winograd's tiles would make a stream's rounding depend on where its blocks start.
  if (!target.savesMemory() && !Interface(model).isStream())
    transformConvolutions(model, target, tuning);
  // Below this, memory is not worth an extra pass over a tensor.
  int64_t mostBytes = target.savesMemory() ? 0 : 256 << 10;
  model.walk([&](prim::Computation op) { mostBytes = std::max(mostBytes, footprint(op)); });
  SmallVector<prim::MapOp> conversions;
  for (Operation *op : prim::tensorOps(model))
    if (auto contract = dyn_cast<prim::ContractOp>(op))
      if (prim::MapOp conversion = packOperands(contract, target, tuning))
        conversions.push_back(conversion);
  for (prim::MapOp conversion : conversions)
    fuseConversion(conversion, mostBytes);
  packBlocks(model, target);
  prim::placeViews(model);
}
