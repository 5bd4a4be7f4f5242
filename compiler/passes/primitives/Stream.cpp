// Turns a model of a whole signal into one that takes the signal a block at a time.
//
// Row p of a tensor can be computed once the input's step p + delay has come, so each tensor
// becomes the rows that this block's steps complete. What a view reads of earlier blocks is a
// state. Under a negative delay, as after padding, the first rows precede the signal: they are
// constants, and give those states their first values.
#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"
#include "dialect/support/Signature.h"

#include <deque>

namespace ingot {
namespace {

/// The axis that has `scale * (length + excess)` entries, for a signal of `length` steps.
struct TimeAxis {
  int64_t axis, scale, excess;
};

/// A tensor that changes with time.
struct Signal {
  /// How many neighbours along the axis belong to one row.
  int64_t run = 1;
  int64_t delay = 0;
  /// How many steps before its own a row depends on.
  int64_t reach = 0;
  /// The rows of this block, and any that precede the signal.
  Value block, early;
  /// If its last rows need steps past the signal's end: the first operator that did.
  LocationAttr ahead;
};

constexpr int64_t endless = INT32_MAX;
constexpr StringRef looksAhead = "looks ahead in time";

class Streamer {
public:
  Streamer(func::FuncOp model, Extent length, Extent steps)
      : model(model), length(length), steps(steps), builder(&model.front().front()) {}

  LogicalResult run() {
    auto ops = llvm::to_vector(llvm::make_pointer_range(model.front().without_terminator()));
    SmallVector<std::pair<BlockArgument, Value>> inputs;
    for (BlockArgument input : model.getArguments()) {
      if (failed(findAxis(input)))
        return failure();
      if (!axes.contains(input))
        continue;
      Type type = withShape(input, shapeWith(input, steps));
      signals[input].block =
          UnrealizedConversionCastOp::create(builder, type, ValueRange()).getResult(0);
      inputs.emplace_back(input, signals[input].block);
    }
    for (Operation *op : ops) {
      builder.setInsertionPoint(op);
      builder.setLoc(op->getLoc());
      if (failed(visit(op)))
        return failure();
    }
    if (failed(replaceOutputs()))
      return failure();
    for (auto [input, block] : inputs) {
      input.setType(block.getType());
      block.replaceAllUsesWith(input);
    }
    return finishStates();
  }

private:
  static InFlightDiagnostic refuse(Location where) {
    return emitError(where, "cannot be streamed: it ");
  }
  InFlightDiagnostic refuse() { return refuse(builder.getLoc()); }

  LogicalResult findAxis(Value tensor) {
    for (auto [axis, extent] : llvm::enumerate(shapeOf(tensor))) {
      if (!extent.isOpen())
        continue;
      std::optional<Extent> scale = exactQuotient(extent - extent.constantTerm(), length);
      if (!scale || scale->isOpen() || *scale < 1 || extent.constantTerm() % *scale != 0)
        return refuse(tensor.getLoc()) << "changes the rate of the steps, as a stride does";
      if (!axes.try_emplace(tensor, int64_t(axis), *scale, extent.constantTerm() / *scale).second)
        return refuse(tensor.getLoc()) << "has time along two axes";
    }
    return success();
  }

  Shape shapeWith(Value tensor, Extent rows) const {
    Shape shape(shapeOf(tensor));
    shape[axes.at(tensor).axis] = rows * axes.at(tensor).scale;
    return shape;
  }

  /// Any rows of a signal as `[outer, rows, inner]`.
  Value inRows(Value tensor, Value rows) {
    TimeAxis time = axes.at(tensor);
    int64_t run = signals.at(tensor).run;
    ShapeRef shape = shapeOf(rows);
    return builder.reshape(rows, {product(shape.take_front(time.axis)) * (time.scale / run),
                                  *exactQuotient(shape[time.axis], time.scale),
                                  product(shape.drop_front(time.axis + 1)) * run});
  }
  Value fromRows(Value tensor, Value rows) {
    return builder.reshape(rows, shapeWith(tensor, shapeOf(rows)[1]));
  }
  Value rowsFrom(Value tensor, Value rows, Extent first, Extent count) {
    return fromRows(tensor, builder.slice(inRows(tensor, rows), 1, first, count));
  }

