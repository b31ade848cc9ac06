// Opening the card that the command line names.
#pragma once

#include <barehca/barehca.hpp>
#include <span>
#include <string>

#include "apps/barehca/waiting.hpp"

namespace barehca::cli {

struct DeviceChoice {
  std::string name;
  std::string capture;
  bool trace = false;
  bool subnet_manager = true;
};

bool names_model(std::string_view name);

/// As the device calls itself, or empty for a blank. Throws if it is neither an address nor a model.
std::string proper_name(const std::string& typed);

[[noreturn]] void fail_for_want_of_card();

/// The library's warnings go to standard error. `listener` gets those too, and the whole command trace.
Device open_device(const DeviceChoice& choice, const decltype(DeviceOptions::log)& listener = {});

/// Waits until one of the ports is active, and returns its number. At the timeout, throws why the first is
/// not.
std::uint8_t wait_for_any(std::span<const Port> ports, Seconds timeout);

}  // namespace barehca::cli
