#include "compiler/driver/Parameters.h"

#include "codegen/generate/Program.h"
#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/primitives/Passes.h"
#include "dialect/ingot/IngotOps.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Blobs.h"
#include "dialect/support/Signature.h"

#include "llvm/Support/EndianStream.h"

#include <map>

namespace ingot {
namespace {

/// In the order of their names, which no pass and no release changes.
std::map<StringRef, ParameterOp> parametersOf(ModuleOp module) {
  std::map<StringRef, ParameterOp> all;
  module.walk([&](ParameterOp op) { all.try_emplace(op.getName(), op); });
  return all;
}

InFlightDiagnostic errorIn(ModuleOp module) {
  return emitError(UnknownLoc::get(module.getContext()));
}

FailureOr<std::vector<char>> defaultBlock(func::FuncOp prepare, ArrayRef<int64_t> offsets,
                                          int64_t bytes) {
  OwningOpRef<func::FuncOp> copy = prepare.clone();
  prim::PrimBuilder builder(&copy->front().front());
  for (BlockArgument parameter : copy->getArguments())
    parameter.replaceAllUsesWith(builder.constant(
        copy->getArgAttrOfType<ElementsAttr>(parameter.getArgNumber(), signature::initial)));
  foldConstants(*copy);
  std::vector<char> block(bytes);
  for (auto [slot, offset] : llvm::zip_equal(copy->front().back().getOperands(), offsets)) {
    if (!isConstant(slot))
      return emitError(slot.getLoc(),
                       "has too much work on parameters alone to do at compile time");
    llvm::copy(ElementBytes(evaluateConstant(slot)).bytes(), block.begin() + offset);
  }
  return block;
}

bool haveOneValue(ElementsAttr a, ElementsAttr b) {
  return a.getType() == b.getType() && ElementBytes(a).bytes() == ElementBytes(b).bytes();
}

/// Where the first op that reads a constant came from.
Location placeOf(Operation *op) {
  while (isa<ConstantOp, ParameterOp>(op) && !op->use_empty())
    op = *op->user_begin();
  return op->getLoc();
}

LogicalResult verifySameGraph(ModuleOp model, ModuleOp other) {
  SmallVector<Operation *> ours, theirs;
  model.walk([&](Operation *op) { ours.push_back(op); });
  other.walk([&](Operation *op) { theirs.push_back(op); });
  DenseMap<Value, Value> twins;
  auto isTwin = [&](Value a, Value b) {
    auto argument = dyn_cast<BlockArgument>(a), twin = dyn_cast<BlockArgument>(b);
    return argument ? twin && argument.getArgNumber() == twin.getArgNumber() : twins.lookup(a) == b;
  };
  // Both end with a module, so neither list can be the start of the other.
  for (auto [a, b] : llvm::zip(ours, theirs)) {
    auto refusal = [&, op = b] {
      return emitError(placeOf(op), "differs from the compiled model in ");
    };
    if (a->getName() != b->getName() || !llvm::equal(a->getOperands(), b->getOperands(), isTwin) ||
        !llvm::equal(a->getResultTypes(), b->getResultTypes()))
      return refusal() << "its kind, its operands or its shape";
    if (auto constant = dyn_cast<ConstantOp>(a)) {
      if (!haveOneValue(constant.getValue(), cast<ConstantOp>(b).getValue()))
        return refusal() << "a constant that is no parameter";
    } else if (auto parameter = dyn_cast<ParameterOp>(a)) {
      if (parameter.getName() != cast<ParameterOp>(b).getName())
        return refusal() << "which parameter it takes";
    } else if (!isa<func::FuncOp>(a) && a->getAttrDictionary() != b->getAttrDictionary()) {
      return refusal() << "its attributes";
    }
    for (auto [result, twin] : llvm::zip_equal(a->getResults(), b->getResults()))
      twins[result] = twin;
  }
  return success();
}

} // namespace

LogicalResult declareParameters(ModuleOp module, const ImportOptions &options) {
  std::map<StringRef, ParameterOp> all = parametersOf(module);
  for (const std::string &pattern : options.parameters)
    if (llvm::none_of(all, [&](auto &known) { return matches(pattern, known.first); }))
      return errorIn(module) << "--parameter=" << pattern
                             << " matches no float32 weights that a TFLite or ONNX model uses";
  if (all.empty())
    return success();
  auto builder = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto prepare = func::FuncOp::create(builder, signature::prepare, builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(prepare.addEntryBlock());
  for (auto [name, op] : all) {
    NamedAttrList attributes;
    attributes.set(signature::name, op.getNameAttr());
    attributes.set(signature::initial, op.getValue());
    (void)prepare.insertArgument(prepare.getNumArguments(), op.getType(),
                                 attributes.getDictionary(module.getContext()), op.getLoc());
  }
  func::ReturnOp::create(builder, prepare.getArguments());
  prepare.setType(builder.getFunctionType(prepare.getArgumentTypes(), prepare.getArgumentTypes()));
  WalkResult result = module.walk([&](ParameterOp op) -> WalkResult {
    auto known = all.find(op.getName());
    op.setSlot(std::distance(all.begin(), known));
    if (known->second.getValue() != op.getValue() &&
        !haveOneValue(known->second.getValue(), op.getValue()))
      return errorIn(module) << "--parameter: two tensors are named '" << op.getName() << "'";
    return success();
  });
  return failure(result.wasInterrupted());
}

OwningOpRef<ModuleOp> splitPrepare(ModuleOp module) {
  auto prepare = module.lookupSymbol<func::FuncOp>(signature::prepare);
  Operation &end = prepare.front().back();
  Builder builder(module);
  std::map<int64_t, int64_t> offsets;
  int64_t bytes = 0;
  module.walk([&](prim::ParameterOp op) {
    auto [known, isNew] = offsets.try_emplace(op.getSlot(), bytes);
    bytes += isNew ? roundUp(byteSize(op), bufferAlignment).stored() : 0;
    op->setAttr(plan::blockOffset, builder.getI64IntegerAttr(known->second));
  });
  end.setOperands(
      llvm::map_to_vector(offsets, [&](auto &slot) { return end.getOperand(slot.first); }));
  prepare.setType(builder.getFunctionType(prepare.getArgumentTypes(), end.getOperandTypes()));
  prim::eraseDeadOps(prepare);
  auto places = llvm::to_vector(llvm::make_second_range(offsets));
  for (auto [i, offset] : llvm::enumerate(places))
    prepare.setResultAttr(i, plan::blockOffset, builder.getI64IntegerAttr(offset));

  OwningOpRef<ModuleOp> own = ModuleOp::create(module.getLoc());
  prepare->moveBefore(own->getBody(), own->end());
  prepare.setName(signature::entry);
  FailureOr<std::vector<char>> block = defaultBlock(prepare, places, bytes);
  if (failed(block))
    return {};
  for (unsigned i : llvm::seq(prepare.getNumArguments()))
    prepare.removeArgAttr(i, signature::initial);
  (*own)->setAttr(program::blockBytes, builder.getI64IntegerAttr(bytes));
  (*own)->setAttr(program::weightSizes, builder.getDenseI64ArrayAttr(bytes));
  (*own)->setAttr(
      program::weights,
      takeElements(RankedTensorType::get({bytes}, builder.getI8Type()), std::move(*block)));
  return own;
}

void roundAsFolded(ModuleOp preparation) {
  preparation.walk([](kernel::MulAddOp op) {
    if (!op.getType().isF32())
      return;
    OpBuilder builder(op);
    op->replaceAllUsesWith(math::FmaOp::create(builder, op.getLoc(), op->getOperands()));
    op.erase();
  });
}

FailureOr<std::string> parameterFile(ModuleOp model, ModuleOp other) {
  std::map<StringRef, ParameterOp> ours = parametersOf(model), theirs = parametersOf(other);
  std::string file = "INGP";
  llvm::raw_string_ostream out(file);
  llvm::support::endian::Writer numbers(out, llvm::endianness::little);
  numbers.write<uint32_t>(1);
  for (auto [name, op] : ours) {
    if (!theirs.contains(name))
      return errorIn(other) << "it lacks the parameter '" << name << "'";
    ParameterOp given = theirs[name];
    if (given.getType() != op.getType())
      return errorIn(other) << "its parameter '" << name << "' has the shape "
                            << describe(shapeOf(given)) << ", not " << describe(shapeOf(op));
    (out << name).write_zeros(sizeof(uint32_t) - name.size() % sizeof(uint32_t));
    for (int64_t number : joined(rankOf(op), shapeOf(op)))
      numbers.write<uint32_t>(number);
    ElementBytes values(given.getValue());
    out.write(values.bytes().data(), values.bytes().size());
  }
  for (StringRef name : llvm::make_first_range(theirs))
    if (!ours.contains(name))
      return errorIn(other) << "its parameter '" << name << "' is not in the compiled model";
  if (failed(verifySameGraph(model, other)))
    return failure();
  return file;
}

} // namespace ingot
