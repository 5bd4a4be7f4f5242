// Moves constant factors to where they cost nothing.
#include "compiler/passes/operators/Rewrite.h"

namespace ingot {
namespace {

template <typename Op>
Op onlyUse(Value tensor) {
  return tensor.hasOneUse() ? tensor.getDefiningOp<Op>() : nullptr;
}

bool hasActivation(Operation *op) {
  auto activation = op->getAttrOfType<ActivationAttr>("activation");
  return activation && activation.getValue() != Activation::None;
}

/// The f32 product that alone gives `tensor`, perhaps through a reshape that keeps the channels.
Operation *productUnder(Value tensor) {
  if (auto reshape = onlyUse<ReshapeOp>(tensor)) {
    if (rankOf(tensor) == 0 ||
        shapeOf(reshape.getInput()).take_back() != shapeOf(tensor).take_back())
      return nullptr;
    tensor = reshape.getInput();
  }
  Operation *op = tensor.hasOneUse() ? tensor.getDefiningOp() : nullptr;
  auto isF32 = [](Value operand) { return elementOf(operand).isF32(); };
  return isa_and_present<Conv2DOp, Conv3DOp, DepthwiseConv2DOp, FullyConnectedOp>(op) &&
                 !hasActivation(op) && isF32(tensor) && llvm::all_of(op->getOperands(), isF32)
             ? op
             : nullptr;
}

Value foldOperand(Rewriter &b, Operation *op, Value sums, Value constant) {
  Value result = op->getResult(0);
  Operation *product = productUnder(sums);
  if (!product || sums.getType() != result.getType() || elementOf(constant) != elementOf(result))
    return {};
  Extent count = ingot::product(shapeOf(constant)), channels = shapeOf(sums).back();
  if ((count != 1 && count != shapeOf(constant).back()) || !isKnown(constant))
    return {};
  Values operands(product->getOperands());
  bool scales = isa<MulOp, BinaryOp>(op);
  if (!llvm::all_of(ArrayRef(operands).drop_front(scales ? 1 : 2), isKnown))
    return {};

  auto apply = [&](Value tensor, int64_t axesAfter) {
    Value laid = b.reshape(constant, joined(count, Shape(axesAfter, 1)));
    return b.copy(op, {tensor, laid}, tensor.getType())->getResult(0);
  };
  if (scales)
    operands[1] = apply(operands[1], isa<DepthwiseConv2DOp>(product) ? 0 : rankOf(operands[1]) - 1);
  if (!scales && operands.size() == 2)
    operands.push_back(b.zeros(channels, elementOf(result)));
  if (operands.size() == 3)
    operands[2] = apply(operands[2], 0);
  Operation *folded = b.copy(product, operands, product->getResult(0).getType());
  return b.reshape(folded->getResult(0), shapeOf(result));
}

/// `tensor / step` with no more operations at run time than `tensor` takes, or null.
Value inSteps(Rewriter &b, Value tensor, float step, int depth = 0) {
  constexpr int deepest = 3;
  if (depth > deepest || !elementOf(tensor).isF32())
    return {};
  if (depth > 0 && isKnown(tensor))
    return b.div(tensor, b.scalar(step));
  if (auto dequantize = tensor.getDefiningOp<DequantizeOp>()) {
    Value stored = dequantize.getInput();
    float scale = static_cast<float>(scaleOf(stored)) / step;
    if (depth == 0 || Quantization(stored).axis || !isValidScale(scale))
      return {};
    Type type = quantizedType(storageOf(stored), scale, zeroOf(stored));
    return b.create<DequantizeOp>(elementOf(tensor), b.reinterpret(stored, type));
  }
  if (!tensor.hasOneUse() || !tensor.getDefiningOp() || hasActivation(tensor.getDefiningOp()))
    return {};
  if (auto mul = tensor.getDefiningOp<MulOp>()) {
    auto sums = mul.getLhs().getDefiningOp<CastOp>();
    if (!sums || !elementOf(sums.getInput()).isInteger(32) || !isKnown(mul.getRhs()))
      return {};
    return b.mul(sums, b.div(mul.getRhs(), b.scalar(step)));
  }
  if (auto add = tensor.getDefiningOp<AddOp>()) {
    Value lhs = inSteps(b, add.getLhs(), step, depth + 1);
    Value rhs = inSteps(b, add.getRhs(), step, depth + 1);
    return lhs && rhs ? b.add(lhs, rhs) : Value();
  }
  auto clamp = tensor.getDefiningOp<ClampOp>();
  Value inner = clamp ? inSteps(b, clamp.getInput(), step, depth + 1) : Value();
  auto divided = [&](FloatAttr bound) {
    return bound ? FloatAttr::get(bound.getType(), bound.getValue().convertToFloat() / step)
                 : bound;
  };
  return inner ? b.move<ClampOp>(inner, divided(clamp.getMinAttr()), divided(clamp.getMaxAttr()))
               : Value();
}

/// An op that only picks elements of its operands, so that it commutes with quantising them.
Operation *selectionOf(Value tensor) {
  Operation *op = tensor.hasOneUse() ? tensor.getDefiningOp() : nullptr;
  return isa_and_present<ConcatOp, MaxPool2DOp, PadOp, ReshapeOp, SliceOp, TransposeOp>(op) &&
                 !hasActivation(op)
             ? op
             : nullptr;
}

bool picksFromQuantized(Value tensor, int depth = 0) {
  constexpr int deepest = 8;
  if (Operation *op = depth < deepest ? selectionOf(tensor) : nullptr)
    return llvm::all_of(op->getOperands(),
                        [&](Value operand) { return picksFromQuantized(operand, depth + 1); });
  return tensor.getDefiningOp<DequantizeOp>() && elementOf(tensor).isF32();
}

Value quantizeSources(Rewriter &b, Value tensor, Type type) {
  if (auto dequantize = tensor.getDefiningOp<DequantizeOp>())
    return elementOf(dequantize.getInput()) == type
               ? dequantize.getInput()
               : b.create<QuantizeOp>(type, tensor, /*tiesToEven=*/true);
  Operation *op = tensor.getDefiningOp();
  Values operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return quantizeSources(b, operand, type); });
  return b.copy(op, operands, withElement(tensor, type))->getResult(0);
}

} // namespace

