#pragma once

#include "apps/barehca/devices.hpp"

namespace barehca::cli {

struct InfoOptions {
  DeviceChoice device;
  bool json = false;
};

void run_info(const InfoOptions& options);

}  // namespace barehca::cli
