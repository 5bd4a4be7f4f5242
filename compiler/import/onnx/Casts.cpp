// Conversions between all of ONNX's numeric types.
#include "compiler/import/onnx/Emulation.h"
#include "compiler/import/onnx/Operators.h"

#include <cmath>

namespace ingot::onnx {
namespace {

using enum BinaryKind;

Array bitcast(const Array &x, Type element) {
  Node &node = x.node();
  return {node, x.element() == element ? Value(x) : node.create<BitcastOp>(element, x)};
}

/// Weights are rounded here, which is much faster than folding the soft floating point.
Array floatsOfDoubles(const Array &x) {
  Node &node = x.node();
  auto constant = x ? Value(x).getDefiningOp<ConstantOp>() : ConstantOp();
  if (!constant)
    return {node,
            node.create<Float64Op>(node.builder.getF32Type(), Float64Kind::ConvertTo, Values{x})};
  ElementBytes bytes(constant.getValue());
  std::vector<float> values(x.size());
  for (auto [i, value] : llvm::enumerate(values))
    value = static_cast<float>(bytes.at<double>(static_cast<int64_t>(i)));
  return floats(node, x.shape(), values);
}

Array toDoubles(const Array &x) {
  Node &node = x.node();
  auto exactly = [&](const Array &plain) {
    Array source = plain.isFloat() ? plain.widened() : plain.cast(node.builder.getI64Type());
    return Array(node, computeDoubles(Float64Kind::ConvertFrom, source), &Format::named("double"));
  };
  if (!x.wide())
    return exactly(x);
  Array high = exactly(combine(ShiftRight, x, 32).bits());
  return high * 0x1p32 + exactly(combine(BitAnd, x.bits(), UINT32_MAX));
}

Array fromDoubles(const Array &x, const Format &to, bool saturate) {
  Node &node = x.node();
  Type f32 = node.builder.getF32Type();
  if (to.kind == Format::Bool)
    return ~equal(x, 0);
  if (to.kind == Format::Float && to.bits == 32)
    return floatsOfDoubles(x);
  if (to.kind == Format::Float)
    return roundTo({node, node.create<Float64Op>(f32, Float64Kind::ConvertToOdd, Values{x})}, to,
                   saturate);
  auto truncated = [](const Array &y) { return computeDoubles(Float64Kind::ConvertTo, y).bits(); };
  if (to.isWide()) {
    Array high = truncated(x - 0x1p63) + integer(node, INT64_MIN);
    return {node, where(x < 0x1p63, truncated(x), high), &to};
  }
  if (to.isEmulated() || to.bits == 64)
    return convert(truncated(x), to);
  IntRange range = rangeOf(to.carrier(f32.getContext()));
  return convert(truncated(x).clamp(static_cast<double>(range.min), static_cast<double>(range.max)),
                 to);
}

/// Rounds the fraction of an f32 away in its bits, and numbers below the normal ones to multiples.
Array toSmallFloats(const Array &x, const Format &to, bool saturate) {
  Node &node = x.node();
  const llvm::fltSemantics &semantics = to.semantics();
  if (!node.require(APFloat::semanticsHasZero(semantics), "a result other than " + Twine(to.name)))
    return x;
  int dropped = 24 - static_cast<int>(APFloat::semanticsPrecision(semantics));
  Array bits = bitcast(x, node.builder.getI32Type());
  Array odd = combine(BitAnd, combine(ShiftRight, bits, dropped), 1);
  bits = combine(BitAnd, bits + odd + ((1 << (dropped - 1)) - 1), -(1 << dropped));
  Array y = bitcast(bits, x.element());
  if (to.bits <= 8) {
    double quantum = APFloat::getSmallest(semantics).convertToDouble();
    double largest = APFloat::getLargest(semantics).convertToDouble();
    Array small = (x / quantum).apply(UnaryKind::Round) * quantum;
    y = where(x.apply(UnaryKind::Abs) < std::ldexp(quantum, 23 - dropped), small, y);
    if (saturate || to.bits < 8)
      y = y.clamp(-largest, largest);
    else
      y = where(y.apply(UnaryKind::Abs) <= largest, y,
                y * (APFloat::semanticsHasInf(semantics) ? INFINITY : NAN));
    if (StringRef(to.name).ends_with("uz"))
      y = where(equal(y, 0), 0, y);
  }
  return where(equal(x, x), y, x);
}

Array toNarrowIntegers(const Array &x, const Format &to) {
  Node &node = x.node();
  Type carrier = to.carrier(node.builder.getContext());
  Array whole = x.isFloat() ? x.cast(node.builder.getI64Type()) : x;
  whole = whole.cast(to.bits < 32 ? node.builder.getI32Type() : carrier);
  double span = std::ldexp(1, static_cast<int>(to.bits));
  if (to.kind == Format::Unsigned)
    return combine(BitAnd, whole, span - 1).cast(carrier);
  return (combine(BitAnd, whole + span / 2, span - 1) - span / 2).cast(carrier);
}

void defineCast(Node &node, const Format &to) {
  // Only float8e8m0 has a rounding mode.
  node.ignore("round_mode");
  bool saturate = node.flag("saturate", true);
  Array x = operand(node);
  if (&node.formatOf(0) == &to)
    return node.defineAsIs(node.binding(0));
  if (node.binding(0).isApproximate && to.kind != Format::Float)
    node.requireExact();
  // ONNX Runtime rounds to the narrowest integers, with ties away from zero.
  if (to.bits < 8 && to.kind != Format::Float && x.isFloat())
    x = x.widened() + where(x < 0, x.widened().constant(-0.5), 0.5);
  node.defineAsIs({roundTo(x, to, saturate), &to});
}

void importCast(Node &node) { defineCast(node, node.typeAttr("to")); }
void importCastLike(Node &node) { defineCast(node, node.formatOf(1)); }

void importBitCast(Node &node) {
  const Format &from = node.formatOf(0), &to = node.typeAttr("to");
  auto isStored = [](const Format &format) { return format.bits > 8 || !format.isEmulated(); };
  node.requireExact();
  if (node.require(from.bits == to.bits && isStored(from) && isStored(to),
                   "types of one width, which are not floats of 8 bits or less"))
    node.defineAsIs({fromStoredBits(toStoredBits(operand(node), from), to), &to});
}

} // namespace

Array convert(const Array &x, const Format &to, bool saturate) {
  Node &node = x.node();
  if (x.wide() == &to || node.failed())
    return x;
  if (x.isDouble())
    return fromDoubles(x, to, saturate);
  if (to.isDouble())
    return toDoubles(x);
  if (x.wide() ? to.kind == Format::Float : to.isWide() && x.isFloat())
    return fromDoubles(toDoubles(x), to, saturate);
  if (!to.isEmulated() || to.isWide())
    return {node, node.cast(x, to.carrier(node.builder.getContext())), &to};
  return to.kind == Format::Float ? toSmallFloats(x.cast(node.builder.getF32Type()), to, saturate)
                                  : toNarrowIntegers(x.bits(), to);
}

Array roundTo(const Array &x, const Format &to, bool saturate) {
  Node &node = x.node();
  if (x.wide() || &to != &Format::named("float16"))
    return convert(x, to, saturate);
  return {node, node.create<CastOp>(node.builder.getF16Type(), x.cast(node.builder.getF32Type()))};
}

Array narrowed(const Array &x) {
  Node &node = x.node();
  if (!x.isDouble())
    return x.bits().checked(0 <= x.bits());
  node.isApproximate = true;
  // Within this range no product of two overflows, and none that matters underflows.
  constexpr double limit = 0x1p60;
  auto fits = [&](double peak) { return peak == 0 || (peak >= 1 / limit && peak <= limit); };
  if (auto constant = x ? Value(x).getDefiningOp<ConstantOp>() : ConstantOp()) {
    ElementBytes bytes(constant.getValue());
    double peak = 0;
    for (int64_t i : llvm::seq<int64_t>(x.size()))
      if (auto number = bytes.at<double>(i); std::isfinite(number))
        peak = std::max(peak, std::abs(number));
    node.require(fits(peak), "doubles whose peak is from 2^-60 to 2^60, to compute with floats");
    return floatsOfDoubles(x);
  }
  Array sizes = x.apply(UnaryKind::Abs).reshape(x.size());
  Array peak = where(sizes < INFINITY, sizes, 0).reduce(Reduction::Max, 0);
  return floatsOfDoubles(x).checked((peak <= 0) | ((1 / limit <= peak) & (peak <= limit)));
}

Array toStoredBits(const Array &x, const Format &format) {
  Builder &builder = x.node().builder;
  Type stored = builder.getIntegerType(format.bits);
  if (format.kind != Format::Float || format.isWide())
    return x.bits().cast(stored);
  if (!format.isEmulated())
    return bitcast(x, stored);
  return combine(ShiftRight, bitcast(x, builder.getI32Type()), 16).cast(stored);
}

Array fromStoredBits(const Array &bits, const Format &format) {
  Builder &builder = bits.node().builder;
  Type carrier = format.carrier(builder.getContext());
  if (format.isWide())
    return {bits.node(), bits, &format};
  if (format.kind != Format::Float)
    return convert(bits, format);
  if (!format.isEmulated())
    return bitcast(bits, carrier);
  return bitcast(combine(ShiftLeft, bits.cast(builder.getI32Type()), 16), carrier);
}

ArrayRef<Entry> castOperators() {
  static constexpr Entry entries[] = {
      {"BitCast", importBitCast, 1, Wide},
      {"Cast", importCast, 1, Wide},
      {"CastLike", importCastLike, 2, Wide},
  };
  return entries;
}

} // namespace ingot::onnx
