#pragma once

#include <barehca/subnet.hpp>
#include <optional>
#include <string>

namespace barehca::cli {

/// Sets the environment in which programs open `device`: natively, or through a preloaded drop-in.
void export_device(const std::string& device, const std::optional<IpInterface>& ip);

}  // namespace barehca::cli
