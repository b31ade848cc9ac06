#include "lib/ethdev/ip_group.hpp"

#include "lib/ipoib/groups.hpp"

namespace barehca::ethdev {
namespace {

using Ipv6Address = std::array<u8, 16>;

constexpr u32 ipv4_destination_offset = 16;
constexpr u32 ipv6_destination_offset = 24;

constexpr u32 ipv4_group_bits = 0x0fffffff;
constexpr u32 ipv4_multicast_prefix = 0xe0000000;

// A multicast MAC address is a prefix, and the low bits of the IP address.
constexpr u64 ipv4_mac_prefix = 0x01'00'5e'00'00'00;
constexpr u32 ipv4_mac_bits = 0x7fffff;
constexpr u64 ipv6_mac_prefix = 0x33'33'00'00'00'00;

constexpr IpGroup ipv4(u32 address) { return IpGroup{u64{4} << 32 | (address & ipv4_group_bits)}; }
constexpr IpGroup ipv6(u32 low_bits) { return IpGroup{u64{6} << 32 | low_bits}; }

/// Between a Mac and the number that one writes it as, in either direction.
constexpr u64 reversed(u64 mac) { return big_endian(mac) >> 16; }

u32 low_bits_of(const std::array<u8, 16>& address) { return load_be<u32>(&address[12]); }

/// The bits that a MAC address lacks are zero, but in a solicited-node address: ff02::1:ffxx:xxxx.
Ipv6Address ipv6_address(u32 low_bits) {
  Ipv6Address address{0xff, 0x02};
  store_be<u32>(&address[12], low_bits);
  if (address[12] == 0xff) address[11] = 1;
  return address;
}

std::optional<IpGroup> ipv4_group_of(ConstBytes packet) {
  if (packet.size() < ipv4_destination_offset + sizeof(u32)) return {};
  const auto address = load_be<u32>(&packet[ipv4_destination_offset]);
  if ((address & ~ipv4_group_bits) != ipv4_multicast_prefix) return {};
  return ipv4(address);
}

std::optional<IpGroup> ipv6_group_of(ConstBytes packet) {
  if (packet.size() < ipv6_header_size) return {};
  const auto address = load<Ipv6Address>(&packet[ipv6_destination_offset]);
  const IpGroup group = ipv6(low_bits_of(address));
  if (address[0] != 0xff || ipoib::ipv6_group(0, address) != gid_of(group, 0)) return {};
  return group;
}

}  // namespace

std::optional<IpGroup> group_of(ConstBytes frame) noexcept {
  const ConstBytes packet = frame.subspan(ethernet_header_size);
  if (type_of(frame.data()) == ipoib::type_ipv4) return ipv4_group_of(packet);
  if (type_of(frame.data()) == ipoib::type_ipv6) return ipv6_group_of(packet);
  return {};
}

std::vector<IpGroup> groups_of(Mac mac) {
  const u64 number = reversed(value_of(mac));
  const auto low_bits = static_cast<u32>(number);
  if (number - low_bits == ipv6_mac_prefix) return {ipv6(low_bits)};
  std::vector<IpGroup> groups;
  if ((number & ~u64{ipv4_mac_bits}) != ipv4_mac_prefix) return groups;
  for (u32 address = low_bits & ipv4_mac_bits; address <= ipv4_group_bits; address += ipv4_mac_bits + 1) {
    groups.push_back(ipv4(address));
  }
  return groups;
}

Gid gid_of(IpGroup group, u16 pkey) {
  const auto low_bits = static_cast<u32>(value_of(group));
  if (group == ipv4(low_bits)) return ipoib::ipv4_group(pkey, low_bits);
  return ipoib::ipv6_group(pkey, ipv6_address(low_bits));
}

Mac mac_of_group(const Gid& gid) noexcept {
  constexpr u32 pkey_offset = 4;
  const auto pkey = load_be<u16>(&gid[pkey_offset]);
  const u32 low_bits = low_bits_of(gid);
  if (gid == gid_of(ipv4(low_bits), pkey)) return Mac{reversed(ipv4_mac_prefix | (low_bits & ipv4_mac_bits))};
  if (gid == gid_of(ipv6(low_bits), pkey)) return Mac{reversed(ipv6_mac_prefix | low_bits)};
  return broadcast_mac;
}

}  // namespace barehca::ethdev
