// The guard on Winograd's form of a float convolution.
//
// The transforms mix all the pixels of a tile, so each result's rounding error is in proportion to
// the whole tile, where a direct sum's is in proportion to its own window. The two are compared by
// their energy, the sum of squares. A NaN, an infinity or a value near overflow fails that too.
#pragma once

#include "codegen/cpu/Schedule.h"
#include "dialect/prim/PrimBuilder.h"

namespace ingot::cpu {

/// `[extent, 1, 1]`: 0 for the first `used` results along a side, and infinity for those that only
/// fill up the last tile. Added to a window's energy, it keeps those from raising the alarm.
Value slackPast(prim::PrimBuilder &builder, Extent used, Extent extent);

/// A ui8 of rank 0: whether any tile of `tile` results has far more energy than one of its windows.
/// `image` is padded for results of shape `results`, and `rowSlack` is `[images, rows, 1, 1]`.
Value hasOutliers(prim::PrimBuilder &builder, Value image, Value weights,
                  const ConvolutionSize &size, std::array<int64_t, 2> tile, ShapeRef results,
                  Value rowSlack);

} // namespace ingot::cpu
