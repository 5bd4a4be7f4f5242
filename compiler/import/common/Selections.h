// Operators whose results' sizes depend on data, as ONNX and TFLite share them.
#pragma once

#include "compiler/import/common/OperatorBuilder.h"

namespace ingot {

/// The row-major places at which a tensor of truths holds, in order, as a vector of i32.
Value placesOfTruth(OperatorBuilder &builder, Value truths);

/// `[rank, places]` of i64: the index along each axis of `shape`.
Value unravel(OperatorBuilder &builder, Value places, ShapeRef shape);

/// The different rows of a matrix, each by the place of its first copy. All are vectors of i32.
struct UniqueRows {
  /// In rising order of the rows if `isSorted`, and otherwise of the places.
  Value firsts;
  /// For each row of the matrix, its number among those; and how many copies each has.
  Value numbers, counts;

  UniqueRows(OperatorBuilder &builder, Value matrix, bool isSorted);
};

} // namespace ingot
