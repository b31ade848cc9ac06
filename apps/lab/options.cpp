#include "apps/lab/options.hpp"

#include <CLI/CLI.hpp>

namespace barehca::lab {

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  CLI::App app{"Serves model cards to a QEMU guest. tools/lab is the way to use it."};
  app.add_option("--card", options.profiles, "A card's profile")->required()->allow_extra_args(false);
  app.add_option("--allow", options.allowed_rules, "A rule that may be broken")->allow_extra_args(false);
  app.add_option("--capture", options.capture_path, "Record the cables in this file");
  app.add_flag("--root-ports", options.root_ports, "Put each card behind a root port");
  app.add_option("qemu", options.qemu, "QEMU's command; without it, the options are only checked");
  app.footer("Example: barehca-lab-server --card sinai -- qemu-system-x86_64 -machine q35 ...");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp& request) {
    app.exit(request);
    return std::nullopt;
  }
  return options;
}

}  // namespace barehca::lab
