#include "codegen/gpu/Fragments.h"

#include "codegen/gpu/PackedDot.h"
#include "dialect/kernel/GpuOps.h"

namespace ingot::gpu {

constexpr int64_t chunkBytes = 16, swizzleRows = 8;

std::array<Index, 2> placeOfSum(KernelBuilder &builder, const Index &lane, int64_t sum) {
  auto [row, pair] = builder.divide(lane, 4);
  return {row + sum / 2 % 2 * 8, pair * 2 + sum / 4 * 8 + sum % 2};
}

/// The axis along which a chunk's elements lie. Only halves can be transposed on their way.
static int64_t chunkAxis(const Tensor &factor, ShapeRef depth, bool isRhs) {
  int64_t last = factor.layout.rank() - 1, side = last - std::ssize(depth);
  return isRhs && isa<FloatType>(factor.loadedType()) && factor.layout.stride(side) == 1 ? side
                                                                                         : last;
}

bool copiesChunks(const Tensor &factor, ShapeRef depth, bool isRhs, int64_t zero) {
  Type element = elementOf(factor.buffer);
  if (factor.blocks || !(element.isF16() || element.isInteger(8)))
    return false;
  const prim::Layout &layout = factor.layout;
  int64_t axis = chunkAxis(factor, depth, isRhs), chunk = chunkBytes / byteWidth(element);
  auto keepsChunksWhole = [&](prim::Linear linear) {
    return std::exchange(linear.strides[axis], 0) == 1 && isMultiple(linear.constant, chunk) &&
           llvm::all_of(linear.strides, [&](Extent stride) { return isMultiple(stride, chunk); });
  };
  return keepsChunksWhole(layout.offset) && isMultiple(layout.shape[axis], chunk) &&
         factor.alignment % chunk == 0 &&
         llvm::all_of(layout.guards, [&](const prim::Guard &guard) {
           return (guard.position.strides[axis] == 0 ||
                   (keepsChunksWhole(guard.position) && isMultiple(guard.extent, chunk))) &&
                  layout.fill == scalarAttr(element, static_cast<double>(zero));
         });
}

SharedSlice::SharedSlice(KernelBuilder &builder, const GpuProfile &gpu, Value scratch, Source from,
                         int64_t side, int64_t depth)
    : builder(builder), gpu(gpu), scratch(scratch), source(std::move(from)),
      element(isa<FloatType>(source.factor.loadedType()) ? builder.getF16Type()
                                                         : elementOf(source.factor.buffer)),
      isTransposed(chunkAxis(source.factor, source.depth, source.isRhs) <
                   source.factor.layout.rank() - 1),
      sliceDepth(depth), chunk(chunkBytes / byteWidth(element)), rows(isTransposed ? depth : side),
      pitch((isTransposed ? side : depth) * byteWidth(element)) {}

StringRef SharedSlice::type() const {
  if (element.isF16())
    return "f16";
  return element.isUnsignedInteger() ? "u8" : "s8";
}

/// With whole periods of the pattern kept apart, an item's accesses differ by constants.
static Index swizzled(KernelBuilder &builder, const Index &row, const Index &column,
                      int64_t pitch) {
  int64_t periods = row.constant().stored() / swizzleRows * swizzleRows;
  Value place = kernel::SwizzleOp::create(builder, builder.valueOf(row - periods),
                                          builder.valueOf(column), pitch);
  return Index(place, {0, INT32_MAX}) + periods * pitch;
}

void storeSwizzled(KernelBuilder &builder, Value scratch, const Index &base, const Index &row,
                   const Index &column, int64_t pitch, Type element, ArrayRef<Expr> run) {
  int64_t count = std::ssize(run);
  Value buffer = kernel::ViewOp::create(
      builder, cast<MemRefType>(scratch.getType()).cloneWith({}, element), scratch,
      builder.valueOf(base + swizzled(builder, row, column, pitch)));
  builder.store({buffer, prim::Layout::dense(count), count}, Index(0), run, {0, count, 1});
}

Point SharedSlice::depthAt(const Index &first, const Index &k) {
  return isMultiple(source.depth.back(), sliceDepth)
             ? advanced(builder.unflatten(first, source.depth), k)
             : builder.unflatten(first + k, source.depth);
}

Exprs SharedSlice::gather(const Index &firstPlace, const Index &place, const Index &firstDepth,
                          const Index &k) {
  int64_t axis = chunkAxis(source.factor, source.depth, source.isRhs);
  int64_t length =
      isMultiple(source.factor.layout.shape[axis], gpu.vectorWidth) ? gpu.vectorWidth : 1;
  Exprs values;
  for (int64_t i = 0; i < chunk; i += length) {
    Index own = builder.lesser(firstPlace + place + (isTransposed ? i : 0),
                               source.side - (isTransposed ? length : 1));
    Index depth = k + (isTransposed ? 0 : i);
    Condition exists = builder.inRange(firstDepth + depth, product(source.depth));
    for (Expr x :
         loadRun(builder, source.factor, joined(source.pointAt(own), depthAt(firstDepth, depth)),
                 axis, length, exists))
      values.push_back(exists.value     ? select(builder.wrap(exists.value), x, source.zero)
                       : exists.isNever ? x.constant(source.zero)
                                        : x);
  }
  return values;
}

void SharedSlice::fetch(const Index &base, const Index &firstPlace, const Index &firstDepth) {
  const prim::Layout &layout = source.factor.layout;
  int64_t across = pitch / chunkBytes;
  bool isWhole = copiesChunks(source.factor, source.depth, source.isRhs, source.zero);
  int64_t axis = chunkAxis(source.factor, source.depth, source.isRhs);
  // Neighbouring items take what is most likely to be neighbours in memory.
  bool goesAcross = layout.stride(axis) == 1 && layout.shape[axis].typical() >= chunk;
  for (int64_t done = 0; done < rows * across; done += gpu.groupSize) {
    Index number = itemInGroup(builder, gpu) + done, row, column;
    if (goesAcross)
      std::tie(row, column) = builder.divide(number, across);
    else
      std::tie(column, row) = builder.divide(number, rows);
    Index place = isTransposed ? column * chunk : row, k = isTransposed ? row : column * chunk;
    builder.when(builder.inRange(number, rows * across), [&] {
      if (!isWhole)
        return storeSwizzled(builder, scratch, base, row, column * chunkBytes, pitch, element,
                             gather(firstPlace, place, firstDepth, k));
      Index own = builder.lesser(firstPlace + place, source.side - (isTransposed ? chunk : 1));
      Point point = joined(source.pointAt(own), depthAt(firstDepth, k));
      Condition isRead = builder.holds(layout.guards, point,
                                       builder.inRange(firstDepth + k, product(source.depth)));
      kernel::CopyAsyncOp::create(
          builder, source.factor.buffer, builder.valueOf(valueAt(layout.offset, point)), scratch,
          builder.valueOf(base + swizzled(builder, row, column * chunkBytes, pitch)),
          isRead.value ? isRead.value
                       : builder.constant(builder.getBoolAttr(!isRead.isNever)).value(),
          inEachByte(source.zero));
    });
  }
}

Expr SharedSlice::fragment(const Index &base, const Index &place, const Index &k) {
  Index row = isTransposed ? k * fragmentSide : place;
  Index column = isTransposed ? place * byteWidth(element) : k * fragmentBytes;
  return builder.wrap(
      kernel::LoadFragmentOp::create(builder, kernel::withLanes(builder.getI32Type(), 4), scratch,
                                     builder.valueOf(base + row * pitch), builder.valueOf(column),
                                     pitch, int64_t{source.isRhs} + int64_t{isTransposed}));
}

void multiplyFragments(KernelBuilder &builder, Value scratch, StringRef types, ArrayRef<Expr> lhs,
                       ArrayRef<Expr> rhs, MutableArrayRef<Expr> sums) {
  for (auto [i, sum] : llvm::enumerate(sums))
    sum = builder.wrap(kernel::MmaOp::create(builder, sum.type(), scratch,
                                             lhs[i / rhs.size()].value(),
                                             rhs[i % rhs.size()].value(), sum.value(), types));
}

void awaitSlices(KernelBuilder &builder, int64_t pending) {
  kernel::AwaitCopiesOp::create(builder, pending);
  kernel::BarrierOp::create(builder);
}

} // namespace ingot::gpu
