#pragma once

namespace barehca::detail {
struct DeviceObject;
}

namespace barehca::inspect {

/// Shows the device to `barehca top` and to DPDK's telemetry until it is closed.
void start_service(detail::DeviceObject& device);

}  // namespace barehca::inspect
