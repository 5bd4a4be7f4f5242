// Finds attention in whatever form it is spelled: a product, any maps, a softmax and a product.
// Masks, biases, windows and caps are all among those maps, which become the body of its scores.
#include "compiler/passes/primitives/Passes.h"
#include "compiler/passes/primitives/Sight.h"
#include "dialect/prim/Fusion.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace ingot {
namespace {

using prim::Access;
using prim::Computation;
using prim::Layout;

/// The computation whose one result `tensor` is all of, with the same last axis.
template <typename Op>
Op producerOf(Value tensor) {
  Access access = prim::resolve(tensor);
  auto op = access.root.getDefiningOp<Op>();
  return op && op->getNumResults() == 1 && access.isWhole() && rankOf(access.root) > 0 &&
                 shapeOf(access.root).back() == shapeOf(tensor).back()
             ? op
             : nullptr;
}

/// Whether a body is these ops, beside its constants.
template <typename... Ops>
bool computes(Operation *op, size_t operands) {
  SmallVector<TypeID> kinds;
  for (Operation &inner : op->getRegion(0).front().without_terminator())
    if (!isa<arith::ConstantOp>(inner))
      kinds.push_back(inner.getName().getTypeID());
  return op->getNumOperands() == operands && kinds == SmallVector<TypeID>{TypeID::get<Ops>()...};
}

/// Whether `op` reduces the last axis of `source`, and `tensor` repeats the result along it.
prim::ReduceOp rowReduction(Value tensor, kernel::Combiner combiner, Value source) {
  Access access = prim::resolve(tensor);
  auto op = access.root.getDefiningOp<prim::ReduceOp>();
  return op && op.getCombiner() == combiner && op.getSource() == source &&
                 shapeOf(access.root) == shapeOf(source).drop_back() &&
                 access.layout.guards.empty() &&
                 access.layout.offset == Layout::dense(joined(shapeOf(access.root), 1)).offset
             ? op
             : nullptr;
}

/// What `weights` are the softmax of, along their last axis, or null.
Value softmaxInput(Value weights) {
  auto scaled = producerOf<prim::MapOp>(weights);
  if (!scaled || !computes<arith::MulFOp>(scaled, 2))
    return {};
  Value powers = scaled.getOperand(0);
  auto exp = powers.getDefiningOp<prim::MapOp>();
  prim::ReduceOp sum = rowReduction(scaled.getOperand(1), kernel::Combiner::Sum, powers);
  if (!exp || !computes<arith::SubFOp, math::ExpOp>(exp, 2) || !sum ||
      !computes<arith::DivFOp>(sum, 1) ||
      !matchPattern((*sum.getBody()->getOps<arith::DivFOp>().begin()).getLhs(), m_OneFloat()))
    return {};
  Value scores = exp.getOperand(0);
  auto difference = *exp.getBody()->getOps<arith::SubFOp>().begin();
  prim::ReduceOp peak = rowReduction(exp.getOperand(1), kernel::Combiner::Max, scores);
  return peak && computes<>(peak, 1) && difference.getLhs() == exp.getBody()->getArgument(0)
             ? scores
             : Value();
}

/// `x`, if `tensor` is `isnan(x) ? 0 : x`.
Value withNan(Value tensor) {
  auto choice = producerOf<prim::MapOp>(tensor);
  if (!choice || !computes<arith::CmpIOp, arith::SelectOp>(choice, 2))
    return {};
  auto pick = *choice.getBody()->getOps<arith::SelectOp>().begin();
  auto holds = *choice.getBody()->getOps<arith::CmpIOp>().begin();
  auto test = producerOf<prim::MapOp>(choice.getOperand(0));
  if (holds.getPredicate() != arith::CmpIPredicate::ne || !matchPattern(holds.getRhs(), m_Zero()) ||
      !matchPattern(pick.getTrueValue(), m_PosZeroFloat()) || !test ||
      !computes<arith::CmpFOp, arith::SelectOp>(test, 1) ||
      test.getOperand(0) != choice.getOperand(1))
    return {};
  auto differs = *test.getBody()->getOps<arith::CmpFOp>().begin();
  auto truth = *test.getBody()->getOps<arith::SelectOp>().begin();
  return differs.getPredicate() == arith::CmpFPredicate::UNE &&
                 differs.getLhs() == differs.getRhs() &&
                 matchPattern(truth.getTrueValue(), m_One()) &&
                 matchPattern(truth.getFalseValue(), m_Zero())
             ? choice.getOperand(1)
             : Value();
}

/// A product of stacks of float matrices, whose sums start from zero.
bool isPlainProduct(prim::ContractOp op) {
  int64_t rank = rankOf(op.getInit());
  prim::ConstantOp init = prim::constantUnder(op.getInit());
  auto zero = init ? dyn_cast<SplatElementsAttr>(init.getValue()) : nullptr;
  return rank >= 2 && rankOf(op.getLhs()) == rank + 1 && op.getNumResults() == 1 &&
         elementOf(op.getInit()).isF32() && computes<>(op, 3) && zero &&
         zero.getSplatValue<APFloat>().isZero() &&
         !prim::resolve(op.getLhs()).layout.variesAlong(rank - 1) &&
         !prim::resolve(op.getRhs()).layout.variesAlong(rank - 2);
}

/// A product's operand as a stack of matrices: without the axis along which it is repeated, which
/// counts from the end.
Access matricesOf(Value operand, int64_t repeated) {
  Access access = prim::resolve(operand);
  Layout one = access.layout.sliced(access.layout.rank() + repeated, 0, 1);
  Shape shape = one.shape;
  shape.erase(shape.end() + repeated);
  access.layout = one.reshaped(shape).value();
  return access;
}

class AttentionFuser {
public:
  explicit AttentionFuser(prim::ContractOp mix) : mix(mix), builder(mix) {}

