// An operator that reads a transpose is rewritten to read the transpose's source, and its result is
// transposed instead. What is left at the end are views, which cost nothing until they are read.
#include "compiler/import/common/Blocks.h"
#include "compiler/passes/operators/Passes.h"
#include "compiler/passes/operators/Rewrite.h"

#include "mlir/IR/Iterators.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
namespace {

/// The indices of `keys`, from the least key up and in order among equals. For a permutation, its
/// inverse.
Shape sortedIndices(ShapeRef keys) {
  Shape indices = llvm::to_vector<6>(llvm::seq(std::ssize(keys)));
  llvm::sort(indices,
             [&](int64_t a, int64_t b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
  return indices;
}

Shape ranksOf(ShapeRef keys) { return sortedIndices(sortedIndices(keys)); }

Shape permuted(ShapeRef entries, ArrayRef<int64_t> order) {
  return llvm::map_to_vector<6>(order, [&](int64_t i) { return entries[i]; });
}

/// Merges with a transpose before it. One that moves only axes of extent 1 is a reshape.
Value permute(Rewriter &b, Value tensor, Shape order) {
  if (auto inner = tensor.getDefiningOp<TransposeOp>()) {
    order = permuted(inner.getOrder(), order);
    tensor = inner.getInput();
  }
  auto matters = [&](int64_t axis) { return shapeOf(tensor)[axis] != 1; };
  if (llvm::is_sorted(llvm::filter_to_vector(order, matters)))
    return b.reshape(tensor, permuted(shapeOf(tensor), order));
  return b.move<TransposeOp>(tensor, order);
}

bool isElementwise(Operation *op) {
  return isa<AddOp, BinaryOp, CastOp, ClampOp, CompareOp, DequantizeOp, LogisticOp, MaximumOp,
             MinimumOp, MulOp, QuantizeOp, ReinterpretOp, SelectOp, SubOp, TanhOp, UnaryOp>(op);
}

/// Whether each of the op's lists has an entry for each axis.
bool hasListsPerAxis(Operation *op) {
  return isa<LocalResponseNormOp, MirrorPadOp, PadOp, PadWithOp, SliceOp, TileOp>(op);
}

bool keepsAxes(Operation *op) {
  return isElementwise(op) || hasListsPerAxis(op) || isa<ConcatOp, CumSumOp, NormalizeOp>(op);
}

/// A factor of both an axis of a transpose's result, and an axis of the reshape after it.
struct Part {
  Extent extent;
  int64_t sourceAxis, resultAxis;
};

/// In the order of the reshape's elements. Empty if the two shapes have no common parts.
SmallVector<Part> commonParts(TransposeOp transpose, ShapeRef shape) {
  // Axes that stay side by side count as one.
  ShapeRef source = shapeOf(transpose.getInput());
  SmallVector<Part> runs, parts;
  for (int64_t previous = 0; int64_t axis : transpose.getOrder()) {
    if (source[axis] == 1)
      continue;
    if (runs.empty() || axis < previous ||
        product(source.slice(previous + 1, axis - previous - 1)) != 1)
      runs.push_back({1, axis, 0});
    runs.back().extent *= source[previous = axis];
  }
  Part *run = runs.begin();
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    for (Extent left = extent; left != 1;) {
      if (run == runs.end())
        return {};
      Extent common = exactQuotient(run->extent, left) ? left : run->extent;
      std::optional<Extent> after = exactQuotient(left, common);
      if (!after)
        return {};
      parts.push_back({common, run->sourceAxis, static_cast<int64_t>(axis)});
      left = *after;
      if ((run->extent = *exactQuotient(run->extent, common)) == 1)
        ++run;
    }
  }
  return run == runs.end() ? parts : SmallVector<Part>();
}

class Sinker {
public:
  explicit Sinker(Operation *function) {
    function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      auto passesOn = [&](Operation *user) {
        return isa<TransposeOp>(user) ||
               (leadToTranspose.contains(user) && (keepsAxes(user) || isa<ReshapeOp>(user)));
      };
      if (llvm::any_of(op->getUsers(), passesOn))
        leadToTranspose.insert(op);
    });
  }

  Value operator()(Rewriter &b, Operation *op) const {
    if (auto transpose = dyn_cast<TransposeOp>(op))
      return permute(b, transpose.getInput(), Shape(transpose.getOrder()));
    if (keepsAxes(op)) {
      TransposeOp guide = guideOf(op);
      return guide ? sinkKeepingAxes(b, op, guide.getOrder()) : Value();
    }
    auto input = op->getNumOperands() ? op->getOperand(0).getDefiningOp<TransposeOp>() : nullptr;
    // A quantised product is rounded after each factor, so their order counts.
    auto reduction = dyn_cast<ReduceOp>(op);
    if (!input ||
        (reduction && reduction.getKind() == Reduction::Product && isQuantized(reduction)))
      return {};
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](ReshapeOp reshape) { return sinkReshape(b, reshape, input); })
        .Case([&](GatherOp gather) { return sinkGather(b, gather, input); })
        .Case<MeanOp, ReduceOp>([&](auto reduce) { return sinkReduction(b, reduce, input); })
        .Default(Value());
  }

