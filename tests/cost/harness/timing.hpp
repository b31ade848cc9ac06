#pragma once

#include <chrono>

#include "tests/cost/harness/families.hpp"

namespace barehca::cost {

/// Samples all subjects in turn for about that long, and keeps each one's fastest sample.
void measure_times(Suite& suite, std::chrono::seconds duration);

}  // namespace barehca::cost
