#pragma once

#include <optional>
#include <string>
#include <vector>

namespace barehca::lab {

struct Options {
  std::vector<std::string> profiles;  // one for each card
  std::vector<std::string> allowed_rules;
  std::string capture_path;
  bool root_ports = false;
  std::vector<std::string> qemu;  // a command that ends with QEMU's arguments, so that more can follow
};

/// Nothing if it has only printed the help. Throws for a wrong command line.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace barehca::lab
