// Functions of elements, comparisons and casts.
#include "compiler/import/tflite/Operators.h"
#include "compiler/import/tflite/Tensors.h"

namespace ingot::tflite {
namespace {

Type plainOutput(Node &node) {
  Type type = node.outputType();
  return isa_and_present<quant::QuantizedType>(type) ? storageType(type) : type;
}

/// Operators pay no heed to the scales of int32 tensors, and some to none at all.
bool usesStoredValues(Node &node, bool always) { return always || isQuantized(node.input(0), 32); }

void emitUnary(Node &node, UnaryKind kind, float alpha = 1) {
  bool plain = usesStoredValues(node, kind == UnaryKind::Neg);
  node.define(node.create<UnaryOp>(plain ? plainOutput(node) : node.outputType(), kind,
                                   plain ? node.plainInput(0) : node.input(0), APFloat(alpha)));
}

template <UnaryKind kind>
void importUnary(Node &node) {
  emitUnary(node, kind);
}

void importGelu(Node &node) {
  bool approximate = node.options<schema::GeluOptions>().approximate();
  emitUnary(node, approximate ? UnaryKind::GeluTanh : UnaryKind::Gelu);
}

void importLeakyRelu(Node &node) {
  emitUnary(node, UnaryKind::LeakyRelu, node.options<schema::LeakyReluOptions>().alpha());
}

template <BinaryKind kind>
void importBinary(Node &node) {
  using enum BinaryKind;
  bool plain =
      usesStoredValues(node, llvm::is_contained({FloorDiv, FloorMod, BitXor, ShiftLeft}, kind));
  Value lhs = plain ? node.plainInput(0) : node.input(0);
  Value rhs = plain ? node.plainInput(1) : node.input(1);
  Activation activation = Activation::None;
  if (kind == Div)
    activation = node.activation(node.options<schema::DivOptions>().activation());
  // Unlike DIV, this one fails the run on a float too.
  if (kind == FloorDiv && isFloat(rhs))
    rhs = node.move<RequireOp>(rhs, node.compare(Comparison::NotEqual, rhs, node.like(rhs, 0)));
  if (kind == Pow && isPlainInteger(rhs))
    rhs = node.move<RequireOp>(rhs, node.compare(Comparison::GreaterEqual, rhs, node.like(rhs, 0)));
  node.define(node.create<BinaryOp>(plain ? plainOutput(node) : node.outputType(), kind, lhs, rhs,
                                    activation));
}

/// An input's stored values; in int64 if they are uint16 or uint32.
Value valuesOf(Node &node, size_t i) {
  Value x = node.plainInput(i);
  if (node.failed() || !isHeldAsBits(node.inputTensor(i)) || elementOf(x).isInteger(64))
    return x;
  auto mask = static_cast<double>(llvm::maxUIntN(elementOf(x).getIntOrFloatBitWidth()));
  x = node.cast(x, node.attributes().getI64Type());
  return node.binary(BinaryKind::BitAnd, x, node.like(x, mask));
}

/// The count is clamped to the width.
void importRightShift(Node &node) {
  Type stored = storageOf(node.input(0));
  Value count = valuesOf(node, 1);
  count = node.maximum(count, node.like(count, 0));
  count = node.minimum(count, node.like(count, stored.getIntOrFloatBitWidth() - 1));
  node.define(node.cast(node.binary(BinaryKind::ShiftRight, valuesOf(node, 0), count), stored));
}

/// Counts the boundaries that an element is not below. Integers are compared as floats.
void importBucketize(Node &node) {
  const auto &stored = list(node.options<schema::BucketizeOptions>().boundaries());
  std::vector<float> boundaries(stored.begin(), stored.end());
  node.require(llvm::is_sorted(boundaries), "boundaries in rising order");
  Type f32 = node.attributes().getF32Type(), i32 = node.attributes().getI32Type();
  ShapeRef shape = shapeOf(node.input(0));
  Value x = node.reshape(node.cast(node.plainInput(0), f32), {product(shape), 1});
  Value isBelow = node.compare(Comparison::Less, x,
                               node.constant<float>(std::ssize(boundaries), f32, boundaries));
  Value passed = node.cast(node.unary(UnaryKind::Not, isBelow), i32);
  node.define(node.reshape(node.reduce(Reduction::Sum, passed, 1), shape));
}

/// int16 values are ordered as they are stored, though tested for equality by their scales.
template <Comparison kind>
void importComparison(Node &node) {
  bool orders = kind != Comparison::Equal && kind != Comparison::NotEqual;
  bool plain = usesStoredValues(node, orders && isQuantized(node.input(0), 16));
  Value lhs = plain ? node.plainInput(0) : node.input(0);
  node.emit<CompareOp>(kind, lhs, plain ? node.plainInput(1) : node.input(1));
}

/// Doubles and unsigned integers pass through a type that rounds as the whole conversion does.
Value convertValues(Node &node, Type type) {
  using enum Float64Kind;
  Type f32 = node.attributes().getF32Type(), i64 = node.attributes().getI64Type();
  Value x = valuesOf(node, 0);
  if (node.failed())
    return {};
  bool fromDouble = node.inputTensor(0).type() == schema::TensorType::FLOAT64;
  if (node.outputTensor().type() == schema::TensorType::FLOAT64)
    return fromDouble ? x
                      : node.create<Float64Op>(i64, ConvertFrom,
                                               Values{node.cast(x, isFloat(x) ? f32 : i64)});
  if (fromDouble && type.isInteger(1))
    x = node.add(x, x); // Drops the sign.
  else if (fromDouble)
    x = node.create<Float64Op>(isa<FloatType>(type) ? f32 : i64,
                               type.isF16() ? ConvertToOdd : ConvertTo, Values{x});
  else if (isFloat(x) && isHeldAsBits(node.outputTensor()))
    x = node.cast(x, i64);
  return node.create<CastOp>(type, x);
}

void importCast(Node &node) {
  node.expectOutputType(node.options<schema::CastOptions>().output_type());
  Value real = convertValues(node, plainOutput(node));
  if (node.failed() || !isComplex(node.outputTensor()))
    return node.define(real);
  node.defineComplex(real, isComplex(node.inputTensor(0))
                               ? node.imaginaryInput(0)
                               : node.zeros(shapeOf(real), elementOf(real)));
}

/// A wider element is a last axis of narrower ones, from its lowest bits up.
void importBitcast(Node &node) {
  Value x = node.plainInput(0);
  Type type = plainOutput(node), i64 = node.attributes().getI64Type();
  if (node.failed() ||
      !node.require(!type.isInteger(1) && !packedRange(node.outputTensor().type()) &&
                        !packedRange(node.inputTensor(0).type()),
                    "numbers of whole bytes"))
    return;
  int64_t from = elementOf(x).getIntOrFloatBitWidth(), to = type.getIntOrFloatBitWidth();
  if (from == to)
    return node.define(node.create<BitcastOp>(type, x));
  Shape shape(shapeOf(x));
  x = node.cast(node.create<BitcastOp>(node.attributes().getIntegerType(from), x), i64);
  if (from > to) {
    x = node.reshape(x, joined(shape, 1));
    x = node.binary(BinaryKind::ShiftRight, x, node.iota(from / to, i64, 0, to));
  } else if (node.require(!shape.empty() && shape.back() == to / from,
                          "a last axis of " + Twine(to / from))) {
    x = node.binary(BinaryKind::BitAnd, x, node.like(x, static_cast<double>(llvm::maxUIntN(from))));
    x = node.binary(BinaryKind::ShiftLeft, x, node.iota(to / from, i64, 0, from));
    x = node.reduce(Reduction::Sum, x, std::ssize(shape) - 1);
  }
  node.define(node.create<BitcastOp>(type, node.cast(x, node.attributes().getIntegerType(to))));
}

void importAddN(Node &node) {
  ArrayRef<Value> terms = node.allInputs();
  if (node.failed())
    return;
  Value sum = node.plainInput(0);
  for (size_t i : llvm::seq<size_t>(1, terms.size()))
    sum = node.move<AddOp>(sum, node.plainInput(i));
  node.define(sum);
}

/// Chooses stored values. In the first version, a vector of conditions runs along the first axis.
template <int version>
void importSelect(Node &node) {
  Value condition = node.input(0), chosen = node.reinterpret(node.input(1), node.outputType());
  if (version == 1 && rankOf(condition) == 1 && rankOf(node.input(1)) > 1) {
    Shape shape(rankOf(node.input(1)), 1);
    shape.front() = shapeOf(condition).front();
    condition = node.reshape(condition, shape);
  }
  node.emit<SelectOp>(condition, chosen, node.reinterpret(node.input(2), node.outputType()));
}

using enum schema::Builtin;
using U = UnaryKind;
using B = BinaryKind;

constexpr unsigned tabulated = Float32 | Int8 | Int16;

} // namespace

ArrayRef<Entry> mathOperators() {
  constexpr unsigned numbers = Float32 | Bytes | Int16 | Int32 | Int64;
  static constexpr Entry table[] = {
      {ABS, importUnary<U::Abs>, 1, tabulated | Int32},
      {CEIL, importUnary<U::Ceil>, 1, Float32},
      {COS, importUnary<U::Cos>, 1, Float},
      {ELU, importUnary<U::Elu>, 1, Float32 | Int8},
      {EXP, importUnary<U::Exp>, 1, tabulated},
      {FLOOR, importUnary<U::Floor>, 1, Float},
      {GELU, importGelu, 1, tabulated | UInt8 | Float16},
      {HARD_SWISH, importUnary<U::HardSwish>, 1, Float32 | Bytes},
      {LEAKY_RELU, importLeakyRelu, 1, tabulated | UInt8},
      {LOG, importUnary<U::Log>, 1, tabulated},
      {LOGICAL_NOT, importUnary<U::Not>, 1, Bool},
      {NEG, importUnary<U::Neg>, 1, (numbers | Float16) & ~UInt8},
      {ROUND, importUnary<U::Round>, 1, Float},
      {RSQRT, importUnary<U::Rsqrt>, 1, tabulated},
      {SIGN, importUnary<U::Sign>, 1, Float32 | Int32},
      {SIN, importUnary<U::Sin>, 1, Float},
      {SQRT, importUnary<U::Sqrt>, 1, tabulated},
      {SQUARE, importUnary<U::Square>, 1, Float32},

      {ATAN2, importBinary<B::Atan2>, 2, Float},
      {BITWISE_XOR, importBinary<B::BitXor>, 2, Bytes | Int16 | Int32},
      {RIGHT_SHIFT, importRightShift, 2, Bytes | Int16 | Int32},
      {STABLEHLO_SHIFT_LEFT, importBinary<B::ShiftLeft>, 2, Int8 | Int16 | Int32},
      {DIV, importBinary<B::Div>, 2, numbers & ~Int64},
      {FLOOR_DIV, importBinary<B::FloorDiv>, 2, Float32 | Int8 | Int16 | Int32},
      {FLOOR_MOD, importBinary<B::FloorMod>, 2, numbers & ~UInt8},
      {LOGICAL_AND, importBinary<B::And>, 2, Bool},
      {LOGICAL_OR, importBinary<B::Or>, 2, Bool},
      {POW, importBinary<B::Pow>, 2, Float32 | Int32},
      {PRELU, importBinary<B::Prelu>, 2, Float32 | Bytes | Int16},
      {SQUARED_DIFFERENCE, importBinary<B::SquaredDifference>, 2, Float32 | Int8 | Int32},

      {EQUAL, importComparison<Comparison::Equal>, 2, numbers | Float16 | Bool},
      {NOT_EQUAL, importComparison<Comparison::NotEqual>, 2, numbers | Float16 | Bool},
      {LESS, importComparison<Comparison::Less>, 2, numbers | Float16},
      {LESS_EQUAL, importComparison<Comparison::LessEqual>, 2, numbers | Float16},
      {GREATER, importComparison<Comparison::Greater>, 2, numbers | Float16},
      {GREATER_EQUAL, importComparison<Comparison::GreaterEqual>, 2, numbers | Float16},

      {ADD_N, importAddN, 1, Float32 | Int32},
      {BITCAST, importBitcast, 1, Any & ~Bool},
      {BUCKETIZE, importBucketize, 1, Float32 | Int32 | Int64},
      {CAST, importCast, 1, Any | Complex},
      {SELECT, importSelect<1>, 3, Any | Complex, 1},
      {SELECT_V2, importSelect<2>, 3, Any | Complex, 1},
  };
  return table;
}

} // namespace ingot::tflite