  Value filled(Value tensor, int64_t rows, TypedAttr fill) {
    Value none = builder.reshape(builder.scalar(elementOf(tensor), 0), 1);
    return builder.view(none, shapeWith(tensor, rows), builder.getAffineConstantExpr(fill ? -1 : 0),
                        fill);
  }

  struct State {
    BlockArgument old;
    Value first, next;
  };

  State &addState(Value first) {
    return states.emplace_back(model.front().addArgument(first.getType(), builder.getLoc()), first);
  }

  /// For each of the block's steps, whether it is step `first` or a later one.
  Value hasBegun(int64_t first) {
    Type i32 = builder.getI32Type();
    if (!counter) {
      State &state = addState(builder.reshape(builder.scalar(i32, 0), 1));
      counter = state.old;
      state.next = builder.map({counter, builder.extent(i32, steps)}, i32,
                               [](auto x) { return min(x[0], INT32_MAX - x[1]) + x[1]; });
    }
    return builder.map({counter, builder.counting(steps)}, i32, [&](auto x) {
      return select(x[0] >= first - x[1], x[0].constant(int64_t{1}), 0);
    });
  }

  /// The block, after `count` earlier rows. Those before the tensor's first are `fill`, if any.
  Value withHistory(Value tensor, int64_t count, TypedAttr fill = {}) {
    Signal signal = signals.at(tensor);
    Value &known = histories[{tensor, count, fill}];
    if (known)
      return known;
    Value block = inRows(tensor, signal.block);
    if (fill && signal.delay > 0)
      block = builder.map({block, builder.reshape(hasBegun(signal.delay), {steps, 1}),
                           inRows(tensor, filled(tensor, 1, fill))},
                          elementOf(tensor), [](auto x) { return select(x[1] > 0, x[0], x[2]); });
    if (count == 0)
      return known = fromRows(tensor, block);
    Value first = inRows(tensor, filled(tensor, count, fill));
    if (int64_t kept = std::min(count, -signal.delay); kept > 0) {
      Value early = builder.slice(inRows(tensor, signal.early), 1, -signal.delay - kept, kept);
      first = kept == count ? early
                            : builder.concat({builder.slice(first, 1, 0, count - kept), early}, 1);
    }
    State &state = addState(first);
    Value all = builder.concat({state.old, block}, 1);
    state.next = builder.slice(all, 1, steps, count);
    return known = fromRows(tensor, all);
  }

  /// The block's rows under a delay that is no less than the tensor's own.
  Value delayed(Value tensor, int64_t delay) {
    if (!signals.contains(tensor))
      return repeated(tensor, steps);
    return rowsFrom(tensor, withHistory(tensor, delay - signals.at(tensor).delay), 0, steps);
  }

  /// The first rows, which precede the signal.
  Value earlyRows(Value tensor, int64_t rows) {
    return signals.contains(tensor) ? rowsFrom(tensor, signals.at(tensor).early, 0, rows)
                                    : repeated(tensor, rows);
  }

  /// So many rows of a tensor that is the same at all times.
  Value repeated(Value tensor, Extent rows) {
    if (!axes.contains(tensor))
      return tensor;
    if (Value known = repeats.lookup({tensor, rows.stored()}))
      return known;
    auto result = cast<OpResult>(tensor);
    Value made = remake(result.getOwner(), rows, [&](Value operand) {
      return repeated(operand, rows);
    })[result.getResultNumber()];
    return repeats[{tensor, rows.stored()}] = made;
  }

  SmallVector<Value> remake(Operation *op, Extent rows, function_ref<Value(Value)> operandFor) {
    auto operands = llvm::map_to_vector(op->getOperands(), operandFor);
    if (isa<prim::ReshapeOp>(op))
      return {builder.reshape(operands[0], shapeWith(op->getResult(0), rows))};
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    for (auto [result, own] : llvm::zip_equal(op->getResults(), copy->getResults()))
      own.setType(withShape(result, shapeWith(result, rows)));
    return copy->getResults();
  }

