// Moves a card between Linux's own driver and vfio-pci, through sysfs.
#pragma once

#include "lib/pci/host.hpp"

namespace barehca::cli::setup {

/// What would be cut off if the card left its driver: "ib0 is up", "process 7 (opensm) has umad0 open".
std::vector<std::string> uses_of(const pci::Host& host, const pci::FunctionInfo& function);

/// Throws unless this user may change the card's driver.
void require_right_to_bind(const pci::Host& host, const pci::FunctionInfo& function);

// Both throw Error. The kernel may keep them waiting for as long as a process has the card open.

/// If vfio-pci does not take the card, it goes back to where it was.
void give_to_vfio(const pci::Host& host, const pci::FunctionInfo& function);

/// The card is left with no driver if Linux has none for it.
void give_to_kernel(const pci::Host& host, const pci::FunctionInfo& function);

}  // namespace barehca::cli::setup
