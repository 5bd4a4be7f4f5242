// Finds operators that an exporter has spelled out as arithmetic.
#include "compiler/passes/operators/Rewrite.h"

#include <numbers>

namespace ingot {
namespace {

Value argumentOf(Value tensor, UnaryKind kind) {
  auto op = tensor ? tensor.getDefiningOp<UnaryOp>() : nullptr;
  return op && op.getKind() == kind ? op.getInput() : Value();
}

template <typename Op>
Op plain(Value tensor) {
  auto op = tensor ? tensor.getDefiningOp<Op>() : nullptr;
  return op && op.getActivation() == Activation::None ? op : nullptr;
}

BinaryOp binaryOf(Value tensor, BinaryKind kind) {
  auto op = plain<BinaryOp>(tensor);
  return op && op.getKind() == kind ? op : nullptr;
}

/// A product in any order and grouping: `coefficient * above... / below...`.
struct Factors {
  /// Does not look inside `whole`.
  explicit Factors(Value tensor, Value whole = {}) : whole(whole) { add(tensor, true); }

  /// Whether this is `expected * x^power`, to the precision with which people write constants.
  bool isPower(double expected, Value x, size_t power) const {
    return std::abs(coefficient / expected - 1) < 1e-5 && below.empty() &&
           above == Values(power, x);
  }

  double coefficient = 1;
  Values above, below;

private:
  void add(Value tensor, bool isAbove) {
    constexpr int mostTerms = 16;
    if (tensor == whole || ++terms > mostTerms || !open(tensor, isAbove))
      (isAbove ? above : below).push_back(tensor);
  }

  /// A value that others read too stays whole, unless it is a number.
  bool open(Value tensor, bool isAbove) {
    if (std::optional<float> number = knownNumber(tensor))
      return coefficient *= isAbove ? *number : 1.0 / *number, true;
    if (terms > 1 && !tensor.hasOneUse())
      return false;
    auto addPair = [&](Value first, Value second, bool divides = false) {
      add(first, isAbove);
      add(second, isAbove != divides);
      return true;
    };
    if (auto mul = plain<MulOp>(tensor))
      return addPair(mul.getLhs(), mul.getRhs());
    if (auto div = binaryOf(tensor, BinaryKind::Div))
      return addPair(div.getLhs(), div.getRhs(), /*divides=*/true);
    if (Value base = argumentOf(tensor, UnaryKind::Square))
      return addPair(base, base);
    auto pow = binaryOf(tensor, BinaryKind::Pow);
    std::optional<float> power = pow ? knownNumber(pow.getRhs()) : std::nullopt;
    if (power == 3)
      add(pow.getLhs(), isAbove);
    return (power == 2 || power == 3) && addPair(pow.getLhs(), pow.getLhs());
  }

