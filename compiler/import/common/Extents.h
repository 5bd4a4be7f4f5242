// Follows the arithmetic on shapes that exporters spell out, so that it stays symbolic.
#pragma once

#include "dialect/ingot/IngotOps.h"

namespace ingot {

/// The elements of a short tensor of integers or truths, if no input's data changes them.
std::optional<Shape> extentsIn(Value tensor);

/// The elements of `op`'s one result, if it computes them from an `ingot.extents` and constants.
std::optional<Shape> foldExtents(Operation *op);

/// Where an element of a tensor of integers comes from, past the operators that only move it.
std::pair<Value, int64_t> originOf(Value tensor, int64_t index);

} // namespace ingot
