#pragma once

#include "apps/barehca/command.hpp"

namespace barehca::cli::manual {

/// barehca(1), in roff.
std::string write_page(const Command& program);

/// A script for bash, which does not need the bash-completion package.
std::string write_completion(const Command& program);

}  // namespace barehca::cli::manual