  /// What an op gives if each of its rows needs the same row of these tensors.
  Signal combined(ValueRange tensors) const {
    Signal all{.delay = -endless, .block = {}, .early = {}, .ahead = {}};
    int64_t earliest = endless;
    for (Value tensor : tensors) {
      if (!signals.contains(tensor))
        continue;
      Signal own = signals.at(tensor);
      all.run = own.run;
      all.delay = std::max(all.delay, own.delay);
      all.ahead = all.ahead ? all.ahead : own.ahead;
      earliest = std::min(earliest, own.delay - own.reach);
    }
    all.reach = all.delay - earliest;
    return all;
  }

  void define(Value tensor, Signal signal) {
    if (signal.delay + axes.at(tensor).excess <= 0)
      signal.ahead = {};
    else if (!signal.ahead)
      signal.ahead = builder.getLoc();
    signals[tensor] = signal;
  }

  LogicalResult visit(Operation *op) {
    if (llvm::any_of(op->getResults(), [&](Value result) { return failed(findAxis(result)); }))
      return failure();
    auto hasTime = [&](Value tensor) { return axes.contains(tensor); };
    bool isOverTime = llvm::any_of(op->getResults(), hasTime), readsEnd = false,
         readsLength = false;
    op->walk([&](Operation *inner) {
      readsEnd |= llvm::any_of(inner->getOperands(), [&](Value x) { return ends.contains(x); });
      readsLength |= isa<kernel::ExtentOp, prim::IotaOp, prim::MeasureOp>(inner) ||
                     (inner != op && llvm::any_of(inner->getOperands(), hasTime));
    });
    if (readsLength)
      return refuse() << "depends on the signal's length or on a step's number";
    if (readsEnd && isOverTime)
      return refuse() << looksAhead << ", to the signal's end";
    if (readsEnd)
      ends.insert_range(op->getResults());
    if (llvm::none_of(op->getOperands(), hasTime) && !isOverTime)
      return success();
    if (auto view = dyn_cast<prim::ViewOp>(op))
      return visit(view);
    if (auto scan = dyn_cast<prim::ScanOp>(op))
      return visit(scan);
    if (auto concat = dyn_cast<prim::ConcatOp>(op);
        concat && std::cmp_equal(concat.getAxis(), axes.at(concat).axis))
      return visit(concat);
    return visitRows(op);
  }

  /// An op whose rows do not depend on each other.
  LogicalResult visitRows(Operation *op) {
    Value first = op->getResult(0);
    if (!axes.contains(first) || isa<prim::ScatterOp>(op) ||
        (isa<prim::SortOp>(op) && axes.at(first).axis == rankOf(first) - 1))
      return refuse() << looksAhead << ", over all steps at once";
    TimeAxis time = axes.at(first);
    Signal signal = combined(op->getOperands());
    for (Value operand : op->getOperands()) {
      if (!signals.contains(operand))
        continue;
      TimeAxis own = axes.at(operand);
      auto inner = [](Value x, TimeAxis at) { return product(shapeOf(x).drop_front(at.axis + 1)); };
      if (isa<prim::ReshapeOp>(op)) {
        Extent row = inner(operand, own) * signal.run;
        signal.run = row / inner(first, time);
        if (own.excess != time.excess || row % inner(first, time) != 0 ||
            time.scale % signal.run != 0)
          return refuse() << "mixes time with another axis";
      } else if (own.axis != time.axis || signals.at(operand).run != signal.run) {
        return refuse() << "mixes time with another axis";
      }
    }
    if (signal.delay == -endless)
      return success();
    auto blocks = remake(op, steps, [&](Value x) { return delayed(x, signal.delay); });
    SmallVector<Value> early(blocks.size());
    if (signal.delay < 0)
      early = remake(op, -signal.delay, [&](Value x) { return earlyRows(x, -signal.delay); });
    for (auto [i, result] : llvm::enumerate(op->getResults())) {
      signal.block = blocks[i];
      signal.early = early[i];
      define(result, signal);
    }
    return success();
  }

