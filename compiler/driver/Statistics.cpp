#include "compiler/driver/Statistics.h"

#include "codegen/generate/Program.h"
#include "codegen/package/Footprint.h"
#include "dialect/prim/PrimOps.h"
#include "dialect/support/Signature.h"

#include "llvm/Support/Format.h"

namespace ingot {

void printMultiplyAdds(ModuleOp model, raw_ostream &out) {
  double floats = 0, integers = 0;
  model.lookupSymbol(signature::entry)->walk([&](prim::ContractOp contract) {
    double count = 1;
    for (int64_t extent : typicalOf(shapeOf(contract.getLhs())))
      count *= static_cast<double>(extent);
    for (auto loop = contract->getParentOfType<prim::ScanOp>(); loop;
         loop = loop->getParentOfType<prim::ScanOp>())
      count *= static_cast<double>(loop.getSteps().value_or(1).typical());
    (contract.getInit().getType().getElementType().isF32() ? floats : integers) += count;
  });
  model.walk([&](prim::BlockContractOp op) {
    floats += static_cast<double>(
        (shapeOf(op.getLhs())[0] * product(shapeOf(op.getWeights()))).typical());
  });
  out << llvm::format("multiply-adds: %.0f float, %.0f integer\n", floats, integers);
}

void printStream(ModuleOp model, raw_ostream &out) {
  auto number = [&](StringRef name) {
    return model.lookupSymbol(signature::entry)->getAttrOfType<IntegerAttr>(name).getInt();
  };
  int64_t field = number(signature::receptiveField);
  out << "ingot-compile: note: in steps, the stream's latency is " << number(signature::latency)
      << " and its receptive field is " << (field < 0 ? "endless" : std::to_string(field)) << "\n";
}

void printStatistics(ModuleOp module, const Target &target, raw_ostream &out) {
  int64_t launches = 0;
  module.walk([&](kernel::LaunchOp op) { launches += op->hasAttr(program::backward) ? 0 : 1; });
  auto bytes = [&](StringRef name) { return module->getAttrOfType<IntegerAttr>(name).getInt(); };
  int64_t weights = module->getAttrOfType<ElementsAttr>(program::weights).getNumElements();
  out << target.name() << (target.cpu.empty() ? "" : " ") << target.cpu;
  if (auto shapes = module->getAttrOfType<StringAttr>(program::shapes))
    out << " " << shapes.getValue();
  out << ": " << launches << " kernel calls, weights " << weights << " bytes, arena "
      << bytes(program::arenaBytes) << " bytes, most alive at once " << bytes(program::peakBytes)
      << " bytes\n";
  if (Footprint footprint(module); target.savesMemory() && !target.gpu)
    out << "  flash about " << footprint.codeBytes + weights << " bytes, RAM "
        << interfaceOf(module).stateBytes + bytes(program::arenaBytes) << " bytes, stack at most "
        << footprint.stackBytes << " bytes\n";
}

} // namespace ingot
