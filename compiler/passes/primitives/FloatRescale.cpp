// x86 has no Q31 multiplication: a requantisation takes eleven instructions in integers, and four
// or five in floats.
#include "compiler/evaluate/Evaluator.h"
#include "compiler/passes/primitives/Passes.h"
#include "compiler/passes/primitives/Staircase.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/Fusion.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot {
namespace {

/// If `value` has one use, as the first operand of an Op, moves on to that op's result and returns
/// its second operand.
template <typename Op>
Value follow(Value &value) {
  auto op = value.hasOneUse() ? dyn_cast<Op>(*value.user_begin()) : nullptr;
  if (!op || op.getLhs() != value)
    return {};
  value = op.getResult();
  return op.getRhs();
}

/// The values in a body that `Rescale::twice` wrote, from the accumulator to the clamp.
struct Requantisation {
  Value mantissa, addend;
  /// Null where they are 0. The sign's mask is also null where it is -1.
  Value sign, signMask, shift;
  /// Before the zero point and the clamp.
  Value result;
  IntRange results;

  static std::optional<Requantisation> find(Value sum);
  bool findSign(Value sum, Value term);
};

bool Requantisation::findSign(Value sum, Value term) {
  sign = term;
  if (auto masked = term.getDefiningOp<arith::AndIOp>()) {
    signMask = masked.getRhs();
    term = masked.getLhs();
  }
  auto top = term.getDefiningOp<arith::ShRSIOp>();
  return top && top.getLhs() == sum && constantOf(top.getRhs()) == 31 && sign.hasOneUse() &&
         term.hasOneUse();
}

std::optional<Requantisation> Requantisation::find(Value sum) {
  auto user = llvm::find_if(sum.getUsers(), llvm::IsaPred<kernel::Q31MulOp>);
  if (user == sum.user_end())
    return std::nullopt;
  auto multiply = cast<kernel::Q31MulOp>(*user);
  Requantisation found{multiply.getRhs(), multiply.getAddend(), {}, {}, {}, {}, {}};
  Value value = multiply;
  if (Value term = follow<arith::AddIOp>(value); term && !found.findSign(sum, term))
    return std::nullopt;
  found.shift = follow<arith::ShRSIOp>(value);
  found.result = value;
  Value zero = follow<arith::AddIOp>(value), low = follow<arith::MaxSIOp>(value);
  Value high = follow<arith::MinSIOp>(value);
  if (multiply.getFloor() || multiply.getLhs() != sum || !sum.hasNUses(found.sign ? 2 : 1) ||
      !low || !high || !constantOf(low) || !constantOf(high) || (zero && !constantOf(zero)))
    return std::nullopt;
  int64_t offset = zero ? *constantOf(zero) : 0;
  found.results = {*constantOf(low) - offset, *constantOf(high) - offset};
  int64_t span = found.results.max - found.results.min;
  if (span < 0 || span >= FloatStaircase::least || !llvm::isInt<16>(found.results.min))
    return std::nullopt;
  return found;
}

class Rewriter {
public:
  Rewriter(prim::ContractOp op, const Requantisation &found)
      : op(op), found(found), builder(op), channels(rankOf(op.getInit()), 1) {}

  void run() {
    SmallVector<Value> tensors{op.getInit()};
    for (Value parameter : {found.mantissa, found.addend, found.signMask, found.shift}) {
      if (parameter && !constantOf(parameter) && !isa<BlockArgument>(parameter))
        return;
      if (auto argument = dyn_cast_if_present<BlockArgument>(parameter))
        tensors.push_back(op.getOperandList()[argument.getArgNumber() - 1]);
    }
    if (!llvm::all_of(tensors, [&](Value tensor) {
          return isConstant(tensor) && elementOf(tensor).isInteger(32);
        }))
      return;
    for (Value tensor : tensors)
      channels =
          broadcastShape(channels, shapeOf(builder.compact(tensor, rankOf(tensor))), op.getLoc())
              .value();
    constexpr int64_t leastRows = 8;
    if (channels.isOpen() || product(shapeOf(op.getLhs()).drop_front(channels.size())).isOpen() ||
        product(shapeOf(op.getInit())).typical() < leastRows * product(channels))
      return;
    std::vector<Staircase> exact = staircases();
    if (!exact.empty() && (prove(exact, false) || prove(exact, true)))
      replace();
  }

private:
  std::vector<int32_t> inEachChannel(Value tensor) {
    ElementBytes bytes(
        evaluateConstant(builder.view(tensor, channels, builder.axes(std::ssize(channels)))));
    std::vector<int32_t> values(product(channels));
    std::memcpy(values.data(), bytes.bytes().data(), bytes.bytes().size());
    return values;
  }

