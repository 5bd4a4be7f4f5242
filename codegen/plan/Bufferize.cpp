// Each block is visited twice. Backward, every op that needs a tensor in a certain place (an
// output, kept state, a part of a concat, an entry of a scan, a value to update in place) asks its
// producer to write it there.
// Forward, launches are listed, with a copy wherever a producer could not.
#include "codegen/plan/Plan.h"

#include "dialect/prim/Rewrite.h"

namespace ingot::plan {
namespace {

/// Whether the result of the same number starts as a copy of this operand, and is then updated.
bool isUpdated(OpOperand &use) {
  if (auto scan = dyn_cast<prim::ScanOp>(use.getOwner()))
    return use.getOperandNumber() < scan.getCarried();
  return isa<prim::ScatterOp>(use.getOwner()) && use.getOperandNumber() == 0;
}

bool needsDense(OpOperand &use) {
  return isa<prim::BlockContractOp>(use.getOwner()) &&
         llvm::is_contained({1U, 2U}, use.getOperandNumber());
}

class Bufferizer {
public:
  explicit Bufferizer(Plan &plan) : plan(plan) {}

  void run(func::FuncOp function) {
    size_t measures = 0;
    for (Operation *op : prim::tensorOps(function)) {
      order.try_emplace(op, order.size());
      stageOf[op] = measures;
      measures += isa<prim::MeasureOp>(op);
      if (!prim::isView(op))
        llvm::for_each(op->getOperands(), [&](Value operand) { noteCopiedViews(operand); });
    }
    Interface interface(function);
    SmallVector<Reference> arguments, results;
    for (auto [i, port] : llvm::enumerate(interface.inputs))
      arguments.push_back(allocate(port.type, Space::Input, i));
    for (auto [i, port] : llvm::enumerate(interface.outputs)) {
      auto offset = function.getResultAttrOfType<IntegerAttr>(i, blockOffset);
      results.push_back(
          allocate(port.type, Space::Output, offset ? 0 : i, offset ? offset.getInt() : 0));
    }
    for (const Port &port : interface.state) {
      arguments.push_back(allocate(port.type, Space::State, 0, port.keptOffset));
      if (Buffer &rows = *arguments.back().buffer; port.history) {
        rows.offset += bufferAlignment;
        rows.bytes = port.keptBytes() - bufferAlignment;
        rows.isRing = true;
      }
      results.push_back(arguments.back());
      // A cache or a history uses some of its rows.
      arguments.back().layout =
          prim::Layout::dense(shapeOf(function.getArgument(arguments.size() - 1)));
      results.back().layout =
          prim::Layout::dense(shapeOf(function.front().back().getOperand(results.size() - 1)));
    }
    std::vector<Command> last = lower(function.front(), arguments, results);
    plan.stages.emplace_back().commands = std::move(last);
  }

private:
  Reference allocate(RankedTensorType type, Space space = Space::Arena, unsigned index = 0,
                     int64_t offset = 0) {
    Type element = type.getElementType();
    plan.buffers.push_back(
        {space, index, offset, product(shapeOf(type)) * byteWidth(element), element});
    return {&plan.buffers.back(), prim::Layout::dense(shapeOf(type)), {}};
  }

  void noteCopiedViews(Value tensor) {
    for (Value root = prim::resolve(tensor).root; prim::isView(root.getDefiningOp());
         root = prim::resolve(root).root)
      copiedViews.insert(root.getDefiningOp());
  }

  /// Where a root's elements can be read, side by side.
  Reference homeOf(Value root) {
    SmallVector<Reference, 1> &known = places[root];
    for (const Reference &place : known)
      if (place.layout.isContiguous())
        return place;
    if (auto parameter = root.getDefiningOp<prim::ParameterOp>())
      return known.emplace_back(
          allocate(tensorTypeOf(root), Space::Parameters, 0,
                   parameter->getAttrOfType<IntegerAttr>(blockOffset).getInt()));
    auto constant = root.getDefiningOp<prim::ConstantOp>();
    return known.emplace_back(
        constant ? allocate(tensorTypeOf(root), Space::Weights, 0,
                            plan.weights.add(ElementBytes(constant.getValue()).bytes()))
                 : allocate(tensorTypeOf(root)));
  }

  void addHomeIfRead(Value root) {
    if (llvm::any_of(prim::readersOf(root), [&](OpOperand *use) {
          Value seen = prim::resolve(use->get()).root;
          return seen == root ? !granted.contains(use)
                              : !writtenViews.contains(seen.getDefiningOp());
        }))
      homeOf(root);
  }

