// Arithmetic on the bits of doubles and of uint64. Casts.cpp has the conversions.
#include "compiler/import/onnx/Emulation.h"

#include "compiler/import/onnx/Control.h"

#include <cfloat>
#include <cmath>
#include <numbers>

namespace ingot::onnx {
namespace {

using enum BinaryKind;
using enum UnaryKind;

Array topBit(const Array &x) { return integer(x.node(), INT64_MIN); }
Array lowBits(const Array &x) { return x.bits() & integer(x.node(), INT64_MAX); }

Array withSignOf(const Array &magnitude, const Array &x) {
  return x.with(lowBits(magnitude) | (x.bits() & topBit(x)));
}

Array isNotANumber(const Array &x) { return x.constant(INFINITY).bits() < lowBits(x); }

/// In the order of the numbers. Both zeros have one key.
Array keysOf(const Array &x) {
  if (!x.isDouble())
    return combine(BitXor, x.bits(), topBit(x));
  return where(x.bits() < 0, lowBits(x).apply(Neg), x.bits());
}

Array numbersOfKeys(const Array &keys, const Array &like) {
  if (!like.isDouble())
    return like.with(combine(BitXor, keys, topBit(keys)));
  Array size = minimum(maximum(keys, topBit(keys) + 1).apply(Abs), like.constant(INFINITY).bits());
  return withSignOf(size, like.with(keys));
}

/// The elements of a short tensor of doubles, or none if they depend on the model's inputs.
SmallVector<double> knownDoubles(const Array &x) {
  constexpr int64_t longest = 1 << 22;
  ElementsAttr elements = x.size() <= longest ? x.node().known(x) : ElementsAttr();
  if (!elements)
    return {};
  ElementBytes bytes(elements);
  return llvm::map_to_vector(llvm::seq<int64_t>(x.size()),
                             [&](int64_t i) { return bytes.at<double>(i); });
}

Array constantLike(const Array &x, ArrayRef<double> values) {
  return x.with(x.node().constant(x.shape(), x.element(), values));
}

/// The C library's function, or null.
double (*libraryFunction(UnaryKind kind))(double) {
  constexpr std::pair<UnaryKind, double (*)(double)> functions[] = {
      {Acos, std::acos},   {Acosh, std::acosh}, {Asin, std::asin},   {Asinh, std::asinh},
      {Atan, std::atan},   {Atanh, std::atanh}, {Cos, std::cos},     {Cosh, std::cosh},
      {Erf, std::erf},     {Exp, std::exp},     {Expm1, std::expm1}, {Log, std::log},
      {Log1p, std::log1p}, {Sin, std::sin},     {Sinh, std::sinh},   {Tan, std::tan}};
  for (auto [candidate, function] : functions)
    if (candidate == kind)
      return function;
  return nullptr;
}

/// Doubles from 2^52 on are whole, so adding that rounds.
Array roundDoubles(const Array &x) {
  Array size = x.apply(Abs);
  return withSignOf(where(size < 0x1p52, size + 0x1p52 - 0x1p52, size), x);
}

/// The function of floats, for operands that those hold well.
Array throughFloats(UnaryKind kind, const Array &x) {
  x.node().isApproximate = true;
  return x.cast(x.node().builder.getF32Type()).apply(kind).castLike(x);
}

/// `exp(x) = 2^k exp(x - k log 2)`. The power is applied in halves, which are normal numbers.
Array expOfDoubles(const Array &input) {
  Array x = input.clamp(-800, 800);
  Type f32 = x.node().builder.getF32Type();
  Array k = (x.cast(f32) * std::numbers::log2e).apply(Round).cast(x.element());
  Array half = combine(ShiftRight, k, 1);
  auto power = [&](const Array &n) { return x.with(combine(ShiftLeft, n + 1023, 52)); };
  Array y = throughFloats(Exp, x - k.castLike(x) * std::numbers::ln2) * power(half);
  return y * power(k - half);
}

/// `log(2^k m) = k log 2 + log1p(m - 1)`, with m within a factor of the root of 2 from 1.
Array logOfDoubles(const Array &x) {
  Array isTiny = x < DBL_MIN, bits = where(isTiny, x * 0x1p54, x).bits();
  Array k = combine(ShiftRight, bits - x.constant(std::numbers::sqrt2 / 2).bits(), 52);
  Array y = throughFloats(Log1p, x.with(bits - combine(ShiftLeft, k, 52)) - 1);
  y = y + where(isTiny, k - 54, k).castLike(x) * std::numbers::ln2;
  return where(0 < x, where(x < INFINITY, y, x), where(equal(x, 0), x.constant(-INFINITY), NAN));
}

/// Floats see only operands at which their function is well conditioned.
Array approximate(UnaryKind kind, const Array &x) {
  constexpr double pi = std::numbers::pi;
  Array size = x.apply(Abs);
  auto nearIdentity = [&](const Array &y) { return where(size < 0x1p-30, x, y); };
  auto reduced = [&](double period) {
    return (x - roundDoubles(x / period) * period).checked((size < 0x1p34) | ~(size < INFINITY));
  };
  auto arctangent = [](const Array &y, const Array &across) {
    return throughFloats(Atan, y / across);
  };
  switch (kind) {
  case Exp:
    return expOfDoubles(x);
  case Log:
    return logOfDoubles(x);
  case Expm1:
    return nearIdentity(where(size < 1, throughFloats(kind, x), expOfDoubles(x) - 1));
  case Log1p:
    return nearIdentity(where(size < 0.5, throughFloats(kind, x), logOfDoubles(x + 1)));
  case Sinh:
  case Cosh: {
    Array power = expOfDoubles(size - std::numbers::ln2), inverse = 0.25 / power;
    return kind == Cosh ? power + inverse
                        : nearIdentity(where(size < 1, throughFloats(kind, x),
                                             withSignOf(power - inverse, x)));
  }
  case Asinh:
    return nearIdentity(where(size < 0x1p30, throughFloats(kind, x),
                              withSignOf(logOfDoubles(size) + std::numbers::ln2, x)));
  case Acosh:
    return approximate(Asinh, (x - 1).apply(Sqrt) * (x + 1).apply(Sqrt));
  case Atanh:
    return withSignOf(approximate(Log1p, size * 2 / (1 - size)) * 0.5, x);
  case Asin:
    return nearIdentity(arctangent(x, ((1 - x) * (1 + x)).apply(Sqrt)));
  case Acos:
    return arctangent((1 - x).apply(Sqrt), (1 + x).apply(Sqrt)) * 2;
  case Sin: {
    Array angle = reduced(2 * pi), turned = angle.apply(Abs);
    return nearIdentity(throughFloats(Sin, withSignOf(minimum(turned, pi - turned), angle)));
  }
  case Cos:
    return throughFloats(Sin, pi / 2 - reduced(2 * pi).apply(Abs));
  case Tan: {
    Array angle = reduced(pi);
    return nearIdentity(throughFloats(Sin, angle) / throughFloats(Sin, pi / 2 - angle.apply(Abs)));
  }
  case Atan:
    return nearIdentity(throughFloats(kind, x));
  default:
    return narrowed(x).apply(kind).castLike(x);
  }
}

/// Subtracts the divisor times the greatest power of two that fits, which is exact and at least
/// halves what is left.
Array remainderOfDoubles(BinaryKind kind, const Array &a, const Array &b, ShapeRef shape) {
  Array size = a.apply(Abs).broadcast(shape), divisor = b.apply(Abs);
  Array isDefined = (size < INFINITY) & (0 < divisor);
  auto field = [](const Array &x) { return combine(ShiftRight, x.bits(), 52); };
  Array rounds = where(isDefined, field(size) - field(divisor) + 1, 0)
                     .checked(~isDefined | (DBL_MIN <= divisor));
  rounds = rounds.reshape(rounds.size()).reduce(Reduction::Max, 0).reshape({}).clamp(0, 2048);
  Arrays left = repeat(
      rounds.cast(a.node().builder.getI32Type()), size, [&](const Array &, ArrayRef<Array> now) {
        Array x = a.with(now[0]);
        Array multiple = divisor.bits() +
                         combine(ShiftLeft, combine(ShiftRight, now[0] - divisor.bits(), 52), 52);
        return Arrays{where(divisor <= x, x - a.with(multiple), x)};
      });
  Array y = where(isDefined, withSignOf(a.with(left[0]), a), NAN);
  if (kind == TruncMod)
    return y;
  return withSignOf(where(equal(y, 0) | equal(y < 0, b < 0), y, y + b), b);
}

Array powerOfDoubles(const Array &x, const Array &y) {
  constexpr double mostFactors = 64;
  SmallVector<double> known = knownDoubles(y);
  double exponent = known.size() == 1 && y.rank() <= x.rank() ? known.front() : NAN;
  if (exponent == 0.5)
    return x.apply(Sqrt);
  if (exponent == std::floor(exponent) && std::abs(exponent) <= mostFactors) {
    Array result = x.constant(1).broadcast(x.shape()), square = x;
    for (auto n = static_cast<int>(std::abs(exponent)); n > 0; n /= 2, square = square * square)
      result = n % 2 ? result * square : result;
    return exponent < 0 ? 1 / result : result;
  }
  // A float power has the right sign and special values.
  Type f32 = x.node().builder.getF32Type();
  Array size = x.apply(Abs),
        sign = combine(Pow, withSignOf(x.constant(1), x).cast(f32), y.cast(f32));
  Array isPlain = (0 < size) & (size < INFINITY) & (y.apply(Abs) < INFINITY);
  Array plain = expOfDoubles(y * logOfDoubles(size)) * sign.castLike(x);
  return where(isPlain, plain, combine(Pow, x.cast(f32), y.cast(f32)).castLike(x));
}

Array combineDoubles(BinaryKind kind, const Array &a, const Array &b) {
  if (kind == Div)
    return computeDoubles(Float64Kind::Div, {a, b});
  if (kind != Pow)
    a.node().requireExact();
  Array model = a.with(a.bits() + b.bits());
  SmallVector<double> values = knownDoubles(a.broadcast(model.shape()));
  SmallVector<double> others = knownDoubles(b.broadcast(model.shape()));
  if (values.size() != others.size() || values.empty())
    return kind == Pow ? powerOfDoubles(a, b) : remainderOfDoubles(kind, a, b, model.shape());
  for (auto [x, y] : llvm::zip_equal(values, others)) {
    x = kind == Pow ? std::pow(x, y) : std::fmod(x, y);
    if (kind == FloorMod)
      x = std::copysign(x != 0 && (x < 0) != (y < 0) ? x + y : x, y);
  }
  return constantLike(model, values);
}

Array halfOfUnsigned(const Array &x) { return lowBits(combine(ShiftRight, x.bits(), 1)); }

/// Twice the signed quotient of half the dividend is short by at most one.
Array divideUnsigned(const Array &a, const Array &b) {
  Array estimate = a.with(where(b.bits() < 0, 0, halfOfUnsigned(a) / b.bits() * 2));
  return where(b <= a - estimate * b, estimate + 1, estimate);
}

} // namespace

Array computeDoubles(Float64Kind kind, ArrayRef<Array> operands) {
  Node &node = operands.front().node();
  return operands.front().with(
      node.create<Float64Op>(node.builder.getI64Type(), kind, llvm::to_vector_of<Value>(operands)));
}

Array applyWide(UnaryKind kind, const Array &x) {
  Node &node = x.node();
  if (kind == Square)
    return x * x;
  if (!x.isDouble()) {
    node.require(kind == Abs || kind == Sign, "an operand other than uint64");
    return kind == Abs ? x : minimum(x, 1);
  }
  switch (kind) {
  case Abs:
    return x.with(lowBits(x));
  case Neg:
    return x.with(combine(BitXor, x.bits(), topBit(x)));
  case Sqrt:
    return computeDoubles(Float64Kind::Sqrt, x);
  case Sign:
    node.requireExact();
    return where(0 < x.apply(Abs), withSignOf(x.constant(1), x), x);
  case Round:
  case Floor:
  case Ceil: {
    node.requireExact();
    Array y = roundDoubles(x);
    return kind == Round
               ? y
               : withSignOf(kind == Floor ? where(x < y, y - 1, y) : where(y < x, y + 1, y), x);
  }
  default:
    SmallVector<double> values = knownDoubles(x);
    if (values.empty() || !libraryFunction(kind))
      return approximate(kind, x);
    llvm::transform(values, values.begin(), libraryFunction(kind));
    return constantLike(x, values);
  }
}

Array combineWide(BinaryKind kind, const Array &a, const Array &b) {
  if (a.isDouble())
    return a.node().require(llvm::is_contained({Div, Pow, TruncMod, FloorMod}, kind), "integers")
               ? combineDoubles(kind, a, b)
               : a;
  if (kind == Div)
    return divideUnsigned(a, b);
  if (kind == TruncMod || kind == FloorMod)
    return a - divideUnsigned(a, b) * b;
  if (kind == ShiftRight)
    return where(equal(b, 0), a, a.with(combine(kind, halfOfUnsigned(a), b.bits() - 1)));
  return a.with(combine(kind, a.bits(), b.bits()));
}

Array compareWide(Comparison kind, const Array &a, const Array &b) {
  Array holds = compare(kind, keysOf(a), keysOf(b));
  if (!a.isDouble())
    return holds;
  Array unordered = isNotANumber(a) | isNotANumber(b);
  return kind == Comparison::NotEqual ? holds | unordered : holds & ~unordered;
}

Array reduceWide(Reduction kind, const Array &input, ArrayRef<int64_t> axes) {
  if (kind == Reduction::Max || kind == Reduction::Min)
    return numbersOfKeys(rankingKeys(input, kind == Reduction::Min).reduce(kind, axes), input);
  if (!input.isDouble())
    return input.with(input.bits().reduce(kind, axes));
  // Each round combines the two halves of an axis.
  Array x = input;
  for (int64_t axis : axes)
    while (x.extent(axis) != 1) {
      int64_t half = std::max<int64_t>(ceilDiv(x.extent(axis), 2), 1);
      x = x.pad(axis, 0, 2 * half - x.extent(axis), kind == Reduction::Sum ? 0 : 1);
      Array first = x.slice(axis, 0, half), second = x.slice(axis, half, half);
      x = kind == Reduction::Sum ? first + second : first * second;
    }
  return x;
}

Array rankingKeys(const Array &x, bool least) {
  Array last = integer(x.node(), least ? INT64_MAX : INT64_MIN);
  return x.isDouble() ? where(isNotANumber(x), last, keysOf(x)) : keysOf(x);
}

} // namespace ingot::onnx
