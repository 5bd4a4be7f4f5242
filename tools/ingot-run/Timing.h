// --bench, --profile and --trace. All repeat the first step of each feed.
#pragma once

#include "Feed.h"

namespace ingot::run {

void printBenchmark(Session &session, uint64_t openNanoseconds, const Series &series,
                    const Options &options);

/// Opens a session of its own, because profiling slows every run.
void profileKernels(const Model &model, const Series &series, const Options &options);

} // namespace ingot::run