  /// Padding at the end only stands for steps that are still to come, unless those were cut off.
  LogicalResult checkEnd(Value source, int64_t padding) {
    if (padding > 0 && signals.at(source).delay + axes.at(source).excess < 0)
      return refuse() << "depends on where the signal ends";
    return success();
  }

  LogicalResult visit(prim::ViewOp view) {
    Value source = view.getSource();
    bool hasTime = axes.contains(view);
    Shape across = hasTime ? shapeWith(view, 1) : Shape(shapeOf(view));
    std::optional<prim::Linear> place;
    for (auto [axis, index] : llvm::enumerate(view.indices())) {
      prim::Linear linear = prim::Linear::from(index, across.size()).value();
      Extent stride = hasTime ? std::exchange(linear.strides[axes.at(view).axis], 0) : Extent(0);
      bool isTime = axes.contains(source) && std::cmp_equal(axis, axes.at(source).axis);
      // Without an axis of time, it can only read the last steps.
      linear.constant -= isTime && !hasTime ? length : Extent(0);
      if (isTime && hasTime && stride != 1)
        return refuse() << (isNegative(stride) ? looksAhead : "changes the rate of the steps");
      if ((!isTime && stride != 0) || linear.constant.isOpen() || linear.strides.isOpen())
        return refuse() << "depends on the signal's length or on a step's number";
      if (isTime)
        place = linear;
    }
    if (!place)
      return success();
    TimeAxis from = axes.at(source);
    auto [low, high] = place->range(across);
    bool keepsRows = hasTime && low == 0 && high == 0 && axes.at(view).excess == from.excess;
    if (hasTime && axes.at(view).scale != from.scale)
      return refuse() << "changes the rate of the steps";
    if (from.scale != 1 && !keepsRows)
      return refuse() << "mixes time with another axis";
    if (!signals.contains(source)) {
      if (keepsRows)
        return success();
      signals[source] = {1,
                         -from.excess,
                         0,
                         repeated(source, steps),
                         from.excess > 0 ? repeated(source, from.excess) : Value(),
                         {}};
    }
    return hasTime ? slide(view, low, high) : takeLast(view, low, high);
  }

  /// `view` of other rows, in which those that it reads lie `distance` further on.
  Value moved(prim::ViewOp view, Value rows, ShapeRef shape, Extent distance) {
    SmallVector<AffineExpr> indices = view.indices();
    AffineExpr &time = indices[axes.at(view.getSource()).axis];
    prim::Linear place = prim::Linear::from(time, shape.size()).value();
    time = prim::expressionOf(place.constant + distance, builder.getContext());
    for (auto [axis, stride] : llvm::enumerate(place.strides))
      time = time + builder.axis(int64_t(axis)) * stride;
    return builder.view(rows, shape, indices, view.getFillAttr());
  }

  /// Row p reads the source's rows from p + low to p + high.
  LogicalResult slide(prim::ViewOp view, int64_t low, int64_t high) {
    Value source = view.getSource();
    if (failed(checkEnd(source, axes.at(view).excess + high - axes.at(source).excess)))
      return failure();
    Signal signal = signals.at(source);
    signal.delay += high;
    signal.reach += high - low;
    Value rows = withHistory(source, high - low, low < 0 ? view.getFillAttr() : nullptr);
    signal.block = moved(view, rows, shapeWith(view, steps), -low);
    if (signal.delay < 0)
      signal.early = signal.early ? moved(view, signal.early, shapeWith(view, -signal.delay), 0)
                                  : filled(view, -signal.delay, view.getFillAttr());
    else
      signal.early = {};
    define(view, signal);
    return success();
  }

  /// It reads the source's rows from length + low to length + high.
  LogicalResult takeLast(prim::ViewOp view, int64_t low, int64_t high) {
    Signal signal = signals.at(view.getSource());
    if (high + signal.delay >= 0 || high >= axes.at(view.getSource()).excess)
      return refuse(signal.ahead ? Location(signal.ahead) : view.getLoc()) << looksAhead;
    int64_t count = -low - signal.delay - 1;
    Value last = moved(view, withHistory(view.getSource(), count), shapeOf(view),
                       steps + count + signal.delay - length);
    view.replaceAllUsesWith(last);
    ends.insert(last);
    reach = std::max(reach, signal.reach + count);
    return success();
  }

