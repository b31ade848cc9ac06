// barehca's side through its C API, which must add next to nothing to each call.
#pragma once

#include <string>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

Cases make_c_cases(const std::string& model, u32 ring_depth);

}  // namespace barehca::cost
