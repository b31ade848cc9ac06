// Instruction counts, from a second copy of this program that runs under callgrind.
#pragma once

#include "tests/cost/harness/families.hpp"

namespace barehca::cost {

inline constexpr const char* counted_run_flag = "--under-callgrind";

void count_instructions(Suite& suite);

/// What the copy does.
void run_counted_regions(Suite& suite);

}  // namespace barehca::cost
