// KernelBuilder's loads and stores.
#include "codegen/generate/KernelBuilder.h"

namespace ingot {

static bool isAligned(const Tensor &tensor, const Index &offset, int64_t count, Extent stride) {
  return count > 1 && stride == 1 && tensor.alignment % count == 0 && offset.isMultipleOf(count);
}

/// The lanes i for which `0 <= position + i * stride < extent` form a run. Returns its ends.
static std::pair<Expr, Expr> lanesInside(Expr position, Extent stride, Extent extent) {
  if (isNegative(stride))
    return lanesInside(extent - 1 - position, -stride, extent);
  auto firstReaching = [&](Expr distance) {
    return stride == 1 ? distance : (max(distance, 0) + (stride - 1)) / greater(stride, 1);
  };
  return {firstReaching(-position), firstReaching(extent - position)};
}

Expr KernelBuilder::loadGuardedLanes(const Tensor &tensor, ArrayRef<Index> point, Lanes lanes,
                                     ArrayRef<prim::Guard> guards, Condition condition, Expr fill) {
  Expr begin = wrap(valueOf(0)), end = wrap(valueOf(lanes.count));
  for (const prim::Guard &guard : guards) {
    auto [first, limit] = lanesInside(wrap(valueOf(valueAt(guard.position, point))),
                                      guard.position.strides[lanes.axis], guard.extent);
    begin = max(begin, first);
    end = min(end, limit);
  }
  if (std::optional<Extent> limit = point[lanes.axis].limit())
    end = min(end, wrap(valueOf(*limit - point[lanes.axis])));
  if (condition.value)
    end = select(wrap(condition.value), end, 0);
  return wrap(kernel::LoadLanesOp::create(
      *this, tensor.buffer, valueOf(valueAt(tensor.layout.offset, point)), begin.value(),
      end.value(), fill.value(), valueOf(tensor.layout.stride(lanes.axis))));
}

Value KernelBuilder::reinterpret(Value buffer, Type element) {
  auto type = cast<MemRefType>(buffer.getType());
  return kernel::ViewOp::create(*this, type.cloneWith({}, element), buffer, valueOf(0));
}

Tensor KernelBuilder::asBits(const Tensor &tensor) {
  Tensor bits = tensor;
  bits.buffer = reinterpret(tensor.buffer, getI16Type());
  if (auto fill = dyn_cast_if_present<FloatAttr>(tensor.layout.fill))
    bits.layout.fill =
        getI32IntegerAttr(std::bit_cast<int32_t>(fill.getValue().convertToFloat()) >> 16);
  return bits;
}

Expr KernelBuilder::loadFromBlocks(const Tensor &tensor, ArrayRef<Index> point, Condition needed) {
  auto [scales, length, perElement] = *tensor.blocks;
  Index offset = valueAt(tensor.layout.offset, point);
  auto read = [&](Value buffer, const Index &at) {
    return load({buffer, prim::Layout::dense(INT32_MAX)}, at, {}, needed);
  };
  auto [element, field] = divide(offset, perElement);
  Expr weight = read(tensor.buffer, element);
  if (int64_t bits = 32 / perElement; perElement > 1) {
    Value above =
        arith::IndexCastOp::create(*this, getI32Type(), valueOf(Index(32 - bits) - field * bits));
    weight = (weight << wrap(above)) >> (32 - bits);
  }
  return toF32(weight) * read(scales, divide(offset, length).first);
}

Expr KernelBuilder::load(const Tensor &tensor, ArrayRef<Index> point, Lanes lanes, Condition needed,
                         TypedAttr padding) {
  if (tensor.blocks)
    return loadFromBlocks(tensor, point, needed);
  if (elementOf(tensor.buffer).isBF16()) {
    assert((!padding || padding == getF32FloatAttr(0)) && "bf16 is padded with zeros");
    return bitcast(
        load(asBits(tensor), point, lanes, needed, padding ? getI32IntegerAttr(0) : nullptr) << 16);
  }
  const prim::Layout &layout = tensor.layout;
  Type element = computeType(elementOf(tensor.buffer));
  bool isLimited = lanes.width > 1 && point[lanes.axis].limit();
  bool isPadded = padding && (lanes.count < lanes.width || isLimited);
  assert((!isPadded || !layout.fill) && "lanes have one fill");
  if (lanes.width > 1 && !layout.variesAlong(lanes.axis) && !isPadded)
    return splat(load(tensor, point, {}, needed), lanes.width);

  for (auto [axis, index] : llvm::enumerate(point))
    if (index.limit() && !(isLimited && std::cmp_equal(axis, lanes.axis)) &&
        layout.variesAlong(axis))
      needed = inRange(index, *index.limit(), needed);

  // A guard that is the same in all lanes joins the condition.
  SmallVector<prim::Guard> laneGuards;
  for (const prim::Guard &guard : layout.guards) {
    Index position = valueAt(guard.position, point);
    Extent reach = guard.position.strides[lanes.axis] * (lanes.count - 1);
    ExtentRange range = position.range();
    (isNegative(reach) ? range.min : range.max) += reach;
    if (reach == 0 || surely(range.max < 0) || surely(range.min >= guard.extent))
      needed = inRange(position, guard.extent, needed);
    else if (!ExtentRange{0, guard.extent - 1}.contains(range))
      laneGuards.push_back(guard);
  }

  TypedAttr fill = layout.fill ? layout.fill : isPadded ? padding : getZeroAttr(element);
  if (needed.isNever)
    return constant(fill, lanes.width);
  Extent stride = lanes.count > 1 ? layout.stride(lanes.axis) : Extent(1);
  if (!laneGuards.empty() || isLimited || stride.isOpen() ||
      (isPadded && padding != getZeroAttr(element)))
    return loadGuardedLanes(tensor, point, lanes, laneGuards, needed, constant(fill, lanes.width));

  Index offset = valueAt(layout.offset, point);

  bool aligned = isAligned(tensor, offset, lanes.count, stride);
  if (needed.value)
    return wrap(kernel::LoadIfOp::create(*this, needed.value, tensor.buffer, valueOf(offset),
                                         constant(fill, lanes.width).value(), lanes.count, stride,
                                         aligned));
  return wrap(kernel::LoadOp::create(*this, kernel::withLanes(element, lanes.width), tensor.buffer,
                                     valueOf(offset), lanes.count, stride, aligned));
}

/// For a run whose end or stride is open.
void KernelBuilder::storeLanes(const Tensor &tensor, ArrayRef<Index> point, ArrayRef<Expr> values,
                               Lanes lanes) {
  for (auto [i, value] : llvm::enumerate(values)) {
    Point at(point);
    int64_t first = static_cast<int64_t>(i) * lanes.width;
    Index &start = at[lanes.axis] = at[lanes.axis] + first;
    if (lanes.width == 1) {
      store(tensor, at, value);
      continue;
    }
    Expr end = wrap(valueOf(std::min(lanes.width, lanes.count - first)));
    if (start.limit())
      end = min(end, wrap(valueOf(*start.limit() - start)));
    kernel::StoreLanesOp::create(*this, tensor.buffer, valueOf(valueAt(tensor.layout.offset, at)),
                                 end.value(), value.value(),
                                 valueOf(tensor.layout.stride(lanes.axis)));
  }
}

void KernelBuilder::store(const Tensor &tensor, ArrayRef<Index> point, ArrayRef<Expr> values,
                          Lanes lanes) {
  if (elementOf(tensor.buffer).isBF16()) {
    auto rounded = [](Expr x) {
      Expr bits = bitcast(x);
      return select(equal(x, x), (bits + 0x7fff + ((bits >> 16) & 1)) >> 16, 0x7fc0);
    };
    return store(asBits(tensor), point, llvm::map_to_vector(values, rounded), lanes);
  }
  bool isRun = lanes.count > 1 || lanes.width > 1;
  for (auto [axis, index] : llvm::enumerate(point)) {
    if (!index.limit() || (isRun && std::cmp_equal(axis, lanes.axis)))
      continue;
    Point inside(point);
    inside[axis] = index * 1;
    return when(inRange(index, *index.limit()), [&] { store(tensor, inside, values, lanes); });
  }
  if (isRun && (point[lanes.axis].limit() || tensor.layout.stride(lanes.axis).isOpen()))
    return storeLanes(tensor, point, values, lanes);

  int64_t stride = lanes.count > 1 ? tensor.layout.stride(lanes.axis).stored() : 1;
  // A group fills at most one vector once it is narrowed.
  int64_t bytes = byteWidth(elementOf(tensor.buffer));
  size_t most =
      lanes.width > 1 && stride == 1 && !values.front().isFloat() && bytes < 4 ? 4 / bytes : 1;
  Index offset = valueAt(tensor.layout.offset, point);
  // Scalars go out together where one aligned access can take them.
  if (lanes.width == 1 && llvm::has_single_bit(values.size()) &&
      isAligned(tensor, offset, lanes.count, stride))
    most = values.size();
  for (int64_t left = lanes.count; left > 0;) {
    ArrayRef<Expr> group = values.take_front(llvm::bit_floor(std::min(most, values.size())));
    int64_t count = std::min(left, std::ssize(group) * lanes.width);
    kernel::StoreOp::create(*this, llvm::map_to_vector(group, std::mem_fn(&Expr::value)),
                            tensor.buffer, valueOf(offset), count, count > 1 ? stride : 1,
                            isAligned(tensor, offset, count, stride));
    values = values.drop_front(group.size());
    offset = offset + count * stride;
    left -= count;
  }
}

} // namespace ingot
