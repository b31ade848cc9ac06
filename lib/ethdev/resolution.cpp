#include "lib/ethdev/resolution.hpp"

#include <netinet/icmp6.h>
#include <rte_arp.h>
#include <rte_ip.h>

#include "lib/ipoib/arp.hpp"
#include "lib/ipoib/groups.hpp"

namespace barehca::ethdev {
namespace {

using ipoib::Arp;
using ipoib::LinkAddress;

std::optional<u32> arp_to_ipoib(ConstBytes packet, Bytes into, const Routes& routes) {
  if (packet.size() < sizeof(rte_arp_hdr) || into.size() < Arp::size) return {};
  const auto arp = load<rte_arp_hdr>(packet.data());
  if (big_endian(arp.arp_hardware) != RTE_ARP_HRD_ETHER || big_endian(arp.arp_protocol) != ipoib::type_ipv4 ||
      arp.arp_hlen != mac_size || arp.arp_plen != sizeof(u32)) {
    return {};
  }
  const Mac target = read_mac(arp.arp_data.arp_tha.addr_bytes);
  ipoib::write_arp(into.data(), {.operation = Arp::Operation{big_endian(arp.arp_opcode)},
                                 .sender = routes.own_address(),
                                 .sender_ip = big_endian(arp.arp_data.arp_sip),
                                 .target = routes.address_of(target).value_or(LinkAddress{}),
                                 .target_ip = big_endian(arp.arp_data.arp_tip)});
  return Arp::size;
}

Mac mac_of_target(const Gid& gid) {
  if (gid == Gid{}) return {};
  return ipoib::is_multicast(gid) ? broadcast_mac : mac_of(gid);
}

std::optional<Translated> arp_to_ethernet(Bytes packet) {
  const auto arp = ipoib::parse_arp(packet);
  if (!arp) return {};
  rte_arp_hdr header{.arp_hardware = big_endian<u16>(RTE_ARP_HRD_ETHER),
                     .arp_protocol = big_endian(ipoib::type_ipv4),
                     .arp_hlen = mac_size,
                     .arp_plen = sizeof(u32),
                     .arp_opcode = big_endian(value_of(arp->operation)),
                     .arp_data{.arp_sip = big_endian(arp->sender_ip), .arp_tip = big_endian(arp->target_ip)}};
  write_mac(header.arp_data.arp_sha.addr_bytes, mac_of(arp->sender.gid));
  write_mac(header.arp_data.arp_tha.addr_bytes, mac_of_target(arp->target.gid));
  store(packet.data(), header);
  return Translated{sizeof header, arp->sender};
}

// An option is its type, its length in units, and then data. IPoIB pads before the address (RFC 4391, 9.3).
constexpr u32 option_unit = 8;
constexpr u32 ethernet_option_size = option_unit;
constexpr u32 ethernet_address_offset = 2;
constexpr u32 ipoib_option_size = 3 * option_unit;
constexpr u32 ipoib_address_offset = ipoib_option_size - LinkAddress::size;
using Option = std::array<u8, ipoib_option_size>;

/// How much of an ICMPv6 message comes before its options. 0 unless these can give the sender's link address.
u32 fixed_part_of(u8 message_type) {
  switch (message_type) {
    case ND_ROUTER_SOLICIT:
      return sizeof(nd_router_solicit);
    case ND_ROUTER_ADVERT:
      return sizeof(nd_router_advert);
    case ND_NEIGHBOR_SOLICIT:
      return sizeof(nd_neighbor_solicit);
    case ND_NEIGHBOR_ADVERT:
      return sizeof(nd_neighbor_advert);
    default:
      return 0;
  }
}

void set_length_and_checksum(Bytes packet) {
  u8* const checksum = &packet[ipv6_header_size + offsetof(icmp6_hdr, icmp6_cksum)];
  store_be<u16>(&packet[offsetof(rte_ipv6_hdr, payload_len)],
                static_cast<u16>(packet.size() - ipv6_header_size));
  store<u16>(checksum, 0);
  const auto header = load<rte_ipv6_hdr>(packet.data());
  store<u16>(checksum, rte_ipv6_udptcp_cksum(&header, &packet[ipv6_header_size]));
}

/// Copies a discovery packet, and returns the copy's size. `convert` gives the other form of each option that
/// holds a link address, or no bytes to refuse it. If none grows, `into` may be the packet itself.
std::optional<u32> rewrite_discovery(ConstBytes packet, Bytes into, auto convert) {
  const u32 end = ipv6_header_size + load_be<u16>(&packet[offsetof(rte_ipv6_hdr, payload_len)]);
  u32 read = ipv6_header_size + fixed_part_of(packet[ipv6_header_size]);
  u32 written = 0;
  const auto append = [&](ConstBytes bytes) {
    if (bytes.empty() || bytes.size() > into.size() - written) return false;
    std::memmove(&into[written], bytes.data(), bytes.size());
    written += static_cast<u32>(bytes.size());
    return true;
  };
  if (end > packet.size() || read > end || end % option_unit != 0 || !append(packet.first(read))) return {};
  while (read < end) {
    const u32 size = packet[read + 1] * option_unit;
    if (size == 0 || size > end - read) return {};
    const ConstBytes option = packet.subspan(read, size);
    const bool holds_address = option[0] == ND_OPT_SOURCE_LINKADDR || option[0] == ND_OPT_TARGET_LINKADDR;
    if (!append(holds_address ? convert(option) : option)) return {};
    read += size;
  }
  set_length_and_checksum(into.first(written));
  return written;
}

std::optional<u32> discovery_to_ipoib(ConstBytes packet, Bytes into, const Routes& routes) {
  Option converted{};
  return rewrite_discovery(packet, into, [&](ConstBytes option) -> ConstBytes {
    if (option.size() != ethernet_option_size) return {};
    converted = {option[0], ipoib_option_size / option_unit};
    routes.own_address().write(&converted[ipoib_address_offset]);
    return converted;
  });
}

std::optional<Translated> discovery_to_ethernet(Bytes packet) {
  std::optional<LinkAddress> sender;
  Option converted{};
  const auto size = rewrite_discovery(packet, packet, [&](ConstBytes option) -> ConstBytes {
    if (option.size() != ipoib_option_size) return {};
    sender = LinkAddress::read(&option[ipoib_address_offset]);
    if (!ipoib::is_unicast(*sender)) return {};
    converted = {option[0], ethernet_option_size / option_unit};
    write_mac(&converted[ethernet_address_offset], mac_of(sender->gid));
    return std::span{converted}.first(ethernet_option_size);
  });
  if (!size) return {};
  return Translated{*size, sender};
}

}  // namespace

bool resolves(u16 type, ConstBytes packet) noexcept {
  if (type == ipoib::type_arp) return true;
  return packet.size() > ipv6_header_size && may_resolve(big_endian(type), packet.data()) &&
         fixed_part_of(packet[ipv6_header_size]) != 0;
}

std::optional<u32> to_ipoib(u16 type, ConstBytes packet, Bytes into, const Routes& routes) noexcept {
  return type == ipoib::type_arp ? arp_to_ipoib(packet, into, routes)
                                 : discovery_to_ipoib(packet, into, routes);
}

std::optional<Translated> to_ethernet(u16 type, Bytes packet) noexcept {
  return type == ipoib::type_arp ? arp_to_ethernet(packet) : discovery_to_ethernet(packet);
}

}  // namespace barehca::ethdev
