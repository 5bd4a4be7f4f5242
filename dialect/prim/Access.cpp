#include "dialect/prim/Access.h"

#include "dialect/prim/PrimOps.h"

namespace ingot::prim {

AffineExpr expressionOf(Extent extent, MLIRContext *context) {
  return extent.isOpen() ? getAffineSymbolExpr(static_cast<uint32_t>(extent.stored()), context)
                         : getAffineConstantExpr(extent.stored(), context);
}

Extent extentOf(AffineSymbolExpr symbol) {
  return Extent::openTag * (int64_t{1} << 32) + symbol.getPosition();
}

std::optional<Linear> Linear::from(AffineExpr expr, unsigned rank) {
  Linear result{0, Shape(rank, 0)};
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    result.constant = constant.getValue();
    return result;
  }
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    result.constant = extentOf(symbol);
    return result;
  }
  if (auto dimension = dyn_cast<AffineDimExpr>(expr)) {
    result.strides[dimension.getPosition()] = 1;
    return result;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return std::nullopt;
  std::optional<Linear> left = from(binary.getLHS(), rank), right = from(binary.getRHS(), rank);
  if (!left || !right)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return Linear{0, {1, 1}}.after({*left, *right}, rank);
  if (expr.getKind() == AffineExprKind::Mul && binary.getRHS().isSymbolicOrConstant())
    return Linear{0, {right->constant}}.after(*left, rank);
  return std::nullopt;
}

Linear Linear::rowMajor(ShapeRef shape) {
  Linear result{0, Shape(shape.size(), 0)};
  Extent stride = 1;
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    result.strides[axis] = shape[axis] == 1 ? Extent(0) : stride;
    stride *= shape[axis];
  }
  return result;
}

int64_t Linear::at(ArrayRef<int64_t> index) const {
  return std::inner_product(index.begin(), index.end(), ArrayRef<int64_t>(strides).begin(),
                            static_cast<int64_t>(constant));
}

ExtentRange Linear::range(ShapeRef shape) const {
  ExtentRange range{constant, constant};
  for (auto [stride, extent] : llvm::zip_equal(strides, shape))
    if (extent && stride)
      (isNegative(stride) ? range.min : range.max) += stride * (extent - 1);
  return range;
}

Linear Linear::after(ArrayRef<Linear> inner, size_t rank) const {
  Linear result{constant, Shape(rank, 0)};
  for (auto [stride, index] : llvm::zip_equal(strides, inner)) {
    result.constant += stride * index.constant;
    for (size_t axis = 0; axis < rank; ++axis)
      result.strides[axis] += stride * index.strides[axis];
  }
  return result;
}

std::optional<Linear> Linear::reshaped(ShapeRef from, ShapeRef to) const {
  Linear result{constant, Shape(to.size(), 0)};
  if (product(from) == 0)
    return result;
  // From the innermost axis out, `left` elements remain of a run that advances by `stride`.
  size_t next = from.size();
  Extent left = 1, stride = 0;
  for (size_t axis : llvm::reverse(llvm::seq(to.size()))) {
    if (to[axis] == 1)
      continue;
    while (!exactQuotient(left, to[axis])) {
      // Open extents may be equal without being the same formula.
      if (next == 0)
        return std::nullopt;
      if (from[--next] == 1)
        continue;
      if (left == 1)
        stride = strides[next];
      else if (strides[next] != stride * left)
        return std::nullopt;
      left *= from[next];
    }
    result.strides[axis] = stride;
    stride *= to[axis];
    left /= to[axis];
  }
  if (product(from) != product(to))
    return std::nullopt;
  return result;
}

/// Zeroes the strides of unit axes and drops the guards that always hold.
static Layout normalized(Layout layout) {
  auto clear = [&](Linear &linear) {
    for (auto [stride, extent] : llvm::zip_equal(linear.strides, layout.shape))
      stride = extent == 1 ? Extent(0) : stride;
  };
  clear(layout.offset);
  llvm::erase_if(layout.guards, [&](Guard &guard) {
    clear(guard.position);
    return ExtentRange{0, guard.extent - 1}.contains(guard.position.range(layout.shape));
  });
  if (layout.guards.empty())
    layout.fill = {};
  return layout;
}

Layout Layout::dense(ShapeRef shape) { return {Shape(shape), Linear::rowMajor(shape), {}, {}}; }

bool Layout::isContiguous() const {
  return guards.empty() && offset.strides == Linear::rowMajor(shape).strides;
}

bool Layout::isGuardedAlong(int64_t axis) const {
  return llvm::any_of(guards,
                      [&](const Guard &guard) { return guard.position.strides[axis] != 0; });
}

bool Layout::variesAlong(int64_t axis) const { return stride(axis) || isGuardedAlong(axis); }

bool Layout::reachesOpenly() const {
  auto isOpen = [](const Linear &linear) {
    return linear.constant.isOpen() || linear.strides.isOpen();
  };
  return isOpen(offset) ||
         llvm::any_of(
             guards,
             [&](const Guard &guard) { return isOpen(guard.position) || guard.extent.isOpen(); }) ||
         llvm::any_of(llvm::seq(rank()),
                      [&](int64_t axis) { return shape[axis].isOpen() && variesAlong(axis); });
}

