#include "core/Shapes.h"

#include <algorithm>
#include <cinttypes>

namespace ingot::runtime {
namespace {

ingot_shape shapeOf(const ingot_tensor_info &tensor) { return {tensor.rank, tensor.shape}; }

bool takes(const ingot_variant_info &variant, auto shapeAt) {
  for (size_t i = 0; i < variant.input_count; ++i) {
    const ingot_shape own = shapeOf(*variant.inputs[i]), given = shapeAt(i);
    if (!std::equal(own.extents, own.extents + own.rank, given.extents, given.extents + given.rank,
                    [](int64_t a, int64_t b) { return a == b || a < 0; }))
      return false;
  }
  return true;
}

} // namespace

void appendShape(const char *name, ingot_shape shape, const char *const *formulas) {
  constexpr Status any = INGOT_INVALID_ARGUMENT;
  (void)fail(any, "%s '%s' (", ingot_last_error(), name);
  for (size_t i = 0; i < shape.rank; ++i)
    (void)(formulas
               ? fail(any, "%s%s%s", ingot_last_error(), i ? ", " : "", formulas[i])
               : fail(any, "%s%s%" PRId64, ingot_last_error(), i ? ", " : "", shape.extents[i]));
  (void)fail(any, "%s)", ingot_last_error());
}

bool addsShapes(VariantList group, const ingot_variant_info &other) {
  const ingot_variant_info &first = *group.front();
  const auto isSame = [&](const ingot_variant_info *known) {
    return *other.entry ? strcmp(known->entry, other.entry) == 0
                        : known->input_count != other.input_count ||
                              known->output_count != other.output_count ||
                              takes(*known, [&](size_t i) { return shapeOf(*other.inputs[i]); });
  };
  return strcmp(first.target, other.target) == 0 && strcmp(first.cpu, other.cpu) == 0 &&
         !*first.entry == !*other.entry && std::ranges::none_of(group, isSame);
}

Status findShapes(VariantList variants, ShapeList shapes, size_t &index) {
  const ingot_variant_info &first = *variants.front();
  if (shapes.size() != first.input_count)
    return fail(INGOT_INVALID_ARGUMENT, "the model has %zu inputs, not %zu", first.input_count,
                shapes.size());
  for (size_t i = 0; i < variants.size(); ++i) {
    if (takes(*variants[i], [&](size_t input) { return shapes[input]; })) {
      index = i;
      return INGOT_OK;
    }
  }
  Status status = fail(INGOT_INVALID_ARGUMENT, "the model was not compiled for");
  for (size_t i = 0; i < shapes.size(); ++i)
    appendShape(first.inputs[i]->name, shapes[i]);
  for (const ingot_variant_info *variant : variants) {
    status = fail(status, "%s\n  it takes", ingot_last_error());
    for (size_t i = 0; i < shapes.size(); ++i)
      appendShape(variant->inputs[i]->name, shapeOf(*variant->inputs[i]),
                  variant->inputs[i]->formulas);
  }
  return status;
}

} // namespace ingot::runtime
