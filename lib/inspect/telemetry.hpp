#pragma once

#include "lib/base/immovable.hpp"
#include "lib/inspect/snapshot.hpp"

namespace barehca::inspect {

/// While this lives, DPDK's telemetry shows the device under /barehca. In a program without DPDK it does
/// nothing.
class TelemetryEntry : Immovable {
 public:
  explicit TelemetryEntry(detail::DeviceObject& device);
  ~TelemetryEntry();

 private:
  u64 id_ = 0;
};

}  // namespace barehca::inspect
