#include "core/OpenVariant.h"

#include <cctype>
#include <cinttypes>

namespace ingot::runtime {

static_assert(sizeof(SizeStep) == sizeof(format::SizeStep));

Status OpenVariant::open(const ingot_variant_info &variant, const format::Sizes &sizeProgram) {
  program = &sizeProgram;
  INGOT_TRY(sizes.allocate(program->slots()));
  INGOT_TRY(tensors.allocate(variant.input_count + variant.output_count + variant.tap_count));
  size_t extents = 0;
  bool hasOpenInputs = false;
  for (size_t i = 0; i < tensors.items.size(); ++i) {
    const bool isInput = i < variant.input_count;
    // The taps follow the outputs in one list.
    ingot_tensor_info &tensor = tensors.items[i] =
        isInput ? *variant.inputs[i] : *variant.outputs[i - variant.input_count];
    std::copy_n(tensor.shape, tensor.rank, sizes.data() + extents);
    tensor.shape = sizes.data() + extents;
    extents += tensor.rank;
    inputExtents = isInput ? extents : inputExtents;
    hasOpenInputs |= isInput && tensor.formulas;
  }
  INGOT_TRY(earlyExtents.allocate(extents - inputExtents));
  description = variant;
  description.inputs = tensors.pointers.data();
  description.outputs = description.inputs + variant.input_count;
  description.taps = description.outputs + variant.output_count;
  return hasOpenInputs ? INGOT_OK : setInputShapes({});
}

Status OpenVariant::explain(const SizeStep &step) const {
  Status status =
      fail(INGOT_BAD_SHAPE, "%s",
           step.op == SizeOp::Require ? program->errors()->Get(uint32_t(step.b))->c_str()
                                      : "a size is too large to compute");
  if (step.op == SizeOp::Require && step.to >= 0)
    return fail(status, "%s, not %" PRId64, ingot_last_error(), sizes[size_t(step.to)]);
  for (size_t i = 0; i < description.input_count; ++i) {
    const ingot_tensor_info &input = tensors.items[i];
    for (size_t axis = 0; input.formulas && axis < input.rank; ++axis)
      if (!isdigit(*input.formulas[axis]))
        status = fail(status, "%s; '%s' has %s = %" PRId64, ingot_last_error(), input.name,
                      input.formulas[axis], input.shape[axis]);
  }
  return status;
}

Status OpenVariant::measureTensors() {
  for (ingot_tensor_info &tensor : tensors.items) {
    const std::span shape(tensor.shape, tensor.rank);
    const ptrdiff_t bytes = std::ranges::count(shape, -1) ? 0 : tensorBytes(tensor.type, shape);
    if (bytes < 0)
      return fail(INGOT_BAD_SHAPE, "'%s' would be too large for this machine", tensor.name);
    tensor.bytes = size_t(bytes);
  }
  return INGOT_OK;
}

Status OpenVariant::setInputShapes(ShapeList shapes) {
  bool isSame = firstStage != nullptr;
  int64_t *next = sizes.data();
  for (const ingot_shape &shape : shapes) {
    isSame = isSame && std::equal(next, next + shape.rank, shape.extents);
    next = std::copy_n(shape.extents, shape.rank, next);
  }
  if (isSame)
    return INGOT_OK;

  firstStage = nullptr;
  std::fill_n(sizes.data() + inputExtents, earlyExtents.size(), -1);
  const SizeStep *step = evaluateSizes(reinterpret_cast<const SizeStep *>(program->steps()->Data()),
                                       sizes.data(), [](int64_t) { return 0; });
  if (step->op != SizeOp::Stage)
    return explain(*step);
  std::copy_n(sizes.data() + inputExtents, earlyExtents.size(), earlyExtents.data());
  INGOT_TRY(measureTensors());
  firstStage = step;
  return INGOT_OK;
}

Status OpenVariant::checkShapes() const {
  return firstStage ? INGOT_OK
                    : fail(INGOT_INVALID_ARGUMENT,
                           "the model has open dimensions: set its input shapes before a run");
}

Status OpenVariant::run(Executor &executor, size_t variant, Bindings &bindings, uint32_t flags) {
  if (bindings.steps() > 1 && std::ranges::count(earlyExtents, -1))
    return fail(INGOT_INVALID_ARGUMENT,
                "the size of an output depends on data, so a run takes one step");
  Stage stage{.number = 0, .isLast = false, .sizes = sizes, .arenaBytes = 0, .keptBytes = 0};
  for (const SizeStep *step = firstStage;; ++stage.number) {
    if (uint64_t(sizes[size_t(step->a)]) > PTRDIFF_MAX)
      return failToAllocate(SIZE_MAX);
    stage.keptBytes = std::exchange(stage.arenaBytes, size_t(sizes[size_t(step->a)]));
    stage.isLast = step->b != 0;
    if (stage.isLast && stage.number > 0) {
      INGOT_TRY(measureTensors());
      INGOT_TRY(bindings.checkOutputs());
      INGOT_TRY(executor.prepare(variant, bindings));
    }
    INGOT_TRY(executor.runStage(stage, flags));
    if (stage.isLast)
      return INGOT_OK;

    Status status = INGOT_OK;
    step = evaluateSizes(step + 1, sizes.data(), [&](int64_t offset) {
      int64_t value = 0;
      if (status == INGOT_OK)
        status = offset < 0 || uint64_t(offset) + sizeof value > stage.arenaBytes
                     ? fail(INGOT_BAD_DATA, "the model reads a size outside its arena")
                     : executor.readArena(size_t(offset), value);
      return value;
    });
    INGOT_TRY(status);
    if (step->op != SizeOp::Stage)
      return explain(*step);
  }
}

} // namespace ingot::runtime
