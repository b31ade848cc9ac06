#include "drivers/host_cards.hpp"

#include "drivers/card_table.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::drivers {
namespace {

void require_usable(const pci::Host& host, const pci::FunctionInfo& function) {
  require_supported(function.address.text(), function.id);
  pci::vfio::require_ready(host, function);
}

std::string obstacle_of(const pci::Host& host, const pci::FunctionInfo& function) {
  try {
    require_usable(host, function);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// If no card is ready, the one whose obstacle is most worth reporting.
pci::FunctionInfo first_card(const pci::Host& host) {
  std::optional<pci::FunctionInfo> supported;
  std::optional<pci::FunctionInfo> unsupported;
  for (const pci::FunctionInfo& function : host.functions()) {
    const auto known = look_up(function.id);
    if (!known) continue;
    if (obstacle_of(host, function).empty()) return function;
    auto& candidate = known->type->obstacle == nullptr ? supported : unsupported;
    if (!candidate) candidate = function;
  }
  if (supported) return *supported;
  if (unsupported) return *unsupported;
  fail(std::errc::no_such_device,
       "this machine has no InfiniBand card that barehca knows; to try it without one, use the device "
       "model:sinai");
}

pci::FunctionInfo card_at(const pci::Host& host, std::string_view name) {
  const auto address = pci::Address::parse(name);
  if (!address) {
    fail(std::errc::invalid_argument,
         "\"{}\" is not a device name; give a PCI address such as 0000:03:00.0, or a model such as "
         "model:sinai",
         printable(name));
  }
  auto function = host.find(*address);
  if (!function) {
    fail(std::errc::no_such_device, "there is no PCI device at {}; `barehca list` shows this machine's cards",
         address->text());
  }
  return *function;
}

}  // namespace

std::vector<Listing> list_cards(const pci::Host& host) {
  std::vector<Listing> listings;
  for (const pci::FunctionInfo& function : host.functions()) {
    const auto known = look_up(function.id);
    if (!known) continue;
    listings.push_back({
        .name = function.address.text(),
        .chip = known->type->chip,
        .vendor_id = function.id.vendor,
        .device_id = function.id.device,
        .kernel_driver = function.driver,
        .numa_node = function.numa_node,
        .obstacle = obstacle_of(host, function),
    });
  }
  return listings;
}

pci::FunctionInfo select_card(const pci::Host& host, std::string_view name) {
  name = trimmed(name);
  pci::FunctionInfo function = name.empty() ? first_card(host) : card_at(host, name);
  require_usable(host, function);
  return function;
}

}  // namespace barehca::drivers
