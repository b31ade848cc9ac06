// IP over InfiniBand in datagram mode (RFC 4391): the header before every packet, and link addresses.
#pragma once

#include <barehca/types.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::ipoib {

/// An Ethernet type, and two reserved bytes. The link's MTU is the broadcast group's less this.
inline constexpr u32 header_size = 4;

inline constexpr u16 type_ipv4 = 0x0800;
inline constexpr u16 type_arp = 0x0806;
inline constexpr u16 type_ipv6 = 0x86dd;

inline void write_header(u8* into, u16 type) { store_be<u32>(into, u32{type} << 16); }

struct Frame {
  u16 type;
  ConstBytes payload;
};

/// `datagram` begins after the space for a GRH. Nothing if it is too short.
[[nodiscard]] inline std::optional<Frame> parse_frame(ConstBytes datagram) {
  if (datagram.size() < header_size) return std::nullopt;
  return Frame{load_be<u16>(datagram.data()), datagram.subspan(header_size)};
}

/// What stands in place of a MAC address.
struct LinkAddress {
  static constexpr u32 size = 20;

  Qpn qpn{};
  Gid gid{};

  /// Drops the first byte, in which a peer offers connected mode.
  static LinkAddress read(const u8* from) {
    constexpr u32 qpn_mask = 0xffffff;
    return {Qpn{load_be<u32>(from) & qpn_mask}, load<Gid>(from + sizeof(u32))};
  }

  void write(u8* into) const {
    store_be<u32>(into, value_of(qpn));
    store(into + sizeof(u32), gid);
  }

  bool operator==(const LinkAddress&) const = default;
};

}  // namespace barehca::ipoib
