// Takes out of a scan all that does not depend on its earlier iterations.
#include "compiler/import/common/Terms.h"
#include "compiler/passes/decompose/Decompose.h"
#include "compiler/passes/operators/Passes.h"
#include "compiler/passes/operators/Rewrite.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/MapVector.h"

namespace ingot {
namespace {

void eraseDeadOperators(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isa<Operator>(op) && !isa<MeasureOp>(op) && op.use_empty())
      op.erase();
}

/// A position that starts at `first` and moves along one axis, by `stride` in each iteration.
struct Walk {
  Shape first;
  int64_t axis = 0, stride = 1;
};

/// A carried tensor of which each iteration only replaces the next entry.
struct Stack {
  size_t carried;
  Walk walk;
  Value entry;
};

class Hoister {
public:
  explicit Hoister(ScanOp scan)
      : scan(scan), body(*scan.getBody()), steps(scan.getStepsAttr().getInt()),
        place(scan.getLoc(), scan), b(place) {}

  LogicalResult run() {
    eraseDeadOperators(body);
    for (auto [i, now] : llvm::enumerate(body.getArguments())) {
      Value operand = scan.getOperand(i);
      if (i >= scan.getCarried())
        sequences[now] = operand;
      else if (std::optional<Counter> counter = asCounter(operand, now, body.back().getOperand(i)))
        replaceCounter(i, *counter);
    }
    for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
      if (b.failed() || op.getNumRegions() > 0)
        continue;
      place.setLoc(op.getLoc());
      auto isReady = [&](Value operand) { return isOuter(operand) || sequences.contains(operand); };
      if (llvm::all_of(op.getOperands(), [&](Value operand) { return isOuter(operand); }))
        op.moveBefore(scan);
      else if (Value all = llvm::all_of(op.getOperands(), isReady) ? sequenceOf(op) : Value())
        sequences[op.getResult(0)] = all;
    }
    place.setLoc(scan.getLoc());
    if (!b.failed())
      rebuild();
    return failure(b.failed());
  }

private:
  /// Limits on what is kept for all iterations.
  static constexpr int64_t mostElements = 1 << 22, mostAxes = 6;

  bool isOuter(Value tensor) const { return tensor.getParentBlock() != &body; }

  void replaceCounter(size_t i, Counter counter) {
    Value now = body.getArgument(i);
    if (steps.typical() > mostElements || rankOf(now) > mostAxes)
      return;
    sequences[now] = b.reshape(b.iota(steps, elementOf(now), counter.first, counter.stride),
                               joined(steps, shapeOf(now)));
    Value last = b.iota(1, elementOf(now), counter.first + steps * counter.stride);
    scan.getResult(i).replaceAllUsesWith(b.reshape(last, shapeOf(now)));
  }

  /// How `position` moves, if that is known and it stays inside `extents`.
  std::optional<Walk> walkOf(Value position, ShapeRef extents) const {
    Value all = sequences.lookup(position);
    int64_t width = std::ssize(extents);
    if (!all || product(shapeOf(position)) != width || extents.isOpen() || !evaluateOperators(all))
      return std::nullopt;
    SmallVector<Affine> terms = termsOf(all);
    Walk walk;
    for (int64_t axis : llvm::seq(width)) {
      walk.first.push_back(terms[axis].offset);
      if (int64_t stride = terms[(steps > 1 ? width : 0) + axis].offset - walk.first.back()) {
        walk.axis = axis;
        walk.stride = stride;
      }
    }
    for (int64_t i : llvm::seq<int64_t>(steps * width)) {
      int64_t axis = i % width;
      int64_t expected = walk.first[axis] + (axis == walk.axis ? i / width * walk.stride : 0);
      if (terms[i] != Affine::constant(expected) || expected < 0 || expected >= extents[axis])
        return std::nullopt;
    }
    return walk;
  }

  /// The number of places along each axis where a block can begin.
  static Shape placesFor(Value block, Value whole) {
    Shape places(shapeOf(whole));
    for (auto [count, size] : llvm::zip_equal(places, shapeOf(block)))
      count -= size - 1;
    return places;
  }

