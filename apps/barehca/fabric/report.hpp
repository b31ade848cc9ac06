#pragma once

#include "apps/barehca/fabric/discovery.hpp"
#include "apps/barehca/output.hpp"

namespace barehca::cli::fabric {

/// Safe for a terminal. It leaves out the gaps, and only counts a switch's ports that have no cable.
std::string to_text(const Subnet& subnet);

Json to_json(const Subnet& subnet);

}  // namespace barehca::cli::fabric
