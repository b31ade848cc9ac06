// Ethernet frames, and how their addresses stand for InfiniBand's. docs/dpdk.md has the rules.
#pragma once

#include "lib/ipoib/frame.hpp"

namespace barehca::ethdev {

/// As a little-endian load gives it: the first byte is the lowest.
enum class Mac : u64 {};

inline constexpr u32 mac_size = 6;
inline constexpr Mac broadcast_mac{0xffff'ffff'ffff};

inline constexpr u32 source_offset = mac_size;
inline constexpr u32 type_offset = 2 * mac_size;
inline constexpr u32 ethernet_header_size = type_offset + sizeof(u16);

inline constexpr u32 ipv6_header_size = 40;
inline constexpr u32 ipv6_next_header_offset = 6;

inline Mac read_mac(const u8* from) {
  u64 value = 0;
  std::memcpy(&value, from, mac_size);
  return Mac{value};
}

inline void write_mac(u8* into, Mac mac) { std::memcpy(into, &mac, mac_size); }

/// One load, which a whole header has room for.
inline Mac destination_of(const u8* frame) { return Mac{load<u64>(frame) & value_of(broadcast_mac)}; }

inline u16 type_of(const u8* frame) { return load_be<u16>(frame + type_offset); }

/// In three stores, each of which covers what the one before wrote too far.
inline void write_ethernet_header(u8* frame, Mac destination, Mac source, u16 wire_type) {
  store(frame, destination);
  store(frame + source_offset, source);
  store(frame + type_offset, wire_type);
}

/// Broadcast too.
constexpr bool is_multicast(Mac mac) { return (value_of(mac) & 1) != 0; }

/// A GID's second half, which for a port is its GUID, in wire order.
inline u64 guid_bytes(const u8* gid) { return load<u64>(gid + sizeof(u64)); }

/// 02, for a locally administered address, and the five bytes of the GUID that follow its vendor's three.
constexpr Mac mac_of_guid(u64 guid_bytes) { return Mac{guid_bytes >> 24 << 8 | 0x02}; }

inline Mac mac_of(const Gid& port) { return mac_of_guid(guid_bytes(port.data())); }

/// For a sender of which only the LID is known: 06:00:00:00, and the LID.
constexpr Mac mac_of(Lid lid) { return Mac{u64{big_endian(value_of(lid))} << 32 | 0x06}; }

}  // namespace barehca::ethdev