  Value whole;
  int terms = 0;
};

/// The factors of an f32 op that multiplies or divides.
std::optional<Factors> factorsOf(Operation *op) {
  Value result = op->getResult(0);
  if (!elementOf(result).isF32() || !(plain<MulOp>(result) || binaryOf(result, BinaryKind::Div)))
    return std::nullopt;
  return Factors(result);
}

/// For `x + number` in either order.
std::pair<Value, float> splitAddend(Value tensor) {
  if (auto add = plain<AddOp>(tensor))
    for (unsigned i : {0, 1})
      if (std::optional<float> number = knownNumber(add.getOperand(i)))
        return {add.getOperand(1 - i), *number};
  return {};
}

/// The kind of GELU whose distribution function at `x` is half of `tensor`.
std::optional<UnaryKind> geluKind(Value tensor, Value x) {
  using namespace std::numbers;
  auto [curve, one] = splitAddend(tensor);
  if (one != 1)
    return std::nullopt;
  if (Value argument = argumentOf(curve, UnaryKind::Erf))
    return Factors(argument, x).isPower(1 / sqrt2, x, 1) ? std::optional(UnaryKind::Gelu)
                                                         : std::nullopt;
  auto tanh = curve.getDefiningOp<TanhOp>();
  if (!tanh)
    return std::nullopt;
  Factors argument(tanh.getInput(), x);
  auto sum = plain<AddOp>(argument.above.empty() ? Value() : argument.above.front());
  if (!sum || !argument.isPower(sqrt2 * inv_sqrtpi, sum, 1))
    return std::nullopt;
  for (unsigned i : {0, 1})
    if (sum.getOperand(i) == x && Factors(sum.getOperand(1 - i), x).isPower(0.044715, x, 3))
      return UnaryKind::GeluTanh;
  return std::nullopt;
}

/// Looks through reshapes, and through the maximum with -infinity that JAX takes.
Value sameElements(Value tensor) {
  while (Operation *op = tensor.getDefiningOp()) {
    if (isa<ReshapeOp>(op))
      tensor = op->getOperand(0);
    else if (isa<MaximumOp>(op) && knownNumber(op->getOperand(0)) == -INFINITY)
      tensor = op->getOperand(1);
    else
      break;
  }
  return tensor;
}

/// The reduction that gives `tensor`, if its result is laid out to broadcast to its input.
template <typename Op>
Op reductionOf(Value tensor) {
  if (!tensor)
    return nullptr;
  auto op = sameElements(tensor).getDefiningOp<Op>();
  if (!op)
    return nullptr;
  Shape kept(shapeOf(op.getInput()));
  for (int64_t axis : op.getAxes())
    kept[axis] = 1;
  return shapeOf(tensor) == kept ? op : nullptr;
}

/// For `x - statistic(x)`.
template <typename Op>
Op subtractedFrom(Value tensor, ArrayRef<int64_t> axes) {
  auto sub = plain<SubOp>(tensor);
  Op op = sub ? reductionOf<Op>(sub.getRhs()) : nullptr;
  return op && op.getInput() == sub.getLhs() && op.getAxes() == axes ? op : nullptr;
}

} // namespace

/// `x * (1 + erf(x / sqrt(2))) / 2`, or its form with tanh.
Value recognizeGelu(Rewriter &b, Operation *op) {
  std::optional<Factors> factors = factorsOf(op);
  if (!factors || factors->coefficient != 0.5 || factors->above.size() != 2 ||
      !factors->below.empty())
    return {};
  for (unsigned i : {0, 1}) {
    Value x = factors->above[i];
    if (x.getType() == op->getResult(0).getType())
      if (std::optional<UnaryKind> kind = geluKind(factors->above[1 - i], x))
        return b.unary(*kind, x);
  }
  return {};
}

/// `d / sqrt(mean(d^2) + epsilon)`, where d is `x - mean(x)` or, in an RMS norm, anything.
Value recognizeNorm(Rewriter &b, Operation *op) {
  std::optional<Factors> factors = factorsOf(op);
  if (!factors || factors->coefficient != 1 || factors->below.size() != 1 ||
      factors->above.size() != 1)
    return {};
  Value d = factors->above.front();
  auto [variance, epsilon] = splitAddend(argumentOf(factors->below.front(), UnaryKind::Sqrt));
  auto mean = reductionOf<MeanOp>(variance);
  if (!mean || !(epsilon >= 0 && std::isfinite(epsilon)) ||
      d.getType() != op->getResult(0).getType() || !Factors(mean.getInput(), d).isPower(1, d, 2))
    return {};
  auto center = subtractedFrom<MeanOp>(d, mean.getAxes());
  return b.create<NormalizeOp>(elementOf(d), center ? center.getInput() : d, mean.getAxes(),
                               APFloat(epsilon), /*uncentered=*/!center);
}

/// `e / sum(e)` along the last axis, where e is `exp(x - max(x))`.
Value recognizeSoftmax(Rewriter &b, Operation *op) {
  std::optional<Factors> factors = factorsOf(op);
  if (!factors || factors->coefficient != 1 || factors->below.size() != 1 ||
      factors->above.size() != 1)
    return {};
  Value powers = factors->above.front();
  auto sum = reductionOf<ReduceOp>(factors->below.front());
  if (!sum || sum.getKind() != Reduction::Sum || sum.getInput() != powers ||
      sum.getAxes() != ArrayRef(rankOf(powers) - 1))
    return {};
  auto peak = subtractedFrom<ReduceOp>(argumentOf(powers, UnaryKind::Exp), sum.getAxes());
  if (!peak || peak.getKind() != Reduction::Max ||
      peak.getInput().getType() != op->getResult(0).getType())
    return {};
  return b.create<SoftmaxOp>(elementOf(powers), peak.getInput(), APFloat(1.0F));
}

} // namespace ingot
