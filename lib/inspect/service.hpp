#pragma once

namespace barehca::detail {
struct DeviceObject;
}

namespace barehca::inspect {

/// Shows the device to `barehca top` and to DPDK's telemetry until it is closed. A companion is not shown,
/// nor a stepped model, whose course must not depend on who looks.
void start_service(detail::DeviceObject& device);

}  // namespace barehca::inspect
