// The instruction counts that were last accepted: one line for each, a label and a number with a tab between.
#pragma once

#include <map>

#include "tests/cost/harness/families.hpp"

namespace barehca::cost {

using Counts = std::map<std::string, double>;

/// Of everything but the peer, by label.
Counts own_counts(const Suite& suite);

Counts read_budgets(const std::filesystem::path& file);
void print_budgets(const Suite& suite);

}  // namespace barehca::cost
