// Counts and fails the runtime's requests for memory, threads and mappings.
#pragma once

#include <cstddef>

namespace ingot::test {

struct Requests {
  int count = 0, locks = 0;
  /// Fails the request after this many more, once.
  int untilFailure = -1;
};

/// Those of the calling thread.
Requests &requests();

/// The blocks of memory and the mappings that have not been given back.
size_t countLiveResources();

} // namespace ingot::test
