// What `barehca info` says of a card. The self-test's report has it too.
#pragma once

#include <barehca/device.hpp>
#include <vector>

#include "apps/barehca/output.hpp"

namespace barehca::cli {

struct PortReport {
  std::uint8_t number;
  PortInfo info;
  Gid gid;
};

struct CardReport {
  DeviceInfo info;
  DeviceUsage usage;
  std::vector<PortReport> ports;
};

CardReport report_on(const Device& device);
Json to_json(const CardReport& report);

}  // namespace barehca::cli
