// A stream's history is a state that loses its oldest rows as it gains new ones. Models spell that
// as a concat and a slice, in either order, which would copy all of it twice in every run.
#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Signature.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace ingot {
namespace {

struct Shift {
  prim::ConcatOp concat;
  /// The state's elements along the concat's axes.
  prim::Layout window;
  /// Those axes, in the order in which the state has them.
  SmallVector<int64_t> order;
  Extent added;
  /// Whether the oldest rows are cut off before the concat.
  bool cutsFirst;
};

prim::Layout permuted(const prim::Layout &layout, ArrayRef<int64_t> order) {
  return {applyPermutation(layout.shape, order),
          {layout.offset.constant, applyPermutation(layout.offset.strides, order)},
          {},
          {}};
}

std::optional<Shift> findShift(BlockArgument old, Value next) {
  prim::Access after = prim::resolve(next);
  auto concat = after.root.getDefiningOp<prim::ConcatOp>();
  if (!concat || !after.layout.guards.empty() || product(shapeOf(old)) == 0)
    return std::nullopt;
  auto [root, window] = prim::resolve(concat.getParts().front());
  int64_t axis = concat.getAxis();
  Extent added = shapeOf(concat)[axis] - window.shape[axis];
  bool cutsFirst = window.offset.constant != 0;
  if (root != old || !window.guards.empty() || window.isOpen() || !isBounded(added) || added == 0 ||
      (cutsFirst && added.isOpen()))
    return std::nullopt;
  if (cutsFirst) {
    Extent stride = window.shape[axis] > 1 ? window.stride(axis) : window.offset.constant / added;
    window.offset.strides[axis] = stride;
    window.offset.constant -= stride * added;
    window.shape[axis] += added;
  }

  auto order = llvm::to_vector(llvm::seq(window.rank()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(-window.stride(a).stored(), a) < std::pair(-window.stride(b).stored(), b);
  });
  prim::Layout stored = permuted(window, order);
  prim::Layout newest = prim::Layout::dense(shapeOf(concat))
                            .sliced(axis, cutsFirst ? Extent(0) : added, window.shape[axis]);
  if (product(stored.shape) != product(shapeOf(old)) ||
      stored != prim::Layout::dense(stored.shape) ||
      after.layout.reshaped(stored.shape) != permuted(newest, order))
    return std::nullopt;
  return Shift{concat, window, order, added, cutsFirst};
}

/// The axis of time comes first, so that new rows move no others.
void keepInPlace(func::FuncOp model, BlockArgument old, OpOperand &next, Shift shift) {
  int64_t axis = shift.concat.getAxis();
  auto timeFirst = llvm::to_vector(llvm::seq(shift.window.rank()));
  std::rotate(timeFirst.begin(), timeFirst.begin() + axis, timeFirst.begin() + axis + 1);
  prim::Layout rows = permuted(shift.window, timeFirst);
  if ((2 * rows.shape[0] + shift.added.greatest()) * product(ShapeRef(rows.shape).drop_front()) >
      INT32_MAX / byteWidth(elementOf(old)))
    return;

  prim::PrimBuilder builder(&model.front().front());
  NamedAttrList history;
  history.set("type", TypeAttr::get(old.getType()));
  history.set("strides", builder.getDenseI64ArrayAttr(rows.offset.strides));
  if (auto initial = model.getArgAttrOfType<ElementsAttr>(old.getArgNumber(), signature::initial))
    history.set("initial", evaluateConstant(builder.view({builder.constant(initial), rows})));
  model.setArgAttr(old.getArgNumber(), signature::history,
                   history.getDictionary(model.getContext()));

  Shape declared(shapeOf(old));
  auto uses = llvm::to_vector(llvm::make_pointer_range(old.getUses()));
  old.setType(withShape(old, rows.shape));
  auto back = invertPermutationVector(timeFirst);
  Value asDeclared =
      builder.reshape(builder.transpose(builder.transpose(old, back), shift.order), declared);
  for (OpOperand *use : uses)
    use->set(asDeclared);

  builder.setInsertionPoint(shift.concat);
  builder.setLoc(shift.concat.getLoc());
  SmallVector<Value> parts{old};
  for (Value part : shift.concat.getParts().drop_front())
    parts.push_back(builder.transpose(part, timeFirst));
  Value grown = builder.concat(parts, 0), whole = builder.transpose(grown, back);
  if (shift.cutsFirst)
    whole = builder.slice(whole, axis, shift.added, rows.shape[0]);
  shift.concat.replaceAllUsesWith(builder.reshape(whole, shapeOf(shift.concat)));
  next.set(grown);
}

} // namespace

void keepHistories(func::FuncOp model) {
  Operation &end = model.front().back();
  for (BlockArgument old : model.getArguments()) {
    if (!model.getArgAttr(old.getArgNumber(), signature::state) || shapeOf(old).isOpen())
      continue;
    // States come last, on both sides.
    OpOperand &next =
        end.getOpOperand(end.getNumOperands() - model.getNumArguments() + old.getArgNumber());
    if (std::optional<Shift> shift = findShift(old, next.get()))
      keepInPlace(model, old, next, *shift);
  }
  model.setType(
      model.getFunctionType().clone(model.front().getArgumentTypes(), end.getOperandTypes()));
  prim::eraseDeadOps(model);
}

} // namespace ingot
