#include "compiler/passes/decompose/Decomposer.h"

namespace ingot {
namespace {

Values storedAll(Decomposer &b, ValueRange operands) {
  return llvm::map_to_vector(operands, [&](Value operand) { return b.stored(operand); });
}

/// Each branch is a loop that runs at most once.
Values decomposeIf(Decomposer &b, IfOp op) {
  Value holds = b.stored(op.getCondition());
  Value fails = b.map(holds, elementOf(holds), [](ArrayRef<Expr> x) {
    return select(equal(x[0], 0), x[0].constant(int64_t{1}), 0);
  });
  Values results;
  for (Value result : op.getResults())
    results.push_back(b.broadcast(b.scalar(storageOf(result), 0), shapeOf(result)));
  auto runIf = [&](Value condition, Region &branch) {
    results = b.repeatWhile(condition, results, [&](ValueRange) {
      Values yielded = b.decomposeRegion(branch, {});
      yielded.insert(yielded.begin(), b.scalar(elementOf(holds), 0));
      return yielded;
    });
  };
  runIf(holds, op.getThenRegion());
  runIf(fails, op.getElseRegion());
  return results;
}

Values decomposeWhile(Decomposer &b, WhileOp op) {
  return b.repeatWhile(b.stored(op.getCondition()), storedAll(b, op.getCarried()),
                       [&](ValueRange now) { return b.decomposeRegion(op.getRegion(), now); });
}

Values decomposeScan(Decomposer &b, ScanOp op) {
  return b.scan(op.getSteps(), storedAll(b, op.getInputs().take_front(op.getCarried())),
                storedAll(b, op.getInputs().drop_front(op.getCarried())),
                [&](ValueRange now) { return b.decomposeRegion(op.getRegion(), now); });
}

Value decomposeRequire(Decomposer &b, RequireOp op) {
  return b.require(b.stored(op.getInput()), b.stored(op.getCondition()),
                   [](Expr holds) { return notEqual(holds, 0); });
}

} // namespace

void addControl(Decompositions &table) {
  table.add(decomposeIf);
  table.add(decomposeWhile);
  table.add(decomposeScan);
  table.add(decomposeRequire);
}

} // namespace ingot
