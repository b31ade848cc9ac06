#pragma once

#include "apps/barehca/output.hpp"
#include "apps/barehca/setup/checks.hpp"

namespace barehca::cli::setup {

/// As `doctor --json` and the self-test's report have them.
Json to_json(const std::vector<Finding>& findings);

}  // namespace barehca::cli::setup