/// A bound on x is also a bound on x * C + c, for c from 0 to before C. So a guard can take in the
/// axes after its last, which lets a padded row of pixels be one run of elements.
static std::optional<Guard> reshapeGuard(Guard guard, ShapeRef from, ShapeRef to) {
  size_t next = from.size();
  while (next > 0 && guard.position.strides[next - 1] == 0)
    --next;
  for (;; ++next) {
    if (std::optional<Linear> position = guard.position.reshaped(from, to))
      return Guard{*position, guard.extent};
    if (next == from.size())
      return std::nullopt;
    guard.position = Linear{0, {from[next]}}.after(guard.position, from.size());
    guard.position.strides[next] = 1;
    guard.extent *= from[next];
  }
}

std::optional<Layout> Layout::reshaped(ShapeRef to) const {
  std::optional<Linear> newOffset = offset.reshaped(shape, to);
  if (!newOffset && isContiguous())
    newOffset = {offset.constant, Linear::rowMajor(to).strides};
  if (!newOffset)
    return std::nullopt;
  Layout result{Shape(to), *newOffset, {}, fill};
  for (const Guard &guard : guards) {
    std::optional<Guard> newGuard = reshapeGuard(guard, shape, to);
    if (!newGuard)
      return std::nullopt;
    result.guards.push_back(*newGuard);
  }
  return result;
}

Layout Layout::indexed(ShapeRef to, ArrayRef<Linear> indices) const {
  Layout result{Shape(to), offset.after(indices, to.size()), {}, fill};
  for (const Guard &guard : guards)
    result.guards.push_back({guard.position.after(indices, to.size()), guard.extent});
  return normalized(std::move(result));
}

Layout Layout::sliced(int64_t axis, Extent begin, Extent extent) const {
  Layout result = *this;
  result.shape[axis] = extent;
  result.offset.constant += begin * stride(axis);
  for (Guard &guard : result.guards)
    guard.position.constant += begin * guard.position.strides[axis];
  return normalized(std::move(result));
}

bool Access::isWhole() const {
  return layout.isContiguous() && layout.offset.constant == 0 &&
         product(layout.shape) == product(shapeOf(root));
}

bool isView(Operation *op) { return isa_and_present<ViewOp, ReshapeOp>(op); }

static std::optional<Layout> applyView(const Layout &source, Operation *op) {
  ShapeRef shape = shapeOf(op->getResult(0));
  auto view = dyn_cast<ViewOp>(op);
  if (!view)
    return source.reshaped(shape);

  SmallVector<Linear> indices;
  Layout bounds{Shape(shape), Linear::rowMajor(shape), {}, view.getFillAttr()};
  for (auto [expr, extent] : llvm::zip_equal(view.indices(), source.shape)) {
    indices.push_back(Linear::from(expr, shape.size()).value());
    if (view.getFill())
      bounds.guards.push_back({indices.back(), extent});
  }
  bounds = normalized(std::move(bounds));
  Layout result = source.indexed(shape, indices);
  if (bounds.guards.empty())
    return result;
  if (result.fill && result.fill != bounds.fill)
    return std::nullopt;
  result.guards.append(bounds.guards);
  result.fill = bounds.fill;
  return result;
}

Access resolve(Value tensor) {
  SmallVector<Operation *> chain;
  for (; isView(tensor.getDefiningOp()); tensor = chain.back()->getOperand(0))
    chain.push_back(tensor.getDefiningOp());
  Access access{tensor, Layout::dense(shapeOf(tensor))};
  for (Operation *op : llvm::reverse(chain)) {
    std::optional<Layout> layout = applyView(access.layout, op);
    if (!layout) {
      access.root = op->getOperand(0);
      layout = applyView(Layout::dense(shapeOf(access.root)), op);
    }
    access.layout = std::move(layout).value();
  }
  return access;
}

/// Replaces the axes from `begin` to before `end` by one, in all the layouts or in none.
static bool merge(ArrayRef<Layout *> layouts, int64_t begin, int64_t end) {
  SmallVector<Layout> merged;
  for (Layout *layout : layouts) {
    ShapeRef shape = layout->shape;
    Shape to = joined(shape.take_front(begin), product(shape.slice(begin, end - begin)));
    std::optional<Layout> result = layout->reshaped(joined(to, shape.drop_front(end)));
    if (!result)
      return false;
    merged.push_back(std::move(*result));
  }
  for (auto [layout, result] : llvm::zip_equal(layouts, merged))
    *layout = std::move(result);
  return true;
}

int64_t coalesce(ArrayRef<Layout *> layouts, int64_t begin, int64_t end) {
  if (begin == end) {
    merge(layouts, begin, end);
    return 1;
  }
  for (int64_t axis = end - 1; axis > begin; --axis)
    end -= merge(layouts, axis - 1, axis + 1) ? 1 : 0;
  return end - begin;
}

} // namespace ingot::prim
