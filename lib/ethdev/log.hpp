// DPDK's log, under the type pmd.net.barehca.
#pragma once

#include <barehca/device_options.hpp>

namespace barehca::ethdev {

/// `port` is the virtual device's name.
void log(LogLevel level, std::string_view port, std::string_view line) noexcept;

}  // namespace barehca::ethdev