  bool match() {
    if (!isPlainProduct(mix))
      return false;
    Access read = matricesOf(mix.getLhs(), -2);
    if (!read.isWhole() || rankOf(read.root) == 0 ||
        shapeOf(read.root).back() != read.layout.shape.back())
      return false;
    Value weights = skipCopies(read.root);
    if (Value kept = withNan(weights)) {
      zeroesNan = true;
      weights = skipCopies(kept);
    }
    scores = softmaxInput(weights);
    return scores && findProduct(scores) && !prim::isWeights(dots.getRhs()) &&
           !prim::isWeights(mix.getRhs()) && dots->getBlock() == mix->getBlock();
  }

  bool pays(const AttentionPolicy &policy) {
    // What a CPU's kernel keeps on the stack grows with the widths.
    constexpr int64_t leastWidth = 8, mostWidths = 512;
    Extent depth = shapeOf(dots.getLhs()).back(), width = shapeOf(mix.getResult(0)).back();
    ShapeRef all = shapeOf(dots.getResult(0));
    if (depth.isOpen() || width.isOpen() || std::min(depth, width) < leastWidth ||
        depth + width > mostWidths || product(all) == 0)
      return false;
    return (product(all.take_back(2)).greatest() >= policy.leastScores &&
            std::max(depth, width) <= policy.mostWidth) ||
           (policy.takesCaches && all.back().isOpen());
  }

