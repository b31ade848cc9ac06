// InfiniBand's coded times, which are 4.096 us times 2^n.
#pragma once

#include <algorithm>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"

namespace barehca::cm {

inline constexpr u8 longest_time = 31;
inline constexpr Duration shortest_duration{4096};

/// How long a program may take over a request or a reply: 69 s, as on Linux.
inline constexpr u8 thinking_time = 24;

constexpr Duration duration_of(u8 time) { return shortest_duration * (Duration::rep{1} << time); }

/// The shortest that is at least `duration`.
constexpr u8 time_of(Duration duration) {
  const u64 units = divide_up(static_cast<u64>(duration.count()), shortest_duration.count());
  return static_cast<u8>(std::min<u32>(log2_up(units), longest_time));
}

/// Covers a packet's way there and back, and the time that the far card takes to acknowledge it.
constexpr u8 ack_timeout_for(u8 packet_lifetime, u8 ack_delay) {
  return time_of(2 * duration_of(std::min(packet_lifetime, longest_time)) +
                 duration_of(std::min(ack_delay, longest_time)));
}

}  // namespace barehca::cm
