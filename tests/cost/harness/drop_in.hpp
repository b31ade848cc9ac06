// The peer's loops, through barehca's drop-in for libibverbs.
#pragma once

#include <string>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

Cases make_drop_in_cases(const std::string& model);

}  // namespace barehca::cost
