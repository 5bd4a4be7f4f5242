// The error of a running float sum grows with its length, and fastest where the terms are alike, as
// on a blank page. So a long sum becomes a sum of the sums of blocks, which is also more parallel.
#include "compiler/passes/primitives/Passes.h"
#include "dialect/prim/Access.h"
#include "dialect/prim/PrimBuilder.h"
#include "dialect/prim/Rewrite.h"

namespace ingot {
namespace {

/// A length near `wanted`, and if possible one that leaves no shorter block at the end.
int64_t blockLength(int64_t extent, int64_t wanted) {
  for (int64_t length = std::min(2 * wanted, extent / 2); length > wanted / 2; --length)
    if (extent % length == 0)
      return length;
  return wanted;
}

/// Whether the results have an open extent of the depth, as in the softmax of an attention. The
/// source's size then keeps that short.
bool isSquare(ShapeRef results, Extent depth) {
  return depth.isOpen() && exactQuotient(product(results), depth);
}

/// An open depth is split at most `levels` times.
void splitSum(prim::ReduceOp op, int levels = 2) {
  int64_t rank = rankOf(op.getResult(0));
  prim::Layout layout = prim::resolve(op.getSource()).layout;
  prim::coalesce(&layout, rank, layout.rank());
  ShapeRef depth = ShapeRef(layout.shape).drop_front(rank);
  // Terms that lie side by side are already shared among the lanes of a vector.
  bool isDense = layout.offset.strides.back() == 1 && depth.back().typical() >= 64;
  int64_t terms = isDense ? 512 : 64, longest = isDense ? 2048 : 512;
  if (surely(product(depth) <= longest) || product(layout.shape) == 0 ||
      (depth.isOpen() && levels == 0) ||
      (isDense && isSquare(shapeOf(op.getResult(0)), product(depth))))
    return;

  prim::PrimBuilder builder(op);
  Value source = builder.reshape(op.getSource(), layout.shape);
  // The blocks' sums keep the channels last.
  int64_t place = isDense || rank == 0 ? rank : rank - 1;
  auto sumBlocks = [&](Extent first, Extent count, Extent length) {
    Shape shape = layout.shape;
    shape[rank] = length;
    shape.insert(shape.begin() + place, count);
    SmallVector<AffineExpr> indices = builder.axes(std::ssize(shape));
    indices[rank + 1] = indices[rank + 1] + indices[place] * length + first;
    indices.erase(indices.begin() + place);
    Value sums = builder.reduce(kernel::Combiner::Sum, builder.view(source, shape, indices),
                                std::ssize(depth), builder.getF32Type());
    if (!length.isOpen())
      splitSum(sums.getDefiningOp<prim::ReduceOp>(), levels - 1);
    return sums;
  };
  int64_t length = ceilDiv(terms, std::max<int64_t>(product(depth.drop_front()).typical(), 1));
  if (!depth.front().isOpen())
    length = blockLength(depth.front(), length);
  Extent count = floorDiv(depth.front(), length), tail = depth.front() - count * length;
  SmallVector<Value> parts{sumBlocks(0, count, length)};
  if (tail)
    parts.push_back(sumBlocks(count * length, 1, tail));
  Shape order = llvm::to_vector<6>(llvm::seq(rank + 1));
  std::swap(order[place], order[rank]);
  op.getSourceMutable().assign(builder.transpose(builder.concat(parts, place), order));
  // Blocks of 512 terms leave few enough sums.
  splitSum(op, isDense ? 0 : levels - 1);
}

} // namespace

void splitSums(func::FuncOp model) {
  for (Operation *op : prim::tensorOps(model))
    if (auto reduce = dyn_cast<prim::ReduceOp>(op); reduce &&
                                                    reduce.getCombiner() == kernel::Combiner::Sum &&
                                                    isa<FloatType>(elementOf(reduce.getSource())))
      splitSum(reduce);
}

} // namespace ingot
