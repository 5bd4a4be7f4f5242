// Embeddings that are spelled as products.
#include "compiler/passes/decompose/Decompose.h"
#include "compiler/passes/operators/Rewrite.h"

namespace ingot {
namespace {

/// Whether `tensor` holds 0, 1, 2 and so on along its last axis, and has no other.
bool isCounting(Value tensor, Extent count) {
  if (shapeOf(tensor).take_back() != ShapeRef(count) || product(shapeOf(tensor)) != count ||
      !isKnown(tensor))
    return false;
  ElementsAttr elements = evaluateOperators(tensor);
  if (!elements)
    return false;
  ElementBytes bytes(elements);
  bool wide = elementOf(tensor).isInteger(64);
  return llvm::all_of(llvm::seq<int64_t>(count), [&](int64_t i) {
    return i == (wide ? bytes.at<int64_t>(i) : bytes.at<int32_t>(i));
  });
}

/// If each row of `tensor` is 1 at an index and 0 elsewhere, those indices.
Value hotIndices(Value tensor) {
  if (auto hot = tensor.getDefiningOp<OneHotOp>())
    return knownNumber(hot.getOn()) == 1 && knownNumber(hot.getOff()) == 0 ? hot.getIndices()
                                                                           : Value();
  auto cast = tensor.getDefiningOp<CastOp>();
  auto test = cast ? cast.getInput().getDefiningOp<CompareOp>() : nullptr;
  if (!test || test.getKind() != Comparison::Equal ||
      !(elementOf(test.getLhs()).isInteger(32) || elementOf(test.getLhs()).isInteger(64)))
    return {};
  for (unsigned i : {0, 1})
    if (shapeOf(test.getOperand(i)) == joined(shapeOf(tensor).drop_back(), 1) &&
        isCounting(test.getOperand(1 - i), shapeOf(tensor).back()))
      return test.getOperand(i);
  return {};
}

} // namespace

/// A product with one-hot rows reads a row of a table. An index out of range reads one of zeros.
Value lookUpOneHot(Rewriter &b, Operation *op) {
  auto layer = dyn_cast<FullyConnectedOp>(op);
  if (!layer || layer.getActivation() != Activation::None || !elementOf(layer).isF32() ||
      !elementOf(layer.getWeights()).isF32() || !isKnown(layer.getWeights()))
    return {};
  Value indices = hotIndices(layer.getInput());
  if (!indices)
    return {};
  // The sum makes the table a constant of its own, with its rows together.
  Value table = b.move<PadOp>(b.transpose(layer.getWeights(), {1, 0}), Shape{1, 0}, Shape{1, 0});
  Value bias = layer.getBias();
  table = b.add(table, bias ? bias : b.scalar(0));
  Type i64 = IntegerType::get(op->getContext(), 64);
  Value rows = b.cast(b.reshape(indices, joined(shapeOf(layer).drop_back(), 1)), i64);
  rows = b.move<MaximumOp>(rows, b.scalar(-1, i64));
  rows =
      b.move<MinimumOp>(rows, b.scalar(static_cast<double>(shapeOf(layer.getInput()).back()), i64));
  return b.move<GatherOp>(table, b.add(rows, b.scalar(1, i64)), 0);
}

} // namespace ingot
