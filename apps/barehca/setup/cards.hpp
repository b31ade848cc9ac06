// The adapters that doctor, bind and unbind act on.
#pragma once

#include <barehca/device_info.hpp>

#include "apps/barehca/command.hpp"
#include "lib/pci/host.hpp"

namespace barehca::cli::setup {

struct Card {
  pci::FunctionInfo function;
  std::string chip;
  std::string unsupported;  ///< Why barehca cannot drive it on any host. Empty if it can.
};

/// Lets the address stand by itself, or after -d as in the other commands.
void add_card_options(Command& command, std::string& name, const std::string& help);

/// This machine's adapters, in address order.
std::vector<Card> find_cards(const pci::Host& host);

/// Throws unless `name` is the address of an adapter. No other kind of device is ever touched.
Card find_card(const pci::Host& host, std::string_view name);

}  // namespace barehca::cli::setup
