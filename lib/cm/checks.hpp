// Checks of the public calls' arguments. Each throws an Error that names what is wrong.
#pragma once

#include <barehca/connection_options.hpp>
#include <barehca/device_info.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::cm {

inline constexpr u32 longest_backlog = 4096;

void check_listen(const ListenOptions& options);
void check_connect(const DeviceInfo& device, const QpDescription& qp, const Target& target,
                   const ConnectionOptions& options);
void check_accept(const DeviceInfo& device, Transport requested, const QpDescription& qp,
                  const ConnectionOptions& options);
void check_reject(Transport transport, std::string_view private_data);

}  // namespace barehca::cm