  /// Padding that is spelled as constants around a signal.
  LogicalResult visit(prim::ConcatOp concat) {
    auto isSignal = [&](Value part) { return axes.contains(part); };
    auto found = llvm::find_if(concat.getParts(), isSignal);
    Value source = *found;
    if (axes.at(concat).scale != 1 || !signals.contains(source))
      return refuse() << "joins several signals along time";
    SmallVector<Value> early(concat.getParts().begin(), found);
    if (!llvm::all_of(early, isConstant))
      return refuse() << "has a history of its own: keep that with --state, and leave out --stream";
    int64_t axis = concat.getAxis(), padding = 0;
    for (Value part : early)
      padding += shapeOf(part)[axis];
    Signal signal = signals.at(source);
    if (padding > 0 && signal.delay > 0)
      return refuse() << "puts rows before a signal that starts late";
    if (signal.early)
      early.push_back(signal.early);
    signal.delay -= padding;
    signal.early = early.empty() ? Value() : builder.concat(early, axis);
    define(concat, signal);
    return checkEnd(source, axes.at(concat).excess - axes.at(source).excess - padding);
  }

  LogicalResult visit(prim::ScanOp scan) {
    size_t carried = scan.getCarried();
    auto sequences = scan.getOperands().drop_front(carried);
    Signal signal = combined(sequences);
    auto runsAlongTime = [&](Value x) {
      return axes.contains(x) && axes.at(x).axis == 0 && axes.at(x).scale == 1;
    };
    if (signal.delay == -endless || !llvm::all_of(sequences, runsAlongTime) ||
        llvm::any_of(scan.getBody()->getArguments(), [](Value x) { return shapeOf(x).isOpen(); }))
      return refuse() << "is a loop that does not run along time";
    if (signal.delay < 0)
      return refuse() << "runs over padding before the signal's first step";

    SmallVector<Value> firsts, blocks;
    SmallVector<State *> added;
    for (Value first : scan.getOperands().take_front(carried)) {
      auto kept = dyn_cast<BlockArgument>(prim::underlying(first));
      if (kept && !model.getArgAttr(kept.getArgNumber(), signature::state))
        return refuse()
               << "starts from an input: keep that with --state, or fix it with --input-value";
      added.push_back(kept ? nullptr : &addState(first));
      firsts.push_back(kept ? first : added.back()->old);
    }
    for (Value sequence : sequences)
      blocks.push_back(delayed(sequence, signal.delay));
    if (signal.delay > 0)
      blocks.push_back(hasBegun(signal.delay));
    auto results = builder.scan(steps, firsts, blocks, [&](ValueRange now) {
      IRMapping copies;
      copies.map(scan.getBody()->getArguments(), now);
      for (Operation &op : scan.getBody()->without_terminator())
        builder.clone(op, copies);
      auto next = llvm::map_to_vector(scan.getBody()->back().getOperands(),
                                      [&](Value x) { return copies.lookupOrDefault(x); });
      // Until the sequences' first row has come, nothing moves.
      for (size_t i : llvm::seq(signal.delay > 0 ? carried : 0))
        next[i] = builder.map({now.back(), next[i], now[i]}, elementOf(now[i]),
                              [](auto x) { return select(x[0] > 0, x[1], x[2]); });
      return next;
    });
    signal.reach += carried ? endless : 0;
    for (auto [i, result] : llvm::enumerate(scan.getResults())) {
      if (i >= carried) {
        signal.block = results[i];
        define(result, signal);
        continue;
      }
      if (added[i])
        added[i]->next = results[i];
      result.replaceAllUsesWith(results[i]);
      ends.insert(results[i]);
      reach = endless;
    }
    if (signal.ahead && carried > 0)
      return refuse(signal.ahead) << looksAhead;
    return success();
  }

