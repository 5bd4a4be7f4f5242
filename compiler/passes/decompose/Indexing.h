// Reading and making indices.
#pragma once

#include "compiler/passes/decompose/Decomposer.h"

namespace ingot {

/// Each position along the last axis of `tensor`, without that axis.
Values components(Decomposer &b, Value tensor);

/// The slices of `source` at a vector of i32 `indices` along one axis.
Value take(Decomposer &b, Value source, int64_t along, Value indices);

} // namespace ingot
