// ARP and IPv6 neighbour discovery, whose packets hold link addresses: 6 bytes for Ethernet, 20 for IPoIB.
#pragma once

#include <netinet/in.h>

#include "lib/ethdev/routes.hpp"

namespace barehca::ethdev {

/// What may_resolve() reads of a packet.
inline constexpr u32 resolution_prefix = ipv6_next_header_offset + 1;

/// The quick test for the burst loops, of a type in the wire's byte order. It is true of all ICMPv6.
[[gnu::always_inline]] inline bool may_resolve(u32 wire_type, const u8* packet) {
  if (wire_type == big_endian(ipoib::type_ipv4)) [[likely]]
    return false;
  asm volatile("");  // or the compiler drops the shortcut
  return wire_type == big_endian(ipoib::type_arp) ||
         (wire_type == big_endian(ipoib::type_ipv6) && packet[ipv6_next_header_offset] == IPPROTO_ICMPV6);
}

/// Whether the packet needs one of the translations below. Its first ipv6_header_size + 1 bytes tell.
[[nodiscard]] bool resolves(u16 type, ConstBytes packet) noexcept;

/// Writes a program's packet in its IPoIB form, and returns its size. Nothing if it is malformed or too long.
[[nodiscard]] std::optional<u32> to_ipoib(u16 type, ConstBytes packet, Bytes into,
                                          const Routes& routes) noexcept;

struct Translated {
  u32 size;
  std::optional<ipoib::LinkAddress> sender;
};

/// Rewrites a packet from the wire in its Ethernet form, which is shorter. Nothing if it is malformed.
[[nodiscard]] std::optional<Translated> to_ethernet(u16 type, Bytes packet) noexcept;

}  // namespace barehca::ethdev