  /// A slice of an outer tensor that `op` reads one entry after another, with the walk's axis
  /// first.
  Value entriesRead(Operation &op) {
    Value input = op.getOperand(0), result = op.getResult(0);
    if (auto gather = dyn_cast<GatherOp>(op); gather && gather.getBatchRank() == 0) {
      int64_t axis = gather.getAxisAttr().getInt();
      if (std::optional<Walk> walk = walkOf(gather.getIndices(), shapeOf(input)[axis]))
        return b.moveAxis(b.slice(input, axis, walk->first[0], steps, walk->stride), axis, 0);
      if ((steps * product(shapeOf(result))).typical() <= mostElements)
        return b.moveAxis(b.move<GatherOp>(input, sequences[gather.getIndices()], axis), axis, 0);
    }
    std::optional<Walk> walk =
        isa<DynamicSliceOp>(op) ? walkOf(op.getOperand(1), placesFor(result, input)) : std::nullopt;
    if (!walk || shapeOf(result)[walk->axis] != 1)
      return {};
    Shape sizes(shapeOf(result)), strides(sizes.size(), 1);
    sizes[walk->axis] = steps;
    strides[walk->axis] = walk->stride;
    return b.moveAxis(b.move<SliceOp>(input, walk->first, sizes, strides), walk->axis, 0);
  }

  /// What `op` gives in all iterations, if that is worth computing before the first.
  Value sequenceOf(Operation &op) {
    auto isDeep = [](Value tensor) { return rankOf(tensor) > mostAxes; };
    if (op.getNumResults() != 1 || isDeep(op.getResult(0)) ||
        llvm::any_of(op.getOperands(), isDeep))
      return {};
    Value result = op.getResult(0), first = op.getOperand(0);
    Shape shape = joined(steps, shapeOf(result));
    if (product(shape) == 0 || product(shape).typical() > INT32_MAX)
      return {};
    if (isa<ReshapeOp>(op))
      return b.reshape(sequences[first], shape);
    if (Value entries = isOuter(first) ? entriesRead(op) : Value())
      return b.reshape(entries, shape);
    if (product(shape).typical() > mostElements)
      return {};
    bool isIndex = isPlainInteger(result) || isBool(result);
    if (auto slice = dyn_cast<SliceOp>(op); slice && isIndex)
      return b.move<SliceOp>(sequences[first], joined(int64_t{0}, slice.getBegin()), shape,
                             joined(1, slice.getSteps()));
    if (auto concat = dyn_cast<ConcatOp>(op); concat && isIndex) {
      auto whole = [&](Value part) {
        return isOuter(part) ? b.broadcast(part, joined(steps, shapeOf(part))) : sequences[part];
      };
      return b.concat(llvm::map_to_vector(concat.getParts(), whole),
                      concat.getAxisAttr().getInt() + 1);
    }
    // Elementwise work that only repeats a sequence's entries would cost memory and save nothing.
    auto fillsResult = [&](Value x) { return !isOuter(x) && shapeOf(x) == shapeOf(result); };
    if (!isProductOfRows(op) &&
        !(isElementwiseOperator(op) && (isIndex || llvm::any_of(op.getOperands(), fillsResult))))
      return {};
    Values operands = llvm::map_to_vector(op.getOperands(), [&](Value x) {
      Shape ones(rankOf(result) - std::min(rankOf(x), rankOf(result)), 1);
      return isOuter(x) ? x : b.reshape(sequences[x], joined(joined(steps, ones), shapeOf(x)));
    });
    return b.copy(&op, operands, withShape(result, shape))->getResult(0);
  }

  static bool isElementwiseOperator(Operation &op) {
    return isa<AddOp, BinaryOp, CastOp, ClampOp, CompareOp, DequantizeOp, LogisticOp, MaximumOp,
               MinimumOp, MulOp, QuantizeOp, ReinterpretOp, SelectOp, SubOp, TanhOp, UnaryOp>(op);
  }

  /// Whether `op` multiplies by weights that are the same in every iteration.
  bool isProductOfRows(Operation &op) const {
    auto matmul = dyn_cast<BatchMatMulOp>(op);
    return (isa<FullyConnectedOp>(op) ||
            (matmul && !matmul.getLhsChannelsLast() && !matmul.getRhsChannelsLast())) &&
           llvm::all_of(op.getOperands().drop_front(), [&](Value x) { return isOuter(x); });
  }

  std::optional<Stack> stackOf(size_t i) const {
    Value list = body.getArgument(i);
    Operation *op = body.back().getOperand(i).getDefiningOp();
    auto scatter = dyn_cast_if_present<ScatterOp>(op);
    if (!(scatter ? !scatter.getAccumulate() : isa_and_present<UpdateSliceOp>(op)) ||
        op->getOperand(0) != list || !list.hasOneUse() || !op->hasOneUse())
      return std::nullopt;
    Value entry = op->getOperand(2);
    std::optional<Walk> walk =
        walkOf(op->getOperand(1), scatter ? Shape{shapeOf(list)[0]} : placesFor(entry, list));
    if (!walk || std::abs(walk->stride) != 1 || rankOf(entry) > mostAxes ||
        !(scatter || shapeOf(entry)[walk->axis] == 1) ||
        product(shapeOf(entry)) * shapeOf(list)[walk->axis] != product(shapeOf(list)))
      return std::nullopt;
    return Stack{i, *walk, entry};
  }

