// Gives generated functions their parameters.
#pragma once

#include "codegen/generate/Program.h"

namespace ingot {

MemRefType bufferType(Type element);

DictionaryAttr parameterAttributes(Builder builder, const Twine &name, bool readOnly,
                                   bool unaliased);

/// Adds a parameter to `call`'s function, and a buffer to `call`, for each tensor of `launch`.
Problem bindParameters(KernelCall &call, const plan::Launch &launch, plan::Plan &plan);

} // namespace ingot
