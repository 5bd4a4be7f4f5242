#include "compiler/import/onnx/Offsets.h"

namespace ingot::onnx {
namespace {

/// A constant plus multiples of elements that are not followed further. Its arithmetic wraps.
class LinearSum {
public:
  explicit LinearSum(Node &node) : node(node) {}

  /// Adds `factor` times the element at a row-major place.
  void add(Value tensor, int64_t place, uint64_t factor) {
    if (ElementsAttr elements = isShort(tensor) ? node.known(tensor) : ElementsAttr()) {
      ElementBytes bytes(elements);
      constant += factor * (elementOf(tensor).isInteger(64) ? bytes.at<int64_t>(place)
                                                            : bytes.at<int32_t>(place));
      return;
    }
    if (isShort(tensor) && tensor.getDefiningOp() && --budget > 0 &&
        expand(tensor.getDefiningOp(), place, factor))
      return;
    for (Term &term : terms)
      if (term.place == place && areSame(term.tensor, tensor)) {
        term.factor += factor;
        return;
      }
    terms.push_back({tensor, place, factor});
  }

  std::optional<int64_t> value() const {
    bool cancels = llvm::all_of(terms, [](const Term &term) { return term.factor == 0; });
    return cancels ? std::optional(static_cast<int64_t>(constant)) : std::nullopt;
  }

private:
  struct Term {
    Value tensor;
    int64_t place;
    uint64_t factor;
  };

  static bool isShort(Value tensor) {
    Type element = elementOf(tensor);
    return (element.isInteger(32) || element.isInteger(64)) && !shapeOf(tensor).isOpen() &&
           product(shapeOf(tensor)) <= 1024;
  }

  /// Exporters compute one value twice.
  bool areSame(Value a, Value b) {
    Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
    if (a == b || !first || !second || first->getNumResults() != 1 || first->getNumRegions() > 0 ||
        --budget < 0)
      return a == b;
    auto same = [&](Value x, Value y) { return success(areSame(x, y)); };
    return OperationEquivalence::isEquivalentTo(first, second, same, nullptr,
                                                OperationEquivalence::IgnoreLocations);
  }

  bool expand(Operation *op, int64_t place, uint64_t factor) {
    if (op->getNumOperands() == 0 || !llvm::all_of(op->getOperands(), isShort))
      return false;
    ShapeRef shape = shapeOf(op->getResult(0));
    auto size = [](Value tensor) { return product(shapeOf(tensor)); };
    auto fits = [&](Value tensor) { return size(tensor) == 1 || size(tensor) == product(shape); };
    auto follow = [&](Value tensor, uint64_t times) {
      add(tensor, size(tensor) == 1 ? 0 : place, factor * times);
    };
    Value first = op->getOperand(0), last = op->getOperands().back();
    if (auto slice = dyn_cast<SliceOp>(op); slice && !slice.getBegin().isOpen()) {
      int64_t source = 0;
      for (size_t axis : llvm::seq(shape.size())) {
        int64_t index = place / product(shape.drop_front(axis + 1)) % shape[axis];
        source =
            source * shapeOf(first)[axis] + slice.getBegin()[axis] + index * slice.getSteps()[axis];
      }
      return add(first, source, factor), true;
    }
    if (auto concat = dyn_cast<ConcatOp>(op);
        concat && product(shape.take_front(concat.getAxis())) == 1)
      for (Value part : concat.getParts()) {
        if (place < size(part))
          return add(part, place, factor), true;
        place -= size(part);
      }
    if (!llvm::all_of(op->getOperands(), fits))
      return false;
    if (isa<ReshapeOp, CastOp, TileOp>(op))
      return follow(first, 1), true;
    if (isa<AddOp, SubOp>(op))
      return follow(first, 1), follow(last, isa<AddOp>(op) ? 1 : -1), true;
    if (auto unary = dyn_cast<UnaryOp>(op); unary && unary.getKind() == UnaryKind::Neg)
      return follow(first, -1), true;
    if (isa<MulOp>(op))
      for (auto [known, other] : {std::pair(first, last), std::pair(last, first)})
        if (node.known(known))
          if (std::optional<int64_t> times =
                  knownElement(node, known, size(known) == 1 ? 0 : place))
            return follow(other, *times), true;
    return false;
  }

  Node &node;
  SmallVector<Term> terms;
  uint64_t constant = 0;
  /// Shared operands would otherwise take exponential time.
  int budget = 500;
};

} // namespace

std::optional<int64_t> knownElement(Node &node, Value vector, int64_t i) {
  LinearSum sum(node);
  sum.add(vector, i, 1);
  return sum.value();
}

std::optional<int64_t> likelyDifference(Node &node, Value end, Value begin, int64_t i) {
  if (node.failed() || i >= product(shapeOf(end)) || i >= product(shapeOf(begin)))
    return std::nullopt;
  LinearSum sum(node);
  sum.add(end, i, 1);
  sum.add(begin, i, -1);
  return sum.value();
}

} // namespace ingot::onnx
