// Variants that differ only in the shapes that they take.
#pragma once

#include "core/Memory.h"

namespace ingot::runtime {

using VariantList = std::span<const ingot_variant_info *const>;
using ShapeList = std::span<const ingot_shape>;

/// Whether `other` belongs in a session with the variants of `group`: it has their target and CPU
/// level, and an entry or input shapes that none of them has.
bool addsShapes(VariantList group, const ingot_variant_info &other);

/// Adds " 'x' (1, 16)" to the thread's message.
void appendShape(const char *name, ingot_shape shape, const char *const *formulas = nullptr);

/// Finds the variant whose inputs have `shapes`, or fails with a list of those that there are.
[[nodiscard]] Status findShapes(VariantList variants, ShapeList shapes, size_t &index);

} // namespace ingot::runtime
