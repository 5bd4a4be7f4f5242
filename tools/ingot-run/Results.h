// Runs a series, and delivers what comes out.
#pragma once

#include "Feed.h"

namespace ingot::run {

/// The context of a session's tap callback.
struct TapRecorder {
  std::vector<NamedArray> arrays;
  size_t calls = 0;

  static void record(void *context, const ingot_tensor_info *tensor, const void *data);
};

/// Runs every step from the initial or the loaded state. Writes the files that the options name,
/// and prints a summary if they name no output or ask for one.
void computeResults(Session &session, TapRecorder &taps, const Series &series,
                    const Options &options);

} // namespace ingot::run
