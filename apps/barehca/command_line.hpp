#pragma once

#include "apps/barehca/command.hpp"

namespace barehca::cli {

/// Runs the subcommand that the arguments name. They do not include the program's name.
void run_command_line(Command program, std::vector<std::string> arguments);

}  // namespace barehca::cli
