// What a driver does in PCI configuration space, in the way that works through VFIO's shadow of it.
#pragma once

#include "lib/pci/function.hpp"

namespace barehca::common {

/// Returns once the card has seen it. Memory decoding is left on.
void set_bus_mastering(pci::Function& function, bool on) noexcept;

u8 revision_of(pci::Function& function) noexcept;

/// Resets the card, from its bridge if the host allows and otherwise by its reset register, and waits
/// until it is back. Bus mastering is off afterwards.
void reset_card(pci::Function& function);

}  // namespace barehca::common