  /// The list after the last iteration.
  Value finish(const Stack &stack, Value entries) {
    Value list = scan.getOperand(stack.carried);
    int64_t axis = stack.walk.axis, first = stack.walk.first[axis], extent = shapeOf(list)[axis];
    Shape entry(shapeOf(list));
    entry.erase(entry.begin() + axis);
    entries = b.reshape(entries, joined(steps, entry));
    if (stack.walk.stride < 0) {
      entries = b.reverse(entries, int64_t{0});
      first -= steps - 1;
    }
    Values parts{b.moveAxis(entries, 0, axis)};
    if (first > 0)
      parts.insert(parts.begin(), b.slice(list, axis, 0, first));
    if (first + steps < extent)
      parts.push_back(b.slice(list, axis, first + steps, extent - first - steps));
    return b.concat(parts, axis);
  }

  /// The values in the region that `yields` need, up to those that are sequences.
  DenseSet<Value> neededFor(ArrayRef<Value> yields) const {
    DenseSet<Value> needed(yields.begin(), yields.end());
    for (Operation &op : llvm::reverse(body.without_terminator()))
      if (isComputed(op, needed))
        op.walk([&](Operation *user) { needed.insert_range(user->getOperands()); });
    return needed;
  }

  bool isComputed(Operation &op, const DenseSet<Value> &needed) const {
    return llvm::any_of(op.getResults(), [&](Value result) {
      return needed.contains(result) && !sequences.contains(result);
    });
  }

  void rebuild() {
    // Of the new scan: each argument's twin in the old one, and each result's.
    Values arguments, replaced, carried, inputs, yields;
    SmallVector<Stack> stacks;
    for (auto [i, result] : llvm::enumerate(scan.getResults())) {
      bool isCarried = i < scan.getCarried();
      if (isCarried && sequences.contains(body.getArgument(i)))
        continue;
      if (std::optional<Stack> stack = isCarried ? stackOf(i) : std::nullopt) {
        stacks.push_back(*stack);
        continue;
      }
      if (isCarried) {
        arguments.push_back(body.getArgument(i));
        carried.push_back(scan.getOperand(i));
      }
      replaced.push_back(result);
      yields.push_back(body.back().getOperand(i));
    }
    for (const Stack &stack : stacks)
      yields.push_back(stack.entry);
    DenseSet<Value> needed = neededFor(yields);
    for (auto [entry, sequence] : sequences) {
      if (needed.contains(entry)) {
        arguments.push_back(entry);
        inputs.push_back(sequence);
      }
    }
    Values results = b.scan(steps, carried, inputs, [&](ValueRange now) {
      IRMapping twins;
      twins.map(arguments, now);
      for (Operation &op : body.without_terminator())
        if (isComputed(op, needed))
          place.clone(op, twins);
      return llvm::map_to_vector(yields, [&](Value x) { return twins.lookupOrDefault(x); });
    });
    if (b.failed())
      return;
    for (auto [old, result] : llvm::zip_first(replaced, results))
      old.replaceAllUsesWith(result);
    for (auto [stack, entries] :
         llvm::zip_equal(stacks, llvm::drop_begin(results, replaced.size())))
      if (Value list = finish(stack, entries))
        scan.getResult(stack.carried).replaceAllUsesWith(list);
    if (!b.failed())
      scan.erase();
  }

  ScanOp scan;
  Block &body;
  Extent steps;
  ImplicitLocOpBuilder place;
  Rewriter b;
  /// For values in the region, what they hold in all iterations.
  llvm::MapVector<Value, Value> sequences;
};

} // namespace

LogicalResult hoistOutOfScans(func::FuncOp model) {
  // Inner scans come first, so what leaves them may leave the outer ones too.
  SmallVector<ScanOp> scans;
  model.walk([&](ScanOp scan) { scans.push_back(scan); });
  for (ScanOp scan : scans)
    if (failed(Hoister(scan).run()))
      return failure();
  if (!scans.empty())
    model.walk([](Block *block) { eraseDeadOperators(*block); });
  return success();
}

} // namespace ingot
