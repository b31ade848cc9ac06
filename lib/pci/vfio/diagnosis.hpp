// Turns what the host refuses into a cause and a remedy. Everything here throws Error.
#pragma once

#include "lib/pci/host.hpp"

namespace barehca::pci::vfio {

bool is_vfio_driver(std::string_view driver);

/// Returns only if there is an IOMMU, the function is bound to VFIO and no kernel driver shares its group.
void require_ready(const Host& host, const FunctionInfo& function);

/// `error` is the errno of opening `node`, a file in /dev/vfio.
[[noreturn]] void fail_to_open(const Host& host, Address address, const std::string& node, int error);

/// `error` is the errno of mapping `bytes` for the device called `name`.
[[noreturn]] void fail_to_map(const Host& host, std::string_view name, u64 bytes, int error);

/// For a step that has no known way to fail.
[[noreturn]] void fail_step(std::string_view name, std::string_view step, int error);

}  // namespace barehca::pci::vfio
