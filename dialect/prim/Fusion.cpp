#include "dialect/prim/Fusion.h"

#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace ingot::prim {
namespace {

/// clamp(x + z, low, high) + d is clamp(x + (z + d), low + d, high + d). Where d takes a zero point
/// off again, as in the operator after a requantisation, both additions go.
LogicalResult cancelOffset(arith::AddIOp outer, PatternRewriter &rewriter) {
  auto upper = outer.getLhs().getDefiningOp<arith::MinSIOp>();
  auto lower = upper ? upper.getLhs().getDefiningOp<arith::MaxSIOp>() : nullptr;
  auto inner = lower ? lower.getLhs().getDefiningOp<arith::AddIOp>() : nullptr;
  if (!inner || !inner.hasNoSignedWrap() || !upper->hasOneUse())
    return failure();
  std::optional<int64_t> offset = constantOf(outer.getRhs()), zero = constantOf(inner.getRhs());
  std::optional<int64_t> low = constantOf(lower.getRhs()), high = constantOf(upper.getRhs());
  if (!offset || !zero || !low || !high || *offset != -*zero || !llvm::isInt<32>(*low + *offset) ||
      !llvm::isInt<32>(*high + *offset))
    return failure();
  ImplicitLocOpBuilder builder(outer.getLoc(), rewriter);
  rewriter.replaceOp(outer,
                     clamp({builder, inner.getLhs()}, *low + *offset, *high + *offset).value());
  return success();
}

/// The one value of a tensor that reads a single element of a constant.
TypedAttr uniformValue(const Access &access) {
  auto constant = access.root.getDefiningOp<ConstantOp>();
  auto dense = constant ? dyn_cast<DenseElementsAttr>(constant.getValue()) : nullptr;
  if (!dense || !dense.isSplat() || !access.layout.guards.empty())
    return {};
  Type element = dense.getElementType();
  if (isa<FloatType>(element))
    return scalarAttr(element, dense.getSplatValue<APFloat>().convertToFloat());
  APInt number = dense.getSplatValue<APInt>();
  return IntegerAttr::get(computeType(element), element.isUnsignedInteger()
                                                    ? static_cast<int64_t>(number.getZExtValue())
                                                    : number.getSExtValue());
}

void forwardArguments(Computation op) {
  auto builder = OpBuilder::atBlockBegin(&op.body());
  SmallVector<Access> seen;
  for (auto [extra, argument] : llvm::zip_equal(op.extras(), op.extraArguments())) {
    Access access = resolve(extra);
    auto *twin = llvm::find_if(seen, [&](const Access &other) {
      return other.root == access.root && other.layout == access.layout;
    });
    if (TypedAttr value = uniformValue(access))
      argument.replaceAllUsesWith(arith::ConstantOp::create(builder, op.getLoc(), value));
    else if (twin != seen.end())
      argument.replaceAllUsesWith(op.extraArguments()[twin - seen.begin()]);
    seen.push_back(std::move(access));
  }
}

void eraseDeadViews(Value tensor) {
  for (Operation *user : llvm::to_vector(tensor.getUsers())) {
    if (!isView(user))
      continue;
    eraseDeadViews(user->getResult(0));
    if (user->use_empty())
      user->erase();
  }
}

Computation dropUnusedResults(Computation op) {
  SmallVector<Value> kept;
  BitVector unused;
  for (Value result : op->getResults()) {
    eraseDeadViews(result);
    unused.push_back(result.use_empty());
    if (!result.use_empty())
      kept.push_back(result);
  }
  if (unused.none() || unused.all())
    return op;
  OpBuilder builder(op);
  Computation smaller = recreate(builder, op, op->getOperands(), ValueRange(kept).getTypes());
  smaller->getRegion(0).takeBody(op->getRegion(0));
  smaller.body().getTerminator()->eraseOperands(unused);
  for (auto [before, after] : llvm::zip_equal(kept, smaller->getResults()))
    before.replaceAllUsesWith(after);
  op->erase();
  return smaller;
}

bool isResultOf(Value tensor, Operation *op) { return underlying(tensor).getDefiningOp() == op; }

/// The one of the two whose kind and shape the fused computation takes, or null.
Computation chooseAnchor(Computation producer, Computation consumer) {
  auto fitsInto = [&](Computation guest, Computation host) {
    auto map = dyn_cast<MapOp>(*guest);
    return map && canReshape(map, host.shape());
  };
  if (fitsInto(consumer, producer))
    return producer;
  return fitsInto(producer, consumer) ? consumer : nullptr;
}

/// Replaces `op`'s results by tensors of the same elements under any shape.
void replace(Operation *op, ValueRange replacements) {
  PrimBuilder builder(op);
  builder.setInsertionPointAfterValue(replacements.front());
  for (auto [result, replacement] : llvm::zip_equal(op->getResults(), replacements))
    result.replaceAllUsesWith(builder.reshape(replacement, shapeOf(result)));
  op->erase();
}

} // namespace

