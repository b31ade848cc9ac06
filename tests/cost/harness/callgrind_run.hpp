#pragma once

#include <map>
#include <string>
#include <vector>

namespace barehca::cost {

/// Runs this program again under callgrind, with those arguments. Returns the instructions of each dump that
/// it asked for, by the dump's label.
std::map<std::string, double> totals_under_callgrind(const std::vector<std::string>& own_arguments);

}  // namespace barehca::cost
