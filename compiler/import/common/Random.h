// Random numbers, as a hash of their place, their operator, the run's number and a seed.
#pragma once

#include "compiler/import/common/ModelBuilder.h"
#include "compiler/import/common/OperatorBuilder.h"

namespace ingot {

/// The seed and the number of runs are state, which a model gains with its first draw.
class RandomSource {
public:
  explicit RandomSource(Block &body) : body(body) {}

  /// Floats that are evenly spread between 0 and 1, and are neither. `seed` is the operator's own.
  Value uniform(OperatorBuilder &builder, ShapeRef shape, int64_t seed);
  Value normal(OperatorBuilder &builder, ShapeRef shape, int64_t seed);
  /// For each row of a matrix of logits, the i32 numbers of `samples` of its columns.
  Value categorical(OperatorBuilder &builder, Value logits, Extent samples, int64_t seed);

  /// Call after all other state has been added.
  void addState(ModelBuilder &model);

private:
  Block &body;
  /// An op that stands for the state until then.
  Operation *state = nullptr;
  int64_t draws = 0;
};

} // namespace ingot
