// The multicast groups that carry IP's broadcasts and multicasts (RFC 4391 section 4). All are link-local.
#pragma once

#include "lib/ipoib/frame.hpp"

namespace barehca::ipoib {

constexpr bool is_multicast(const Gid& gid) { return gid[0] == 0xff; }

/// Whether an interface can have it. Queue pairs 0 and 1 are for management.
constexpr bool is_unicast(const LinkAddress& address) {
  return address.qpn > Qpn{1} && address.qpn != multicast_qpn && address.gid != Gid{} &&
         !is_multicast(address.gid);
}

/// A partition's interfaces all join this one. A limited member's P_Key names the same group as a full one's.
Gid broadcast_group(u16 pkey);

/// 224.0.0.1 is 0xe0000001. Only its low 28 bits count.
Gid ipv4_group(u16 pkey, u32 address);

/// Only the address's low 80 bits count.
Gid ipv6_group(u16 pkey, const std::array<u8, 16>& address);

}  // namespace barehca::ipoib
