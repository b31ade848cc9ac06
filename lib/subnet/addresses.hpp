#pragma once

#include <barehca/subnet.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::subnet {

/// Throws for IPv6.
u32 require_v4(const IpAddress& address);

/// Throws unless a port can have it.
void check_interface(const IpInterface& ip);

/// Whether `address` is one that a port within the prefix of `ip` can have.
bool is_neighbour(const IpInterface& ip, u32 address);

}  // namespace barehca::subnet
