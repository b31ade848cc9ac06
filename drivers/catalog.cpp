#include "lib/provider/catalog.hpp"

#include <linux/pci_regs.h>

#include <cstdlib>

#include "drivers/card_table.hpp"
#include "drivers/host_cards.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/model/catalog.hpp"
#include "lib/model/embedded/open.hpp"
#include "lib/pci/vfio/function.hpp"

namespace barehca::provider {
namespace {

namespace embedded = model::embedded;

/// Leaves room for a capture file's path.
constexpr std::size_t longest_name = 8192;

/// From here on, a model and a card are the same.
Slot make_slot(std::unique_ptr<pci::Function> function, Pages pages, std::shared_ptr<Model> model = {}) {
  const pci::Id id{static_cast<u16>(function->read_config(PCI_VENDOR_ID, 2)),
                   static_cast<u16>(function->read_config(PCI_DEVICE_ID, 2))};
  const auto [family, type] = drivers::require_supported(function->name(), id);
  auto dma = memory::make_dma_space(*function, pages);
  return {std::move(function), std::move(dma), family, type, std::move(model)};
}

Slot claim_model(std::string_view description, const DeviceOptions& options) {
  auto [card, companion] = embedded::open(embedded::Options::parse(description), options.log);
  Slot slot = make_slot(std::move(card.function), options.pages, std::move(card.model));
  slot.on_empty_poll = std::move(card.on_empty_poll);
  if (companion) {
    // The program did not ask for this card, so it gets none of the scarce hugepages.
    slot.companion = std::make_unique<Slot>(
        make_slot(std::move(companion->function), Pages::ordinary, std::move(companion->model)));
  }
  return slot;
}

/// A program that has been given privileges does not take it from its caller.
std::string_view default_name() {
  const char* const name = ::secure_getenv("BAREHCA_DEVICE");
  return name != nullptr ? name : "";
}

}  // namespace

Slot claim(std::string_view name, const DeviceOptions& options) {
  if (trimmed(name).empty()) name = default_name();
  if (name.size() > longest_name) {
    fail(std::errc::invalid_argument, "the device name has {} bytes; the limit is {}", name.size(),
         longest_name);
  }
  const auto colon = name.find(':');
  if (colon != std::string_view::npos && lower_case(trimmed(name.substr(0, colon))) == "model") {
    return claim_model(name.substr(colon + 1), options);
  }
  const pci::Host host;
  return make_slot(pci::vfio::open_function(host, drivers::select_card(host, name)), options.pages);
}

std::vector<Listing> list_cards() { return drivers::list_cards(pci::Host{}); }

std::vector<std::string> list_model_profiles() {
  const auto names = model::profile_names();
  return {names.begin(), names.end()};
}

}  // namespace barehca::provider