/// Arithmetic with a constant for each channel, such as a batch norm, joins the product before it.
Value foldIntoWeights(Rewriter &b, Operation *op) {
  auto binary = dyn_cast<BinaryOp>(op);
  bool commutes = isa<AddOp, MulOp>(op);
  if (!(commutes || isa<SubOp>(op) || (binary && binary.getKind() == BinaryKind::Div)) ||
      hasActivation(op))
    return {};
  Value folded = foldOperand(b, op, op->getOperand(0), op->getOperand(1));
  return folded || !commutes ? folded : foldOperand(b, op, op->getOperand(1), op->getOperand(0));
}

/// Elements that are only moved stay integers. For a sum or a product, the division by the
/// result's scale joins the multiplications by the operands'.
Value simplifyQuantize(Rewriter &b, Operation *op) {
  auto quantize = dyn_cast<QuantizeOp>(op);
  if (!quantize || !quantize.getTiesToEven())
    return {};
  if (picksFromQuantized(quantize.getInput()))
    return quantizeSources(b, quantize.getInput(), elementOf(quantize));
  Value steps = inSteps(b, quantize.getInput(), static_cast<float>(scaleOf(quantize)));
  if (!steps)
    return {};
  Type whole = quantizedType(storageOf(quantize), 1, zeroOf(quantize));
  return b.reinterpret(b.create<QuantizeOp>(whole, steps, /*tiesToEven=*/true),
                       elementOf(quantize));
}

} // namespace ingot
