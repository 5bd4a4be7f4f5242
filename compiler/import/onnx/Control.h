// Loops that importers build.
#pragma once

#include "compiler/import/onnx/Array.h"

namespace ingot::onnx {

/// `step` takes the carried values and an entry of each sequence, and gives the next carried values
/// and the entries of new sequences. Returns the last carried values and the new sequences, or
/// nothing after an error. There is at least one sequence.
Arrays scan(Node &node, ArrayRef<Array> carried, ArrayRef<Array> sequences,
            function_ref<Arrays(ArrayRef<Array>)> step);

/// Runs `body` on the carried values for each i32 from 0 to before `count`, which has rank 0.
/// Returns the last carried values.
Arrays repeat(const Array &count, ArrayRef<Array> carried,
              function_ref<Arrays(const Array &, ArrayRef<Array>)> body);

/// `body` gives the next condition, and then the next carried values.
Arrays repeatWhile(const Array &starts, ArrayRef<Array> carried,
                   function_ref<Arrays(ArrayRef<Array>)> body);

} // namespace ingot::onnx
