// From the user's files to a model's inputs.
#pragma once

#include "Options.h"
#include "ingot/runtime.hpp"

namespace ingot::run {

/// The data for some steps: for each input in model order, its value at every step.
struct Feed {

  std::vector<Shape> shapes;
  std::vector<std::string> inputs;
  size_t steps = 1;
};

/// Runs that follow each other in one session.
using Series = std::vector<Feed>;

/// Reads the inputs that the options name, or draws them, for the first of the session's variants
/// that takes their shapes. Arrays are converted to the inputs' types, and may differ in axes of
/// extent 1.
Series readSeries(const Session &session, const Options &options);

} // namespace ingot::run