  Reference read(Value tensor) {
    prim::Access access = prim::resolve(tensor);
    Reference home = homeOf(access.root);
    access.layout.offset.constant += home.layout.offset.constant;
    return {home.buffer, access.layout, home.loopStrides};
  }

  /// Asks the producer of what `use` reads to write it to `target` as well.
  void request(OpOperand &use, const Reference &target) {
    prim::Access access = prim::resolve(use.get());
    Operation *producer = access.root.getDefiningOp();
    if (!producer || producer->getBlock() != use.getOwner()->getBlock() || !access.isWhole() ||
        isa<prim::ConstantOp, prim::ParameterOp>(producer) ||
        stageOf[producer] != stageOf[use.getOwner()])
      return;
    std::optional<prim::Layout> layout = target.layout.reshaped(shapeOf(access.root));
    if (!layout)
      return;
    // A loop's condition stays in the arena, where a host looks for it.
    if (auto scan = dyn_cast<prim::ScanOp>(producer);
        scan && !scan.getSteps() && access.root == scan.getResult(0))
      return;
    // These write to one place only, and their other readers need that to be contiguous.
    if (isa<prim::ConcatOp, prim::ScanOp, prim::ScatterOp, prim::SortOp>(producer)) {
      bool mayStride = isa<prim::ConcatOp>(producer) && prim::readersOf(access.root).size() == 1;
      if (!places[access.root].empty() || (!layout->isContiguous() && !mayStride))
        return;
    }
    places[access.root].push_back({target.buffer, *layout, target.loopStrides});
    granted.insert(&use);
  }

  /// An attention stores each query by itself, so it can put them where a copy would: with its
  /// heads side by side.
  void requestTransposed(Operation *view) {
    prim::Access access = prim::resolve(view->getResult(0));
    auto attention = access.root.getDefiningOp<prim::AttentionOp>();
    if (!attention || attention->getBlock() != view->getBlock() ||
        stageOf[attention] != stageOf[view] || !places[view->getResult(0)].empty() ||
        !access.layout.guards.empty() || access.layout.offset.constant != 0)
      return;
    prim::Layout source = prim::Layout::dense(shapeOf(access.root)), target = source;
    prim::Layout copy = prim::Layout::dense(access.layout.shape);
    for (int64_t axis : llvm::seq(source.rank())) {
      auto same = llvm::filter_to_vector(llvm::seq(copy.rank()), [&](int64_t other) {
        return copy.shape[other] == source.shape[axis] &&
               access.layout.stride(other) == source.stride(axis);
      });
      if (source.shape[axis] == 1)
        continue;
      if (same.size() != 1)
        return;
      target.offset.strides[axis] = copy.stride(same.front());
    }
    if (product(copy.shape) != product(source.shape) || target.offset.strides.back() != 1)
      return;
    places[access.root].push_back({homeOf(view->getResult(0)).buffer, target, {}});
    copiedViews.erase(view);
    writtenViews.insert(view);
  }

  /// Whether the producer of `next` may write it over `old`, an argument of its block.
  bool mayOverwrite(BlockArgument old, Value next) {
    Value root = prim::resolve(next).root;
    Operation *writer = root.getDefiningOp();
    if (!writer || writer->getBlock() != old.getOwner() || isa<prim::ConcatOp>(writer))
      return false;
    return llvm::all_of(prim::readersOf(old), [&](OpOperand *use) {
      if (order[old.getOwner()->findAncestorOpInBlock(*use->getOwner())] < order[writer])
        return true;
      if (use->getOwner() != writer || !prim::resolve(use->get()).isWhole())
        return false;
      unsigned operand = use->getOperandNumber();
      if (isUpdated(*use))
        return operand == cast<OpResult>(root).getResultNumber();
      auto computation = dyn_cast<prim::Computation>(writer);
      return computation && operand >= computation.getNumSources();
    });
  }

  /// Asks for the first value of a result in that result's place, if nothing reads it later.
  void requestInPlace(OpOperand &use, ArrayRef<Reference> arguments) {
    Operation *op = use.getOwner();
    Reference home = homeOf(op->getResult(use.getOperandNumber()));
    for (auto [old, place] : llvm::zip_equal(op->getBlock()->getArguments(), arguments))
      if (place.buffer == home.buffer && !mayOverwrite(old, use.get()))
        return;
    if (llvm::all_of(prim::readersOf(prim::resolve(use.get()).root), [&](OpOperand *other) {
          return other == &use || order[other->getOwner()] < order[op];
        }))
      request(use, home);
  }