  void rewrite() {
    // Of the ways to see the leading axes, takes the one that leaves the fewest copies.
    std::optional<Operands> best;
    for (const Shape &shape : scoreShapes())
      if (std::optional<Operands> next = operandsFor(shape);
          next && (!best || next->copies < best->copies))
        best = std::move(next);
    if (!best)
      return;

    builder.setLoc(builder.getFusedLoc({dots.getLoc(), scores.getLoc(), mix.getLoc()}));
    auto body = std::make_unique<Block>();
    prim::PrimBuilder inside(builder.getLoc(), builder.getContext());
    inside.setInsertionPointToEnd(body.get());
    Expr dot = Expr(inside, body->addArgument(builder.getF32Type(), builder.getLoc()));
    prim::YieldOp::create(inside, buildScore(inside, (dot * best->factor).value(), best->scores));

    auto viewOf = [&](const Access &access) { return builder.view(access); };
    SmallVector<Value> sources = llvm::map_to_vector(best->sources, viewOf);
    Shape shape = joined(ShapeRef(best->scores).drop_back(), shapeOf(sources[2]).back());
    auto op = prim::AttentionOp::create(builder, withShape(mix.getResult(0), shape), sources[0],
                                        sources[1], sources[2], llvm::map_to_vector(extras, viewOf),
                                        zeroesNan);
    op.getRegion().push_back(body.release());
    mix.getResult(0).replaceAllUsesWith(builder.reshape(op, shapeOf(mix.getResult(0))));
  }

private:
  struct Operands {
    Shape scores;
    SmallVector<Access, 0> sources;
    float factor = 1;
    int64_t copies = 0;
  };

  static Value skipCopies(Value tensor) {
    auto scaling = asScaling(producerOf<prim::MapOp>(tensor));
    return scaling && scaling->first == 1 ? skipCopies(scaling->second) : tensor;
  }

  static bool mayInline(prim::MapOp map) {
    return map && map.getNumResults() == 1 && map.getBody()->getOps<prim::LookupOp>().empty() &&
           !isa<Float16Type>(elementOf(map.getResult(0)));
  }

  /// Follows maps back to the product of queries and keys, and notes those on the way.
  bool findProduct(Value tensor, int depth = 0) {
    constexpr int deepest = 8;
    if (auto product = producerOf<prim::ContractOp>(tensor))
      return isPlainProduct(product) && elementOf(tensor).isF32() &&
             (dots = dots ? dots : product) == product;
    auto map = producerOf<prim::MapOp>(tensor);
    if (!mayInline(map) || depth > deepest)
      return false;
    bool isFound = false;
    for (Value operand : map.getOperands())
      isFound |= findProduct(operand, depth + 1);
    return isFound && (chain.insert(map), true);
  }

  /// The shapes that the scores have had; and those with an axis of heads as groups that share
  /// their keys.
  SmallVector<Shape> scoreShapes() {
    constexpr int64_t mostHeads = 256;
    SmallVector<Shape> shapes{shapeOf(dots.getResult(0))};
    for (Operation *op : chain)
      if (ShapeRef own = shapeOf(op->getResult(0));
          own.take_back(2) == ShapeRef(shapes[0]).take_back(2) && !llvm::is_contained(shapes, own))
        shapes.emplace_back(own);
    for (Shape shape : SmallVector<Shape>(shapes)) {
      Extent heads = shape.size() > 2 ? shape.end()[-3] : Extent(1);
      for (int64_t groups = 2; !heads.isOpen() && heads <= mostHeads && groups < heads; ++groups) {
        if (heads % groups != 0)
          continue;
        Shape &split = shapes.emplace_back(shape);
        split.end()[-3] = groups;
        split.insert(split.end() - 2, heads / groups);
      }
    }
    return shapes;
  }

