// barehca's side, through its C++ API. The card is a stepped model, which runs only between regions.
#pragma once

#include <string>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

Cases make_native_cases(const std::string& model, u32 ring_depth, bool vector_code);

}  // namespace barehca::cost
