#pragma once

#include <cstdint>

namespace ingot::runtime {

/// Since some moment, on a clock that is never set.
uint64_t nowInNanoseconds();

} // namespace ingot::runtime
