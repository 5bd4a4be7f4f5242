#include "compiler/import/common/Terms.h"

#include "compiler/passes/decompose/Decompose.h"

namespace ingot {
namespace {

bool holdsIndices(Value tensor) {
  return elementOf(tensor).isInteger(32) || elementOf(tensor).isInteger(64);
}

/// Every number in a term fits 32 bits, so that a sum or a product of two cannot overflow.
std::optional<Affine> ifSmall(Affine term) {
  if (!llvm::isInt<32>(term.factor) || !llvm::isInt<32>(term.offset))
    return std::nullopt;
  return term.factor == 0 ? Affine::constant(term.offset) : term;
}

std::optional<Affine> knownTerm(const ElementBytes &bytes, Value tensor, int64_t index) {
  return ifSmall(Affine::constant(elementOf(tensor).isInteger(64) ? bytes.at<int64_t>(index)
                                                                  : bytes.at<int32_t>(index)));
}

std::optional<Affine> sumOf(Affine a, Affine b, int64_t sign) {
  if (a.tensor && b.tensor && (a.tensor != b.tensor || a.index != b.index))
    return std::nullopt;
  const Affine &base = a.tensor ? a : b;
  return ifSmall({base.tensor, base.index, a.factor + sign * b.factor, a.offset + sign * b.offset});
}

std::optional<Affine> productOf(Affine a, Affine b) {
  if (b.tensor)
    std::swap(a, b);
  return b.tensor ? std::nullopt
                  : ifSmall({a.tensor, a.index, a.factor * b.offset, a.offset * b.offset});
}

Affine trace(Value tensor, int64_t index, int &budget);

std::optional<Affine> traceOperator(Value tensor, int64_t index, int &budget) {
  Operation *op = tensor.getDefiningOp();
  if (isa<ReshapeOp>(op) || (isa<CastOp>(op) && holdsIndices(op->getOperand(0))))
    return trace(op->getOperand(0), index, budget);
  if (auto slice = dyn_cast<SliceOp>(op);
      slice && rankOf(tensor) == 1 && !slice.getBegin().isOpen())
    return trace(slice.getInput(), slice.getBegin()[0] + index * slice.getSteps()[0], budget);
  if (auto concat = dyn_cast<ConcatOp>(op); concat && concat.getAxis() == 0) {
    for (Value part : concat.getParts()) {
      if (index < product(shapeOf(part)))
        return trace(part, index, budget);
      index -= product(shapeOf(part));
    }
  }
  auto activation = op->getAttrOfType<ActivationAttr>("activation");
  if (!isa<AddOp, SubOp, MulOp>(op) || (activation && activation.getValue() != Activation::None))
    return std::nullopt;
  SmallVector<Affine, 2> sides;
  for (Value operand : op->getOperands()) {
    Extent count = product(shapeOf(operand));
    if (count != 1 && count != product(shapeOf(tensor)))
      return std::nullopt;
    sides.push_back(trace(operand, count == 1 ? 0 : index, budget));
  }
  return isa<MulOp>(op) ? productOf(sides[0], sides[1])
                        : sumOf(sides[0], sides[1], isa<AddOp>(op) ? 1 : -1);
}

/// Looks at no more than `budget` operators.
Affine trace(Value tensor, int64_t index, int &budget) {
  Affine itself{tensor, index, 1, 0};
  if (!holdsIndices(tensor) || !tensor.getDefiningOp() || shapeOf(tensor).isOpen())
    return itself;
  if (ElementsAttr elements = evaluateOperators(tensor))
    return knownTerm(ElementBytes(elements), tensor, index).value_or(itself);
  return --budget < 0 ? itself : traceOperator(tensor, index, budget).value_or(itself);
}

} // namespace

Affine termOf(Value tensor, int64_t index) {
  int budget = 256;
  return trace(tensor, index, budget);
}

SmallVector<Affine> termsOf(Value tensor) {
  std::optional<ElementBytes> known;
  if (ElementsAttr elements = holdsIndices(tensor) ? evaluateOperators(tensor) : ElementsAttr())
    known.emplace(elements);
  return llvm::map_to_vector(llvm::seq<int64_t>(product(shapeOf(tensor))), [&](int64_t index) {
    std::optional<Affine> term = known ? knownTerm(*known, tensor, index) : std::nullopt;
    return term ? *term : termOf(tensor, index);
  });
}

std::optional<int64_t> distance(const Affine &from, const Affine &to) {
  std::optional<Affine> difference = sumOf(to, from, -1);
  return difference && !difference->tensor ? std::optional(difference->offset) : std::nullopt;
}

std::optional<Counter> asCounter(Value first, Value now, Value next) {
  if (product(shapeOf(now)) != 1 || !holdsIndices(now))
    return std::nullopt;
  Affine start = termOf(first);
  std::optional<int64_t> stride = distance(termOf(now), termOf(next));
  return stride && !start.tensor ? std::optional(Counter{start.offset, *stride}) : std::nullopt;
}

} // namespace ingot
