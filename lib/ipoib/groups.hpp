// The multicast groups that carry IP's broadcasts and multicasts (RFC 4391 section 4). All are link-local.
#pragma once

#include <barehca/types.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::ipoib {

constexpr bool is_multicast(const Gid& gid) { return gid[0] == 0xff; }

/// A partition's interfaces all join this one. A limited member's P_Key names the same group as a full one's.
Gid broadcast_group(u16 pkey);

/// 224.0.0.1 is 0xe0000001. Only its low 28 bits count.
Gid ipv4_group(u16 pkey, u32 address);

/// Only the address's low 80 bits count.
Gid ipv6_group(u16 pkey, const std::array<u8, 16>& address);

}  // namespace barehca::ipoib
