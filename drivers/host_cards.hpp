// The adapters in a machine.
#pragma once

#include <barehca/device_info.hpp>
#include <vector>

#include "lib/pci/host.hpp"

namespace barehca::drivers {

/// Every adapter that the card table knows, in address order.
std::vector<Listing> list_cards(const pci::Host& host);

/// The supported card that `name` means: a PCI address, or nothing for the first card that is ready.
/// Throws Error with the reason if there is none.
pci::FunctionInfo select_card(const pci::Host& host, std::string_view name);

}  // namespace barehca::drivers
