// What a driver does in PCI configuration space, in the way that works through VFIO's shadow of it.
#pragma once

#include "lib/pci/function.hpp"

namespace barehca::common {

inline constexpr u64 register_bar_bytes = 1 << 20;
inline constexpr u32 uar_bar = 2;
inline constexpr u64 uar_bytes = 4096;

/// False for a card that is gone, or in reset.
bool answers(pci::Function& function) noexcept;

/// Where a 64-bit BAR lies on the bus.
u64 bar_address(pci::Function& function, u32 bar) noexcept;

/// Returns once the card has seen it. Memory decoding is left on.
void set_bus_mastering(pci::Function& function, bool on) noexcept;

/// Throws unless the card answers, with 1 MiB of registers in BAR 0 and doorbell pages in BAR 2.
pci::Function& checked(pci::Function& function);

u8 revision_of(pci::Function& function) noexcept;

using BeforeReset = void (*)(pci::Function&);

/// Resets the card, from its bridge if the host allows and otherwise by its reset register, and waits
/// until it is back. Bus mastering is off afterwards.
void reset_card(pci::Function& function, BeforeReset before_reset);

}  // namespace barehca::common