private:
  /// The operand whose layout the op takes: the largest, unless it is known and can be laid out in
  /// any way. A concat also follows a smaller part towards a transpose that it may cancel.
  TransposeOp guideOf(Operation *op) const {
    auto size = [](Value tensor) { return product(shapeOf(tensor)).typical(); };
    TransposeOp guide;
    for (Value operand : op->getOperands()) {
      auto transpose = operand.getDefiningOp<TransposeOp>();
      if (transpose && rankOf(operand) == rankOf(op->getResult(0)) &&
          (!guide || size(operand) > size(guide)) && !isKnown(operand))
        guide = transpose;
    }
    if (!guide || (isa<ConcatOp>(op) && leadToTranspose.contains(op)))
      return guide;
    auto outweighs = [&](Value other) { return size(other) > size(guide) && !isKnown(other); };
    return llvm::any_of(op->getOperands(), outweighs) ? nullptr : guide;
  }

  static Shape axesInSource(ArrayRef<int64_t> axes, ArrayRef<int64_t> order) {
    Shape moved = permuted(order, axes);
    llvm::sort(moved);
    return moved;
  }

  static Value sinkKeepingAxes(Rewriter &b, Operation *op, ArrayRef<int64_t> order) {
    Shape inverse = sortedIndices(order);
    Values operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      if (rankOf(operand) == 0)
        return operand;
      Shape whole = joined(Shape(order.size() - rankOf(operand), 1), shapeOf(operand));
      return permute(b, b.reshape(operand, whole), inverse);
    });
    Value result = op->getResult(0);
    Operation *copy = b.copy(op, operands, withShape(result, permuted(shapeOf(result), inverse)));
    Builder attributes(op->getContext());
    for (NamedAttribute named : op->getAttrDictionary()) {
      if (auto list = dyn_cast<DenseI64ArrayAttr>(named.getValue()))
        copy->setAttr(named.getName(),
                      attributes.getDenseI64ArrayAttr(
                          ShapeRef(hasListsPerAxis(op) ? permuted(list.asArrayRef(), inverse)
                                                       : axesInSource(list, order))
                              .stored()));
      else if (named.getName() == "axis")
        copy->setAttr(named.getName(), attributes.getI64IntegerAttr(
                                           order[cast<IntegerAttr>(named.getValue()).getInt()]));
    }
    return permute(b, copy->getResult(0), Shape(order));
  }

  /// `places` sorts the result's axes into the order in which the copy of `op` gives them.
  template <typename Op>
  static Value sinkChangingAxes(Rewriter &b, Op op, TransposeOp input, ArrayRef<int64_t> places,
                                function_ref<void(Op)> adjust) {
    Values operands(op->getOperands());
    operands.front() = input.getInput();
    Type type = withShape(op, permuted(shapeOf(op), sortedIndices(places)));
    auto copy = cast<Op>(b.copy(op, operands, type));
    adjust(copy);
    return permute(b, copy, ranksOf(places));
  }

  template <typename Op>
  static Value sinkReduction(Rewriter &b, Op op, TransposeOp input) {
    Shape axes = axesInSource(op.getAxes(), input.getOrder()), places(input.getOrder());
    llvm::erase_if(places, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
    return sinkChangingAxes<Op>(b, op, input, places, [&](Op copy) { copy.setAxes(axes); });
  }

  static Value sinkGather(Rewriter &b, GatherOp op, TransposeOp input) {
    if (op.getBatchRank() != 0 || shapeOf(op.getIndices()).back() != 1)
      return {};
    Shape places(input.getOrder());
    int64_t axis = places[op.getAxis()];
    places.insert(places.erase(places.begin() + op.getAxis()), rankOf(op.getIndices()) - 1, axis);
    return sinkChangingAxes<GatherOp>(b, op, input, places,
                                      [&](GatherOp copy) { copy.setAxis(axis); });
  }

  /// Each axis of the result lies where its largest part does. Parts that the reshape merges but
  /// that lie apart, as in a channel shuffle, still have to move, but no others.
  Value sinkReshape(Rewriter &b, ReshapeOp op, TransposeOp input) const {
    constexpr size_t mostAxes = 8;
    SmallVector<Part> parts;
    if (product(shapeOf(op)) != 0)
      parts = commonParts(input, shapeOf(op));
    if (parts.empty() || parts.size() > mostAxes)
      return {};
    Shape extents = llvm::map_to_vector<6>(parts, std::mem_fn(&Part::extent));
    Shape sourceAxes = llvm::map_to_vector<6>(parts, std::mem_fn(&Part::sourceAxis));
    Shape partPlaces = ranksOf(sourceAxes), places(rankOf(op), -1), largest(rankOf(op), 0);
    for (auto [part, place] : llvm::zip_equal(parts, partPlaces)) {
      if (part.extent.typical() < largest[part.resultAxis])
        continue;
      largest[part.resultAxis] = std::max<int64_t>(part.extent.typical(), 1);
      places[part.resultAxis] = place;
    }
    // An axis of extent 1 stays before the next.
    for (int64_t axis = rankOf(op) - 2; axis >= 1; --axis)
      places[axis] = largest[axis] ? places[axis] : places[axis + 1];

    Shape wanted =
        llvm::map_to_vector<6>(parts, [&](const Part &part) { return places[part.resultAxis]; });
    Shape moves = permuted(partPlaces, sortedIndices(wanted));
    if (!llvm::is_sorted(moves) && !leadToTranspose.contains(op))
      return {};
    Value moved = shuffle(b, input.getInput(), permuted(extents, sortedIndices(sourceAxes)), moves,
                          permuted(shapeOf(op), sortedIndices(places)));
    return permute(b, moved, ranksOf(places));
  }

  /// Of the ops that were there at the start.
  DenseSet<Operation *> leadToTranspose;
};

} // namespace

LogicalResult sinkTransposes(func::FuncOp model) {
  Sinker sinker(model);
  return rewriteOperators(model, {sinker});
}

} // namespace ingot
