#pragma once

#include <rte_mempool.h>

#include <barehca/requests.hpp>

#include "lib/ethdev/ethernet.hpp"

namespace barehca::ethdev {

/// What a received datagram has before its payload. It is received so that this ends where the Ethernet
/// header will, which takes some of the mbuf's headroom.
inline constexpr u32 datagram_prefix = grh_bytes + ipoib::header_size;

/// How datagrams are placed in the mbufs of one pool.
struct ReceiveLayout {
  /// The least that an mbuf must hold after its headroom, so that the first has all of an ARP packet.
  static constexpr u32 least_data_room = 128;
  static constexpr u32 most_segments = 32;

  u32 data_offset;   ///< An mbuf's data_off.
  u32 frame_offset;  ///< The same place, from the mbuf's own address.
  u32 data_room;     ///< The bytes from there on.
  u32 segments;      ///< The mbufs of each receive.

  /// Chains up to `scatter` mbufs, to hold `largest_mtu`. Throws for a pool that cannot be used.
  static ReceiveLayout of(rte_mempool* pool, u32 scatter, u32 largest_mtu);

  /// The largest payload that a receive holds.
  [[nodiscard]] u32 capacity() const { return segments * data_room - ethernet_header_size; }

  /// Where the card writes in an mbuf that is the first of its receive.
  [[nodiscard]] u32 datagram_offset() const { return frame_offset + ethernet_header_size - datagram_prefix; }
  [[nodiscard]] u32 datagram_room() const { return data_room - ethernet_header_size + datagram_prefix; }
};

}  // namespace barehca::ethdev
