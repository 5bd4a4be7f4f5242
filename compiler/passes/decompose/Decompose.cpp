#include "compiler/passes/decompose/Decompose.h"

#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/decompose/Decomposer.h"
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Signature.h"

namespace ingot {
namespace {

const Decompositions &decompositions() {
  static const Decompositions table = [] {
    Decompositions all;
    for (auto add : {addElementwise, addMovement, addProducts, addRecurrent, addReductions, addAxes,
                     addBinary, addConvolutions, addSoftmax, addUnary, addControl, addDetect,
                     addFourier, addIndexing, addResize, addTopK, addBits, addExtents})
      add(all);
    return all;
  }();
  return table;
}

/// Builds `op`'s primitives at `place`, and records their results in `twins`.
void decompose(Operation *op, const OpBuilder &place, IRMapping &twins) {
  Decomposer b(op, place, twins);
  for (auto [result, twin] : llvm::zip_equal(op->getResults(), decompositions().apply(b, op)))
    twins.map(result, b.reshape(twin, shapeOf(result)));
  (void)ExtentScope::verify(op->getLoc());
}

Type storedType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensorType(shapeOf(tensor), storageType(tensor.getElementType())) : type;
}

void recordDeclaredTypes(func::FuncOp function) {
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    if (type != storedType(type))
      function.setArgAttr(i, signature::declaredType, TypeAttr::get(getElementTypeOrSelf(type)));
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    if (type != storedType(type))
      function.setResultAttr(i, signature::declaredType, TypeAttr::get(getElementTypeOrSelf(type)));
}

/// The ops that `tensor` depends on, in order, or none if it depends on an argument, a loop or
/// a branch. They may lie in a region that has no op yet, where MLIR's own sort fails.
SetVector<Operation *> constantSources(Value tensor) {
  SetVector<Operation *> sources;
  for (Values pending{tensor}; !pending.empty();) {
    Operation *op = pending.back().getDefiningOp();
    if (!isa_and_present<Operator>(op) || op->getNumRegions() > 0 || isa<ExtentsOp>(op) ||
        shapeOf(pending.back()).isOpen())
      return {};
    size_t waiting = pending.size();
    for (Value operand : op->getOperands())
      if (!sources.contains(operand.getDefiningOp()))
        pending.push_back(operand);
    if (pending.size() == waiting)
      sources.insert(pending.pop_back_val().getDefiningOp());
  }
  return sources;
}

} // namespace

Values Decomposer::decomposeRegion(Region &region, ValueRange arguments) {
  twins.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    decompose(&op, *this, twins);
  return llvm::map_to_vector(region.front().back().getOperands(),
                             [&](Value yielded) { return stored(yielded); });
}

void decomposeOperators(func::FuncOp model) {
  if (model.isExternal())
    return;
  recordDeclaredTypes(model);
  Block &entry = model.front();
  SmallVector<BlockArgument> declared(entry.getArguments());
  IRMapping twins;
  for (BlockArgument argument : declared)
    twins.map(argument, entry.addArgument(storedType(argument.getType()), argument.getLoc()));

  SmallVector<Operation *> operators;
  model.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<Operator>(op)) {
      decompose(op, OpBuilder(op), twins);
      operators.push_back(op);
      return WalkResult::skip();
    }
    for (OpOperand &operand : op->getOpOperands())
      operand.set(twins.lookupOrDefault(operand.get()));
    return WalkResult::advance();
  });
  for (Operation *op : llvm::reverse(operators))
    op->erase();
  entry.eraseArguments(0, declared.size());
  model.setType(FunctionType::get(model.getContext(), entry.getArgumentTypes(),
                                  llvm::map_to_vector(model.getResultTypes(), storedType)));
}

ElementsAttr evaluateOperators(Value tensor) {
  if (auto constant = tensor.getDefiningOp<ConstantOp>())
    return constant.getValue();
  SetVector<Operation *> sources = constantSources(tensor);
  if (sources.empty())
    return {};
  tensor.getContext()->loadDialect<arith::ArithDialect, math::MathDialect, prim::PrimDialect>();
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(tensor.getLoc());
  OpBuilder place = OpBuilder::atBlockEnd(scratch->getBody());
  IRMapping twins;
  for (Operation *op : sources)
    decompose(op, place, twins);
  auto keeper = prim::YieldOp::create(place, tensor.getLoc(), twins.lookup(tensor));
  foldConstants(*scratch);
  Value result = keeper.getOperand(0);
  // A view may repeat a few elements to any size.
  constexpr int64_t longestRepeated = 1 << 24;
  int64_t longest = greater(longestRepeated, 2 * product(shapeOf(prim::underlying(result))));
  bool isKnown = isConstant(result) && product(shapeOf(result)) <= longest;
  return isKnown ? evaluateConstant(result) : ElementsAttr();
}

} // namespace ingot