Computation simplify(Computation op) {
  op = dropUnusedResults(op);
  forwardArguments(op);
  RewritePatternSet patterns(op.getContext());
  patterns.add(cancelOffset);
  (void)applyPatternsGreedily(
      op->getRegion(0), std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
  for (size_t i : llvm::reverse(llvm::seq(op.extras().size()))) {
    BlockArgument argument = op.extraArguments()[i];
    if (!argument.use_empty())
      continue;
    op.body().eraseArgument(argument.getArgNumber());
    op->eraseOperand(op.getNumSources() + i);
  }
  return op;
}

bool canReshape(MapOp op, ShapeRef shape) {
  return llvm::all_of(op.getOperands(), [&](Value operand) {
    return resolve(operand).layout.reshaped(shape).has_value();
  });
}

MapOp reshape(MapOp op, ShapeRef shape) {
  PrimBuilder builder(op);
  auto operands = llvm::map_to_vector(
      op.getOperands(), [&](Value operand) { return builder.reshape(operand, shape); });
  auto types = llvm::map_to_vector(op.getResults(),
                                   [&](Value result) -> Type { return withShape(result, shape); });
  auto reshaped = MapOp::create(builder, types, operands);
  reshaped.getRegion().takeBody(op.getRegion());
  replace(op, reshaped.getResults());
  return reshaped;
}

bool canFuse(Computation producer, Computation consumer) {
  for (OpOperand &use : consumer->getOpOperands()) {
    if (!isResultOf(use.get(), producer))
      continue;
    // Passing a value on in a register would skip its rounding to 16 bits.
    Access access = resolve(use.get());
    if (use.getOperandNumber() < consumer.getNumSources() || !access.isWhole() ||
        isView(access.root.getDefiningOp()) || isa<Float16Type, BFloat16Type>(elementOf(use.get())))
      return false;
  }
  return producer->getBlock() == consumer->getBlock() && chooseAnchor(producer, consumer);
}

Computation fuse(Computation producer, Computation consumer, Operation *position) {
  Computation anchor = chooseAnchor(producer, consumer);
  PrimBuilder builder(position);
  builder.setLoc(builder.getFusedLoc({producer.getLoc(), consumer.getLoc()}));

  auto body = std::make_unique<Block>();
  OpBuilder inside(builder.getContext());
  inside.setInsertionPointToEnd(body.get());
  IRMapping mapping;
  auto addArgument = [&](Value old) {
    mapping.map(old, body->addArgument(old.getType(), old.getLoc()));
  };
  if (anchor.getNumSources())
    addArgument(anchor.body().getArgument(0));

  SmallVector<Value> operands(anchor.sources()), yielded;
  SmallVector<Type> types;
  for (Computation part : {producer, consumer}) {
    for (auto [extra, argument] : llvm::zip_equal(part.extras(), part.extraArguments())) {
      if (isResultOf(extra, producer)) {
        mapping.map(argument, yielded[cast<OpResult>(underlying(extra)).getResultNumber()]);
        continue;
      }
      operands.push_back(builder.reshape(extra, anchor.shape()));
      addArgument(argument);
    }
    for (Operation &op : part.body().without_terminator())
      inside.clone(op, mapping);
    for (Value value : part.body().getTerminator()->getOperands())
      yielded.push_back(mapping.lookup(value));
    for (Value result : part->getResults())
      types.push_back(withShape(result, anchor.shape()));
  }
  YieldOp::create(inside, builder.getLoc(), yielded);

  Computation fused = recreate(builder, anchor, operands, types);
  fused->setLoc(builder.getLoc());
  fused->getRegion(0).push_back(body.release());
  size_t split = producer->getNumResults();
  replace(consumer, fused->getResults().drop_front(split));
  replace(producer, fused->getResults().take_front(split));
  return simplify(fused);
}

} // namespace ingot::prim
