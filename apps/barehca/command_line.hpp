#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace barehca::cli {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs the subcommand that the arguments name. They do not include the program's name.
void run_command_line(std::vector<std::string> arguments);

}  // namespace barehca::cli