  /// An output's last row goes with the input's last step.
  LogicalResult replaceOutputs() {
    Operation &end = model.front().back();
    builder.setInsertionPoint(&end);
    int64_t latency = 0;
    for (OpOperand &output : end.getOpOperands()) {
      if (!axes.contains(output.get()))
        continue;
      Signal signal = combined(output.get());
      int64_t delay = -axes.at(output.get()).excess;
      if (signal.ahead)
        return refuse(signal.ahead)
               << looksAhead << ": an output's step t needs step t + " << signal.delay - delay;
      if (delay < 0)
        return refuse(output.get().getLoc())
               << "gives an output " << -delay << " steps longer than the input";
      latency = std::max(latency, delay);
      if (signals.contains(output.get()))
        reach = std::max(reach, signal.reach + delay - signal.delay);
      output.set(delayed(output.get(), delay));
    }
    model->setAttr(signature::latency, builder.getI64IntegerAttr(latency));
    model->setAttr(signature::receptiveField,
                   builder.getI64IntegerAttr(reach < endless ? reach + 1 : -1));
    return success();
  }

  LogicalResult finishStates() {
    Operation &end = model.front().back();
    SmallVector<DictionaryAttr> arguments, results;
    model.getAllArgAttrs(arguments);
    model.getAllResultAttrs(results);
    for (Value State::*part : {&State::next, &State::first})
      for (const State &state : states)
        end.insertOperands(end.getNumOperands(), state.*part);
    foldConstants(model);
    for (auto [i, first] : llvm::enumerate(end.getOperands().take_back(states.size()))) {
      if (!isConstant(first))
        return refuse(states[i].old.getLoc())
               << "starts from values that are not known at compile time. With --parameter, export "
                  "the model without the padding that several layers share";
      NamedAttrList attributes;
      attributes.set(signature::state, builder.getStringAttr("ingot.stream." + Twine(i)));
      results.push_back(attributes.getDictionary(builder.getContext()));
      attributes.set(signature::initial, evaluateConstant(first));
      arguments.push_back(attributes.getDictionary(builder.getContext()));
    }
    end.eraseOperands(results.size(), states.size());
    model.setType(builder.getFunctionType(model.front().getArgumentTypes(), end.getOperandTypes()));
    model.setAllArgAttrs(arguments);
    model.setAllResultAttrs(results);
    prim::eraseDeadOps(model);
    return success();
  }

  func::FuncOp model;
  /// Of the whole signal, and of a block.
  Extent length, steps;
  prim::PrimBuilder builder;
  DenseMap<Value, TimeAxis> axes;
  /// A tensor that has an axis of time and is not among these is the same at all times.
  DenseMap<Value, Signal> signals;
  /// What depends on the last steps so far, and has no axis of time.
  DenseSet<Value> ends;
  DenseMap<std::tuple<Value, int64_t, Attribute>, Value> histories;
  DenseMap<std::pair<Value, int64_t>, Value> repeats;
  std::deque<State> states;
  /// The steps before this block, up to the greatest i32.
  Value counter;
  int64_t reach = 0;
};

} // namespace

LogicalResult streamModel(func::FuncOp model) {
  Shape open;
  for (BlockArgument input : model.getArguments())
    for (Extent extent : shapeOf(input))
      if (extent.isOpen() && !llvm::is_contained(open, extent))
        open.push_back(extent);
  auto error = [&] { return emitError(UnknownLoc::get(model.getContext()), "--stream "); };
  if (open.size() != 1 || !asDimension(open[0]))
    return error() << "needs the inputs to have one open dimension, which is time: use --dim or "
                      "--input-shape"
                   << ExtentScope::listDimensions();
  Extent steps = asDimension(open[0])->block;
  if (!steps)
    steps = openDimension({.name = "block", .least = 1, .greatest = 256});
  if (!isBounded(steps) || steps.least() < 1)
    return error() << "needs a range for the steps in a block, as in --dim=" << steps << "=1..512";
  // Those were about the whole signal.
  ExtentScope::forgetAssumptions();
  return Streamer(model, open[0], steps).run();
}

} // namespace ingot
