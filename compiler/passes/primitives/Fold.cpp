#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/primitives/FoldBudget.h"
#include "compiler/passes/primitives/Passes.h"
#include "compiler/passes/primitives/Prepare.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Blobs.h"

namespace ingot {
namespace {

/// Roughly how many elements the evaluator reads or writes for one operand.
int64_t workOf(Operation *op) {
  bool reduces = isa<prim::ReduceOp, prim::ContractOp>(op);
  return product(shapeOf(reduces ? op->getOperand(0) : op->getResult(0)));
}

class Folder {
public:
  explicit Folder(Operation *function) : budget(function), prepare(findPrepare(function)) {}

  /// May erase `op` and what comes before it.
  void fold(Operation *op) {
    if (op->use_empty() || isa<prim::ConstantOp, prim::ParameterOp, prim::ScanOp>(op))
      return;
    // Or each link in a chain of views would follow it to its start.
    auto isKnown = [&](Value operand) { return !unknown.contains(operand) && isFixed(operand); };
    // A view that repeats a constant along an open axis may lead to one that does not.
    if (prim::isView(op) && shapeOf(op->getResult(0)).isOpen() &&
        !unknown.contains(op->getOperand(0)) && prim::isWeights(op->getResult(0)))
      return;
    if (prim::isView(op)
            ? unknown.contains(op->getOperand(0)) || !isFixed(op->getResult(0))
            : !llvm::all_of(op->getOperands(), isKnown) || shapeOf(op->getResult(0)).isOpen())
      return unknown.insert_range(op->getResults());
    if (prim::isView(op))
      return foldCopiedView(op->getResult(0));
    if (!budget.allows(op->getOperands(), op->getResults(), workOf(op)))
      return;
    if (llvm::any_of(op->getOperands(), std::not_fn(isConstant))) {
      if (isa<prim::MapOp, prim::ReduceOp, prim::ContractOp, prim::ConcatOp>(op))
        defer(op);
    } else if (canEvaluate(op)) {
      replace(op, evaluate(op));
    }
  }

private:
  /// Whether it is a constant, or will be one once the parameters are known.
  bool isFixed(Value tensor) const {
    return isConstant(tensor) || (prepare && prim::isWeights(tensor) && !shapeOf(tensor).isOpen());
  }

  /// Evaluates a view of a constant that would otherwise be copied in each run.
  void foldCopiedView(Value view) {
    Value root = prim::resolve(view).root;
    if (prim::isView(root.getDefiningOp()) && budget.allows(root, root, product(shapeOf(root))))
      isConstant(root) ? replace(root.getDefiningOp(), evaluateConstant(root))
                       : defer(root.getDefiningOp());
  }

  /// Its operands stay until the end, since `prepare` shares their constants.
  void defer(Operation *op) { op->replaceAllUsesWith(moveToPrepare(op, prepare)); }

  void replace(Operation *op, ArrayRef<ElementsAttr> results) {
    prim::PrimBuilder builder(op);
    for (auto [result, fresh] : llvm::zip_equal(op->getResults(), results)) {
      ElementsAttr elements = keepOnce(fresh);
      budget.addUser(elements);
      result.replaceAllUsesWith(builder.constant(elements));
    }
    eraseWithOperands(op);
  }

  /// Each step of an unrolled recurrence packs the same weights.
  ElementsAttr keepOnce(ElementsAttr fresh) {
    if (!isa<DenseResourceElementsAttr>(fresh))
      return fresh;
    auto [known, isNew] = made.try_emplace(contentsOf(fresh), fresh);
    if (!isNew)
      releaseElements(fresh);
    return known->second;
  }

  /// The blobs that were made here have no other owner, so their memory is given back at once.
  void eraseConstant(ElementsAttr elements) {
    if (!budget.removeUser(elements) || !isa<DenseResourceElementsAttr>(elements))
      return;
    if (auto known = made.find(contentsOf(elements));
        known != made.end() && known->second == elements) {
      made.erase(known);
      releaseElements(elements);
    }
  }

  void eraseWithOperands(Operation *first) {
    for (SmallVector<Operation *> dead{first}; !dead.empty();) {
      Operation *op = dead.pop_back_val();
      if (auto constant = dyn_cast<prim::ConstantOp>(op))
        eraseConstant(constant.getValue());
      for (OpOperand &use : op->getOpOperands()) {
        Operation *source = use.get().getDefiningOp();
        use.drop();
        if (source->use_empty())
          dead.push_back(source);
      }
      op->erase();
    }
  }

  using Contents = std::pair<Type, StringRef>;

  static Contents contentsOf(ElementsAttr blob) {
    ArrayRef<char> bytes = cast<DenseResourceElementsAttr>(blob).getData();
    return {blob.getType(), {bytes.data(), bytes.size()}};
  }

  FoldBudget budget;
  func::FuncOp prepare;
  DenseSet<Value> unknown;
  DenseMap<Contents, ElementsAttr> made;
};

} // namespace

void foldConstants(Operation *function) {
  prim::eraseDeadOps(function);
  Folder folder(function);
  for (Operation *op : prim::tensorOps(function))
    folder.fold(op);
  prim::eraseDeadOps(function);
}

} // namespace ingot
