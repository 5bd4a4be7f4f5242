// What the values of constant weights allow a schedule to assume.
#pragma once

#include "dialect/prim/PrimOps.h"
#include "dialect/prim/Rewrite.h"

namespace ingot::cpu {

using prim::constantUnder;

/// The least and greatest value that an integer tensor can hold.
IntRange valuesIn(Value tensor);

/// The weights of a product less their zero point, as a matrix for each index before the columns.
class WeightMatrices {
public:
  /// Gives nothing unless `weights` reads a constant of bytes, with no padding and few repeats.
  static std::optional<WeightMatrices> read(Value weights, int64_t columnAxis, int32_t zero);

  int64_t batches() const { return std::ssize(batchOffsets); }
  int64_t columns() const { return columnCount; }
  int64_t depth() const { return std::ssize(termOffsets); }

  int16_t at(int64_t batch, int64_t column, int64_t term) const {
    int64_t offset = batchOffsets[batch] + column * columnStride + termOffsets[term];
    return static_cast<int16_t>((isSigned ? data.at<int8_t>(offset) : data.at<uint8_t>(offset)) -
                                zero);
  }

private:
  explicit WeightMatrices(prim::ConstantOp constant) : data(constant.getValue()) {}

  ElementBytes data;
  bool isSigned = false;
  int32_t zero = 0;
  int64_t columnCount = 0, columnStride = 0;
  std::vector<int64_t> batchOffsets, termOffsets;
};

/// A bound on the sum of `|weight - zero|` over all the axes after `outputAxis`.
int64_t greatestWeightSum(Value weights, int64_t outputAxis, int32_t zero);

} // namespace ingot::cpu