  Reference partOf(prim::ConcatOp concat, unsigned part) {
    Reference whole = places[concat].empty() ? homeOf(concat) : places[concat].front();
    int64_t axis = concat.getAxis();
    Shape &begins = partBegins.try_emplace(concat, Shape{0}).first->second;
    while (begins.size() <= part + 1)
      begins.push_back(begins.back() + shapeOf(concat.getParts()[begins.size() - 1])[axis]);
    whole.layout = whole.layout.sliced(axis, begins[part], begins[part + 1] - begins[part]);
    return whole;
  }

  static void addCopy(std::vector<Command> &commands, Location location, const Reference &from,
                      const Reference &to) {
    if (from != to && product(to.layout.shape) != 0)
      commands.emplace_back(Launch{nullptr, location, {from}, {to}, {0}});
  }

  void startUpdate(std::vector<Command> &commands, OpOperand &use) {
    Reference home = homeOf(use.getOwner()->getResult(use.getOperandNumber()));
    if (!granted.contains(&use))
      addCopy(commands, use.getOwner()->getLoc(), read(use.get()), home);
  }

  void addLaunch(std::vector<Command> &commands, Operation *op) {
    if (product(shapeOf(op->getResult(0))) == 0)
      return;
    Launch launch{op, op->getLoc(), {}, {}, {}};
    for (OpOperand &use : op->getOpOperands())
      if (isUpdated(use))
        startUpdate(commands, use);
      else if (needsDense(use) && !read(use.get()).layout.isContiguous())
        launch.inputs.push_back(copyToArena(commands, op->getLoc(), use.get()));
      else
        launch.inputs.push_back(read(use.get()));
    for (OpResult result : op->getResults()) {
      // A sort works in both of its results.
      isa<prim::SortOp>(op) ? (void)homeOf(result) : addHomeIfRead(result);
      launch.outputs.append(places[result]);
      launch.resultOfOutput.resize(launch.outputs.size(), result.getResultNumber());
    }
    // The last group of a packed product may reach past its operand, under weights of zero.
    // A lone f16 is read as a word.
    auto packed = dyn_cast<prim::PackedContractOp>(op);
    if (packed && (shapeOf(packed.getLhs()).back() % packed.getGroup() != 0 ||
                   elementOf(packed.getLhs()).isF16()))
      launch.inputs.front().buffer->bytes += sizeof(int32_t);
    commands.emplace_back(std::move(launch));
  }

  void lower(std::vector<Command> &commands, prim::ScanOp scan) {
    auto entryOf = [&](Reference sequence) {
      sequence.loopStrides.resize(depth);
      sequence.loopStrides.push_back(sequence.layout.stride(0));
      sequence.layout.shape.erase(sequence.layout.shape.begin());
      sequence.layout.offset.strides.erase(sequence.layout.offset.strides.begin());
      return sequence;
    };
    SmallVector<Reference> arguments, results;
    for (auto [i, result] : llvm::enumerate(scan.getResults()))
      results.push_back(i < scan.getCarried() ? homeOf(result) : entryOf(homeOf(result)));
    for (auto [i, operand] : llvm::enumerate(scan.getOperands())) {
      if (i < scan.getCarried()) {
        startUpdate(commands, scan->getOpOperand(i));
        arguments.push_back(results[i]);
        continue;
      }
      Reference source = read(operand);
      if (!source.layout.guards.empty() || !entryOf(source).layout.isContiguous())
        source = copyToArena(commands, scan.getLoc(), operand);
      arguments.push_back(entryOf(source));
    }
    ++depth;
    std::vector<Command> body = lower(*scan.getBody(), arguments, results);
    --depth;
    if (!body.empty())
      commands.emplace_back(Repeat{scan.getSteps().value_or(1), std::move(body),
                                   scan.getSteps() ? std::nullopt : std::optional(results.front()),
                                   /*isParallel=*/false, /*isIndependent=*/scan.getCarried() == 0});
  }

  Reference copyToArena(std::vector<Command> &commands, Location location, Value tensor) {
    Reference copy = allocate(tensorTypeOf(tensor));
    addCopy(commands, location, read(tensor), copy);
    return copy;
  }

  void lower(std::vector<Command> &commands, Operation &op) {
    if (isa<prim::Computation, prim::ScatterOp, prim::SortOp, prim::IotaOp, prim::AttentionOp>(op))
      return addLaunch(commands, &op);
    if (auto measure = dyn_cast<prim::MeasureOp>(op)) {
      Buffer *values = copyToArena(commands, op.getLoc(), measure.getValues()).buffer;
      return plan.stages.push_back({std::exchange(commands, {}), measure.getDimensions(), values});
    }
    if (auto scan = dyn_cast<prim::ScanOp>(op))
      return lower(commands, scan);
    if (copiedViews.contains(&op)) {
      Value view = op.getResult(0);
      Reference source = read(view);
      addHomeIfRead(view);
      for (const Reference &place : places[view])
        addCopy(commands, op.getLoc(), source, place);
    } else if (auto concat = dyn_cast<prim::ConcatOp>(op)) {
      for (OpOperand &part : op.getOpOperands())
        if (!granted.contains(&part))
          addCopy(commands, op.getLoc(), read(part.get()), partOf(concat, part.getOperandNumber()));
    }
  }

