// A variant with open extents, at the sizes that one session has given it.
#pragma once

#include "core/Executor.h"
#include "core/SizeProgram.h"

namespace ingot::runtime {

class OpenVariant {
public:
  [[nodiscard]] Status open(const ingot_variant_info &variant, const format::Sizes &program);

  /// The variant's description, with the shapes as far as they are known.
  const ingot_variant_info &info() const { return description; }
  /// `shapes` have the inputs' ranks.
  [[nodiscard]] Status setInputShapes(ShapeList shapes);
  /// Fails unless it has input shapes that it can take.
  [[nodiscard]] Status checkShapes() const;

  /// Runs one step. `variant` is this one's number for the executor.
  [[nodiscard]] Status run(Executor &executor, size_t variant, Bindings &bindings, uint32_t flags);

  /// Whether the outputs' sizes are found only during a run.
  bool hasStages() const { return firstStage->b == 0; }

private:
  Status explain(const SizeStep &step) const;
  /// From the table. A tensor with an extent of -1 has no size yet.
  Status measureTensors();

  const format::Sizes *program = nullptr;
  ingot_variant_info description{};
  /// The inputs, the outputs and the taps. Their shapes lie at the start of `sizes`.
  InfoList<ingot_tensor_info> tensors;
  Array<int64_t> sizes;
  /// The outputs' extents that follow from the inputs' alone, and -1 for the others.
  Array<int64_t> earlyExtents;
  size_t inputExtents = 0;
  /// Null until it has input shapes.
  const SizeStep *firstStage = nullptr;
};

} // namespace ingot::runtime
