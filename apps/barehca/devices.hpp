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

/// The library's warnings go to standard error.
Device open_device(const DeviceChoice& choice);

/// Waits until one of the ports is active. At the timeout, throws why the first is not.
void wait_for_any(std::span<const Port> ports, Seconds timeout);

}  // namespace barehca::cli
