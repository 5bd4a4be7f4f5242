#pragma once

#include "Npy.h"
#include "Options.h"

namespace ingot::run {

/// Prints each output's largest values for --top, or else its first ones if no file is named.
void printSummary(const std::vector<NamedArray> &outputs, const Options &options);

} // namespace ingot::run