  std::vector<int32_t> valuesOf(Value parameter, int32_t otherwise = 0) {
    if (auto argument = dyn_cast_if_present<BlockArgument>(parameter))
      return inEachChannel(op.getOperandList()[argument.getArgNumber() - 1]);
    return std::vector<int32_t>(product(channels), parameter ? *constantOf(parameter) : otherwise);
  }

  std::vector<Staircase> staircases() {
    int64_t reach = product(shapeOf(op.getLhs()).drop_front(channels.size()));
    for (auto [factor, zero] :
         {std::pair(op.getLhs(), op.getLhsZero()), {op.getRhs(), op.getRhsZero()}}) {
      if (!elementOf(factor).isInteger(8))
        return {};
      reach *= rangeOf(elementOf(factor)).farthest(zero);
    }
    std::vector<Staircase> all;
    starts = inEachChannel(op.getInit());
    for (auto [start, mantissa, addend, shift, mask] :
         llvm::zip_equal(starts, valuesOf(found.mantissa), valuesOf(found.addend),
                         valuesOf(found.shift), valuesOf(found.signMask, found.sign ? -1 : 0))) {
      if (mask != 0 && mask != -1)
        return {};
      all.push_back(
          {mantissa, addend, shift, mask != 0, found.results, {start - reach, start + reach}});
    }
    return all;
  }

  bool prove(ArrayRef<Staircase> exact, bool mayUseLow) {
    formulas.clear();
    // Channels of one scale share a formula, so that its terms stay in registers.
    auto isLikeFirst = [&](const Staircase &s) {
      const Staircase &first = exact.front();
      return std::tie(s.mantissa, s.addend, s.shift, s.tiesAway) ==
             std::tie(first.mantissa, first.addend, first.shift, first.tiesAway);
    };
    Staircase all = exact.front();
    for (const Staircase &s : exact)
      all.inputs = {std::min(all.inputs.min, s.inputs.min), std::max(all.inputs.max, s.inputs.max)};
    for (const Staircase &s : llvm::all_of(exact, isLikeFirst) ? ArrayRef(all) : exact) {
      std::optional<FloatStaircase> formula = FloatStaircase::prove(s, mayUseLow);
      if (!formula)
        return false;
      formulas.push_back(*formula);
    }
    formulas.resize(exact.size(), FloatStaircase(formulas.front()));
    usesLow = mayUseLow;
    return true;
  }

  template <typename T>
  Value constant(ArrayRef<T> values) {
    Type element = std::is_same_v<T, float> ? Type(builder.getF32Type()) : builder.getI32Type();
    Value tensor = llvm::all_equal(values) ? builder.scalar(element, values.front())
                                           : builder.constant(channels, element, values);
    return builder.broadcast(tensor, shapeOf(op.getInit()));
  }

  /// A field of the formulas, as one more argument of the body.
  template <typename T>
  Expr addArgument(T FloatStaircase::*field) {
    Value tensor = constant<T>(llvm::map_to_vector(formulas, std::mem_fn(field)));
    op.getOperandListMutable().append(tensor);
    return {builder, op.getBody()->addArgument(elementOf(tensor), op.getLoc())};
  }

  void replace() {
    for (auto [start, formula] : llvm::zip_equal(starts, formulas))
      start += formula.lift;
    op.getInitMutable().assign(constant<int32_t>(starts));
    Expr lift = addArgument(&FloatStaircase::lift), high = addArgument(&FloatStaircase::high);
    Expr low = addArgument(&FloatStaircase::low), term = addArgument(&FloatStaircase::above);
    Expr below = addArgument(&FloatStaircase::below);

    builder.setInsertionPointAfterValue(found.result);
    Expr sum(builder, op.getBody()->getArgument(0)), u = toF32(sum);
    if (found.sign)
      term = select(sum < lift, below, term);
    if (usesLow)
      term = u.apply<math::FmaOp>(low.value(), term.value());
    Expr lifted = toI32(u.apply<math::FmaOp>(high.value(), term.value()));
    Value result = found.result;
    result.replaceAllUsesWith((lifted + (found.results.min - FloatStaircase::least)).value());
    prim::simplify(op);
  }

  prim::ContractOp op;
  const Requantisation &found;
  prim::PrimBuilder builder;
  /// The results' shape, with 1 where neither the init nor a parameter varies.
  Shape channels;
  std::vector<int32_t> starts;
  std::vector<FloatStaircase> formulas;
  bool usesLow = false;
};

} // namespace

void rescaleInFloats(func::FuncOp model) {
  for (Operation *op : prim::tensorOps(model))
    if (auto contract = dyn_cast<prim::ContractOp>(op))
      if (auto found = Requantisation::find(contract.getBody()->getArgument(0)))
        Rewriter(contract, *found).run();
  prim::eraseDeadOps(model);
}

} // namespace ingot
