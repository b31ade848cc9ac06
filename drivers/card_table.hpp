// The one table from PCI id to family.
#pragma once

#include "lib/pci/host.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::drivers {

struct KnownCard {
  const provider::Family* family;  ///< Null if no family has it; its type then has an obstacle.
  const provider::CardType* type;
};

/// Also finds the cards that are known but cannot be driven.
std::optional<KnownCard> look_up(pci::Id id);

/// Throws Error unless a family can drive the device called `name`.
KnownCard require_supported(std::string_view name, pci::Id id);

}  // namespace barehca::drivers