  std::optional<Operands> operandsFor(const Shape &shape) {
    Operands operands{shape,
                      {matricesOf(dots.getLhs(), -2), matricesOf(dots.getRhs(), -3),
                       matricesOf(mix.getRhs(), -3)}};
    Layout &values = operands.sources[2].layout;
    std::swap(values.shape.back(), values.shape.end()[-2]);
    std::swap(values.offset.strides.back(), values.offset.strides.end()[-2]);
    for (auto [i, source] : llvm::enumerate(operands.sources)) {
      Shape own = joined(ShapeRef(shape).drop_back(2), ShapeRef(source.layout.shape).take_back(2));
      std::optional<Layout> layout = source.layout.reshaped(own);
      if (!layout || !layout->guards.empty() || product(own) != product(source.layout.shape) ||
          own.end()[-2] != shape.end()[i == 0 ? -2 : -1])
        return std::nullopt;
      source.layout = *layout;
      // A scale of the values stays where it is.
      float factor = 1;
      if (Access seen = lookThrough(source, factor); i < 2 || factor == 1) {
        source = seen;
        operands.factor *= factor;
      }
      operands.copies += prim::isView(source.root.getDefiningOp());
    }
    for (Operation *op : chain) {
      for (Value operand : op->getOperands()) {
        std::optional<Layout> layout = prim::resolve(operand).layout.reshaped(shape);
        if (!layout || !layout->guards.empty())
          return std::nullopt;
      }
    }
    return operands;
  }

  Value buildScore(prim::PrimBuilder &inside, Value dot, const Shape &shape) {
    known.emplace_back(Access{dots.getResult(0), Layout::dense(shape)}, dot);
    return element(inside, {prim::resolve(scores).root, Layout::dense(shape)});
  }

  /// The element that a score reads through `access`. What has one for each query and key, as a
  /// causal mask does, is computed again rather than stored.
  Value element(prim::PrimBuilder &inside, const Access &access) {
    constexpr size_t longestBody = 96;
    for (const auto &[other, value] : known)
      if (other.root == access.root && other.layout == access.layout)
        return value;

    const Layout &layout = access.layout;
    auto map = access.root.getDefiningOp<prim::MapOp>();
    bool isSquare = layout.variesAlong(layout.rank() - 1) && layout.variesAlong(layout.rank() - 2);
    SmallVector<Access, 0> operands;
    if (chain.contains(map) ||
        (mayInline(map) && isSquare && inside.getBlock()->getOperations().size() < longestBody)) {
      for (Value operand : map.getOperands()) {
        Access own = prim::resolve(operand);
        if (auto seen =
                access.isWhole() ? own.layout.reshaped(layout.shape) : compose(layout, own.layout);
            seen && seen->guards.empty())
          operands.push_back({own.root, *seen});
      }
    }
    if (!map || operands.empty() || operands.size() != map.getNumOperands()) {
      extras.push_back(access);
      Type type = computeType(elementOf(access.root));
      return known.emplace_back(access, inside.getBlock()->addArgument(type, inside.getLoc()))
          .second;
    }
    IRMapping mapping;
    for (auto [argument, operand] : llvm::zip_equal(map.getBody()->getArguments(), operands))
      mapping.map(argument, element(inside, operand));
    for (Operation &op : map.getBody()->without_terminator())
      inside.clone(op, mapping);
    return known.emplace_back(access, mapping.lookup(map.getBody()->back().getOperand(0))).second;
  }

  /// The products of the weights with the values, and of the queries with the keys.
  prim::ContractOp mix, dots;
  prim::PrimBuilder builder;
  Value scores;
  bool zeroesNan = false;
  /// The maps between the second and the softmax.
  SetVector<Operation *> chain;
  SmallVector<Access, 0> extras;
  SmallVector<std::pair<Access, Value>, 0> known;
};

} // namespace

void fuseAttention(func::FuncOp model, AttentionPolicy policy) {
  auto hasExp = [](math::ExpOp) { return WalkResult::interrupt(); };
  if (!model.walk(hasExp).wasInterrupted())
    return;
  prim::eraseDeadOps(model);
  for (Operation *op : prim::tensorOps(model))
    if (auto computation = dyn_cast<Computation>(op))
      prim::simplify(computation);
  for (Operation *op : prim::tensorOps(model)) {
    if (auto mix = dyn_cast<prim::ContractOp>(op))
      if (AttentionFuser fuser(mix); fuser.match() && fuser.pays(policy))
        fuser.rewrite();
  }
  prim::eraseDeadOps(model);
  prim::placeViews(model);
}

} // namespace ingot
