// Prints the manual page or the bash completion, made from the command's own declarations. The build runs it.
#include <cstdio>
#include <string_view>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/manual/writers.hpp"

int main(int argc, char** argv) {
  namespace cli = barehca::cli;
  const std::string_view wanted = argc == 2 ? argv[1] : "";
  if (wanted != "page" && wanted != "completion") {
    std::fputs("Usage: barehca-manual page|completion\n", stderr);
    return 2;
  }
  const cli::Command program = cli::declare_program();
  const std::string text =
      wanted == "page" ? cli::manual::write_page(program) : cli::manual::write_completion(program);
  return std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0 ? 0 : 1;
}
