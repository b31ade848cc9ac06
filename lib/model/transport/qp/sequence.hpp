// Both sides of a connection count packets in 64 bits, of which the wire carries the low 24 as the PSN.
#pragma once

#include <algorithm>

#include "lib/base/bytes.hpp"

namespace barehca::model::transport {

inline constexpr u64 psn_range = u64{1} << 24;

constexpr u32 psn_of(u64 sequence) { return static_cast<u32>(sequence % psn_range); }

/// Starts one lap in, so that duplicates from before the first PSN have sequence numbers too.
constexpr u64 first_sequence(u32 psn) { return psn_range + psn_of(psn); }

/// The first sequence number at or after `from` that has this PSN.
constexpr u64 sequence_from(u64 from, u32 psn) { return from + psn_of(psn - from); }

/// An empty message is one packet.
constexpr u64 packets_for(u64 bytes, u32 mtu) { return bytes <= mtu ? 1 : divide_up(bytes, mtu); }

/// How much of a message its packet number `index` carries.
constexpr u64 share_of(u64 bytes, u64 index, u32 mtu) { return std::min<u64>(mtu, bytes - index * mtu); }

}  // namespace barehca::model::transport
