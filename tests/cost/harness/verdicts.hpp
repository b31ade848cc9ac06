#pragma once

#include "tests/cost/harness/budgets.hpp"

namespace barehca::cost {

/// As TAP. True if every one is met. None is about time.
bool print_verdicts(const Suite& suite, const Counts& budgets);

}  // namespace barehca::cost
