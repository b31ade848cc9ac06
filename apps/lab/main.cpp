// The card server, which tools/lab starts. See docs/lab.md.
#include <fmt/core.h>

#include "apps/lab/options.hpp"
#include "apps/lab/server.hpp"

namespace {

using barehca::lab::Options;

constexpr int lab_failed = 125;  // any other status is QEMU's

int serve(const Options& options) {
  barehca::lab::Server server{options};
  if (options.qemu.empty()) return 0;

  const int status = server.run(options.qemu);
  if (server.violations() == 0) return status;
  fmt::print(stderr, "lab: the model reported {} violation(s) of its rules\n", server.violations());
  return lab_failed;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto options = barehca::lab::parse_options(argc, argv);
  return options ? serve(*options) : 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "lab: {}\n", error.what());
  return lab_failed;
}
