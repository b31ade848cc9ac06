// barehca bind and barehca unbind.
#include <fmt/format.h>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/output.hpp"
#include "apps/barehca/quantity.hpp"
#include "apps/barehca/setup/apart.hpp"
#include "apps/barehca/setup/binding.hpp"
#include "apps/barehca/setup/cards.hpp"
#include "lib/base/fail.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::cli {
namespace {

using pci::FunctionInfo;
using pci::Host;

struct BindOptions {
  std::string device;
  bool force = false;
  Seconds timeout{120};
};

void require_unused(const Host& host, const FunctionInfo& function, bool force) {
  const std::vector<std::string> uses = setup::uses_of(host, function);
  if (uses.empty()) return;
  const std::string cause = fmt::format("{} is in use: {}", function.address.text(), fmt::join(uses, ", "));
  if (!force) fail(std::errc::device_or_resource_busy, "{}; end that first, or add --force", cause);
  tell(cause + "; going on, as --force was given");
}

/// Returns the function as it is afterwards.
FunctionInfo hand_over(const Host& host, const FunctionInfo& function, const BindOptions& options,
                       void (*give)(const Host&, const FunctionInfo&)) {
  setup::require_right_to_bind(host, function);
  require_unused(host, function, options.force);
  if (!setup::run_apart([&] { give(host, function); }, options.timeout)) {
    fail(
        std::errc::timed_out,
        "{} has not changed drivers in {} s, as the kernel waits for whoever has it open; stop that process, "
        "and the change will finish by itself",
        function.address.text(), options.timeout.count());
  }
  return setup::find_card(host, function.address.text()).function;
}

void show_driver(const FunctionInfo& function, std::string_view since) {
  print(fmt::format(
      "{} is {} bound to {}\n", function.address.text(), since,
      function.driver.empty() ? "no driver, as none of Linux's took it" : printable(function.driver)));
}

void run_bind(const BindOptions& options) {
  const Host host;
  const setup::Card card = setup::find_card(host, options.device);
  if (pci::vfio::is_vfio_driver(card.function.driver)) return show_driver(card.function, "already");
  if (!card.unsupported.empty()) fail(std::errc::not_supported, "{}", card.unsupported);
  if (const auto obstacle = pci::vfio::iommu_obstacle(host, card.function)) obstacle->raise();

  const FunctionInfo bound = hand_over(host, card.function, options, setup::give_to_vfio);
  show_driver(bound, "now");
  if (const auto obstacle = pci::vfio::group_obstacle(host, bound)) tell(obstacle->text());
}

void run_unbind(const BindOptions& options) {
  const Host host;
  const FunctionInfo function = setup::find_card(host, options.device).function;
  if (!function.driver.empty() && !pci::vfio::is_vfio_driver(function.driver))
    return show_driver(function, "already");
  show_driver(hand_over(host, function, options, setup::give_to_kernel), "now");
}

void add_bind_options(Command& command, void (*run)(const BindOptions&)) {
  auto& options = command.keep<BindOptions>();
  setup::add_card_options(command, options.device, "The card's PCI address");
  command.flag("--force", "Go on although the card is in use", options.force);
  command.option("--timeout", "SECONDS", "Stop waiting for the kernel after this long (default: 120)",
                 [&](Text text) { options.timeout = parse_seconds(text); });
  command.run = [&options, run] {
    if (normalized(options.device).empty())
      throw UsageError{"name the card by its address, from `barehca list`"};
    run(options);
  };
}

}  // namespace

void declare_bind(Command& program) {
  Command& bind = program.add_command("bind", "Take a card from Linux's driver and hand it to VFIO");
  add_bind_options(bind, run_bind);
  bind.note = "It needs root, and lasts until the next boot.";
  bind.examples = {"barehca bind 03:00.0"};
}

void declare_unbind(Command& program) {
  Command& unbind = program.add_command("unbind", "Take a card from VFIO and hand it back to Linux's driver");
  add_bind_options(unbind, run_unbind);
  unbind.note = "It needs root.";
  unbind.examples = {"barehca unbind 03:00.0"};
}

}  // namespace barehca::cli
