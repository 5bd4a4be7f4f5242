// Decides what to fuse. Neither rule computes an element twice or can make a cycle.
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/Fusion.h"
#include "dialect/prim/Rewrite.h"

namespace ingot {
namespace {

using prim::Computation;

/// Roughly how many instructions a body is, with one for each load.
int64_t weight(Computation op) {
  int64_t total = op->getNumOperands();
  for (Operation &inner : op.body().without_terminator()) {
    if (isa<math::ExpOp, math::TanhOp>(inner))
      total += 14;
    else if (!isa<arith::ConstantOp>(inner))
      ++total;
  }
  return total;
}

/// The body of a product is repeated for each register of its tile, and every tensor of a kernel
/// takes an address register.
bool isSmallEnough(Computation a, Computation b) {
  constexpr int64_t epilogueWeight = 80, mapWeight = 400, mostTensors = 24;
  bool repeats = isa<prim::ContractOp, prim::BlockContractOp>(a) ||
                 isa<prim::ContractOp, prim::BlockContractOp>(b);
  int64_t tensors =
      a->getNumOperands() + a->getNumResults() + b->getNumOperands() + b->getNumResults();
  return tensors <= mostTensors && weight(a) + weight(b) <= (repeats ? epilogueWeight : mapWeight);
}

/// A reshape that does not compose with the view under it, as in a tile, forces a copy. A map can
/// take that view's shape instead.
void followUncomposedView(prim::MapOp map) {
  for (Value operand : map.getOperands()) {
    prim::Access access = prim::resolve(operand);
    if (prim::isView(access.root.getDefiningOp()) && access.isWhole() &&
        operand.getDefiningOp<prim::ReshapeOp>() && prim::canReshape(map, shapeOf(access.root)))
      return (void)prim::reshape(map, Shape(shapeOf(access.root)));
  }
}

/// Whether a map, such as a dequantisation, costs less than the bytes that it adds to its operand.
/// It should then join its reader, not its operand's writer.
bool onlyWidens(prim::MapOp map) {
  constexpr int64_t heaviest = 5;
  return map.getNumOperands() == 1 && map.getNumResults() == 1 && weight(map) <= heaviest &&
         byteWidth(elementOf(map.getResult(0))) > byteWidth(elementOf(map.getOperand(0)));
}

class BlockFuser {
public:
  explicit BlockFuser(Block &block) : block(block) {
    for (Operation &op : block)
      if (!prim::isView(&op) && !isa<prim::ConstantOp, prim::ParameterOp>(op))
        record(&op, order.size());
    for (prim::MeasureOp measure : block.getOps<prim::MeasureOp>())
      stageEnds.push_back(places[measure]);
  }

  void run() {
    for (Operation *op : order)
      if (auto map = dyn_cast_if_present<prim::MapOp>(op); map && onlyWidens(map))
        sink(map);
    for (bool changed = true; changed;) {
      changed = false;
      for (Operation *op : order)
        if (auto map = dyn_cast_if_present<prim::MapOp>(op))
          changed |= raise(map);
      for (Operation *op : llvm::reverse(order))
        if (auto map = dyn_cast_if_present<prim::MapOp>(op))
          changed |= sink(map);
    }
  }

private:
  void record(Operation *op, size_t place) {
    order.resize(std::max(order.size(), place + 1));
    order[place] = op;
    places[op] = place;
  }

  /// Fuses a map into the last op that it reads from. All its other operands are ready by then.
  bool raise(Computation map) {
    Operation *last = nullptr;
    for (Value operand : map->getOperands()) {
      Operation *op = prim::underlying(operand).getDefiningOp();
      if (op && op->getBlock() == &block && !isa<prim::ConstantOp, prim::ParameterOp>(op) &&
          (!last || places[op] > places[last]))
        last = op;
    }
    // It may need a dimension that is not known before its own stage.
    auto *next = llvm::upper_bound(stageEnds, last ? places[last] : 0);
    return (next == stageEnds.end() || *next > places[map]) &&
           tryFuse(dyn_cast_if_present<Computation>(last), map, last);
  }

  /// Fuses a map into the first op that reads from it. Nothing needs its results before then.
  bool sink(Computation map) {
    Operation *first = nullptr;
    for (Value result : map->getResults()) {
      for (OpOperand *use : prim::readersOf(result)) {
        Operation *op = block.findAncestorOpInBlock(*use->getOwner());
        if (!first || places[op] < places[first])
          first = op;
      }
    }
    return tryFuse(map, dyn_cast_if_present<Computation>(first), first);
  }

  bool tryFuse(Computation producer, Computation consumer, Operation *position) {
    if (!producer || !consumer || !isSmallEnough(producer, consumer) ||
        !prim::canFuse(producer, consumer))
      return false;
    size_t place = places[position];
    order[places[producer]] = order[places[consumer]] = nullptr;
    record(prim::fuse(producer, consumer, position), place);
    return true;
  }

  Block &block;
  /// The block's ops but for views and constants; null where one was fused away.
  std::vector<Operation *> order;
  DenseMap<Operation *, size_t> places;
  SmallVector<size_t> stageEnds;
};

} // namespace

void fuseMaps(func::FuncOp model) {
  prim::eraseDeadOps(model);
  SmallVector<Block *> blocks{&model.front()};
  SmallVector<Computation> computations;
  for (Operation *op : prim::tensorOps(model)) {
    if (auto scan = dyn_cast<prim::ScanOp>(op))
      blocks.push_back(scan.getBody());
    else if (auto computation = dyn_cast<Computation>(op))
      computations.push_back(computation);
  }
  for (Computation op : computations)
    if (auto map = dyn_cast<prim::MapOp>(*prim::simplify(op)))
      followUncomposedView(map);
  for (Block *block : blocks)
    BlockFuser(*block).run();
  prim::placeViews(model);
  prim::eraseDeadOps(model);
}

} // namespace ingot
