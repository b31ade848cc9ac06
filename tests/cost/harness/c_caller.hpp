// barehca's side through its C API, which must add next to nothing to each call.
#pragma once

#include <string>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

/// Only the rows that post one prebuilt write or poll for one have a case.
Cases make_c_cases(const std::string& model);

}  // namespace barehca::cost