  /// Puts a concat that adds rows to `old` in that one's place, so that only the new rows are
  /// written. Nothing reads those before the run has succeeded, so any stage may write them.
  void appendInPlace(BlockArgument old, OpOperand &next, const Reference &place) {
    auto concat = next.get().getDefiningOp<prim::ConcatOp>();
    if (!concat || concat.getAxis() != 0 || concat.getParts().front() != old ||
        !places[concat].empty())
      return;
    places[concat].push_back(place);
    granted.insert(&next);
  }

  /// A result whose place is also an argument's is that argument's next value.
  std::vector<Command> lower(Block &block, ArrayRef<Reference> arguments,
                             ArrayRef<Reference> results) {
    for (auto [argument, place] : llvm::zip_equal(block.getArguments(), arguments))
      places[argument] = {place};
    auto indexOf = [&](ArrayRef<Reference> all, const Reference &place) -> std::optional<size_t> {
      const auto *found = llvm::find_if(all, [&](const Reference &other) {
        return depth == 0 ? other.buffer == place.buffer : other == place;
      });
      return found == all.end() ? std::nullopt : std::optional(found - all.begin());
    };
    Operation *end = block.getTerminator();
    for (auto [use, place] : llvm::zip_equal(end->getOpOperands(), results))
      if (std::optional<size_t> old = indexOf(arguments, place))
        appendInPlace(block.getArgument(*old), use, place);
    for (auto [use, place] : llvm::zip_equal(end->getOpOperands(), results)) {
      std::optional<size_t> old = indexOf(arguments, place);
      if (!granted.contains(&use) && (!old || mayOverwrite(block.getArgument(*old), use.get())))
        request(use, place);
    }
    for (Operation &op : llvm::reverse(block)) {
      if (copiedViews.contains(&op))
        requestTransposed(&op);
      for (OpOperand &use : op.getOpOperands()) {
        if (auto concat = dyn_cast<prim::ConcatOp>(op))
          request(use, partOf(concat, use.getOperandNumber()));
        else if (isUpdated(use))
          requestInPlace(use, arguments);
      }
    }

    std::vector<Command> commands, overwrites;
    for (Operation &op : block.without_terminator())
      lower(commands, op);
    // Old values are all read before any is overwritten.
    for (auto [use, place] : llvm::zip_equal(end->getOpOperands(), results)) {
      if (granted.contains(&use))
        continue;
      Location location = use.get().getLoc();
      Reference source = read(use.get());
      bool isCarried = indexOf(arguments, place).has_value();
      auto old = dyn_cast<BlockArgument>(prim::resolve(use.get()).root);
      if (isCarried && source != place && old && old.getOwner() == &block &&
          indexOf(results, arguments[old.getArgNumber()]))
        source = copyToArena(commands, location, use.get());
      addCopy(isCarried ? overwrites : commands, location, source, place);
    }
    llvm::append_range(commands, overwrites);
    return commands;
  }

  Plan &plan;
  /// Everywhere that a root is stored.
  DenseMap<Value, SmallVector<Reference, 1>> places;
  /// The uses whose requests were met.
  DenseSet<OpOperand *> granted;
  /// Views that need memory of their own, which a copy fills, or else their source's producer.
  DenseSet<Operation *> copiedViews, writtenViews;
  DenseMap<Operation *, size_t> order, stageOf;
  /// Where along its axis each part of a concat begins, as far as has been asked.
  DenseMap<Operation *, Shape> partBegins;
  /// How many scans enclose the block in hand.
  size_t depth = 0;
};

/// With some to spare, for the tables that a back end adds.
int64_t roomForConstants(func::FuncOp function) {
  int64_t bytes = 0;
  DenseSet<Attribute> seen;
  for (Operation *op : prim::tensorOps(function))
    if (auto constant = dyn_cast<prim::ConstantOp>(op);
        constant && seen.insert(constant.getValue()).second)
      bytes += roundUp(byteSize(constant), bufferAlignment);
  return bytes + bytes / 64;
}

} // namespace

Plan bufferize(func::FuncOp function, Weights weights) {
  Plan plan;
  plan.weights = std::move(weights);
  // Most constants of a later variant are there already.
  if (plan.weights.bytes().empty())
    plan.weights.reserve(roomForConstants(function));
  Bufferizer(plan).run(function);
  return plan;
}

} // namespace ingot::plan
