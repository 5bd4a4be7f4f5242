// Moves blocks of elements: between an image's plane and its channels or batch, or apart.
#pragma once

#include "compiler/import/common/OperatorBuilder.h"

namespace ingot {

/// The images are `[batch, height, width, channels]`.
Value spaceToDepth(OperatorBuilder &builder, Value images, int64_t block);
Value depthToSpace(OperatorBuilder &builder, Value images, int64_t block);

/// `sizes` has an entry for each of the axes that follow the batch and are cut into blocks.
/// `borders` has two for each of those: what is padded, or cropped, before and after.
Value spaceToBatch(OperatorBuilder &builder, Value input, ShapeRef sizes, ShapeRef borders);
Value batchToSpace(OperatorBuilder &builder, Value input, ShapeRef sizes, ShapeRef borders);

/// Splits the input's axes as `parts`, reorders those, and merges them as `shape`.
Value shuffle(OperatorBuilder &builder, Value input, const Shape &parts, const Shape &order,
              const Shape &shape);

/// Adds borders of the scalar `fill` to one axis. A negative width crops.
Value padOrCrop(OperatorBuilder &builder, Value input, int64_t axis, Extent before, Extent after,
                Value fill);

/// Puts `gap` copies of the scalar `fill` between neighbours along one axis.
Value spread(OperatorBuilder &builder, Value input, int64_t axis, int64_t gap, Value fill);

/// The square matrices that have the last axis of `diagonal` on their diagonals; or given the
/// matrices `others`, those with new diagonals.
Value withDiagonal(OperatorBuilder &builder, Value diagonal, Value others = {});

} // namespace ingot
