// What a benchmark's two sides agree on.
//
// Messages move in rounds: the responder prepares a round, the requester transfers it against the clock,
// and then both check it. So receives never run out, and verifying needs little memory and takes no part
// of the measured time.
#pragma once

#include <algorithm>
#include <barehca/barehca.hpp>
#include <string>

#include "apps/barehca/quantity.hpp"

namespace barehca::cli::bench {

enum class Verb : u8 { write, read, send, atomic };

inline constexpr Names<Verb, 4> operation_names{{"write", "read", "send", "atomic"}};
inline constexpr Names<Transport, 3> transport_names{{"rc", "uc", "ud"}};

inline constexpr u32 max_size = gibibyte;
inline constexpr u32 max_qps = 1024;
inline constexpr u64 max_iterations = 10'000'000'000;
inline constexpr u64 max_latency_iterations = 10'000'000;
inline constexpr u32 max_round_messages = 4096;
inline constexpr u32 atomic_size = 8;

struct Workload {
  Verb operation = Verb::write;
  Transport transport = Transport::rc;
  u32 qps = 1;
  bool latency = false;
  bool verify = false;

  /// A UC write has no acknowledgement, so it carries immediate data to make its arrival known.
  [[nodiscard]] bool consumes_receives() const {
    return operation == Verb::send || transport == Transport::uc;
  }

  /// Where the card sends no acknowledgement, an empty send completes the round trip.
  [[nodiscard]] bool answered() const { return latency && transport != Transport::rc; }

  [[nodiscard]] u32 qp_of(u64 message) const { return static_cast<u32>(message % qps); }
};

/// Throws if the transport does not carry the operation.
void check_workload(const Workload& workload);

/// The room that one message has in a buffer: whole cache lines, with space for a datagram's GRH.
constexpr u64 slot_bytes(u32 size) { return round_up(u64{size} + grh_bytes, 64); }

/// What each side needs for messages of up to that size.
constexpr u64 buffer_bytes(u32 size) { return std::max(slot_bytes(size), 2 * slot_bytes(8 * mebibyte)); }

struct Round {
  u64 first = 0;  ///< The number of its first message.
  u32 count = 0;
  u32 size = 0;
  u32 slots = 0;  ///< Messages share these in turn. When verifying, each has its own.

  [[nodiscard]] u64 end() const { return first + count; }
  [[nodiscard]] u64 offset_of(u64 message) const {
    return static_cast<u32>(message - first) % slots * slot_bytes(size);
  }
};

struct Verdict {
  u64 verified_bytes = 0;
  u64 errors = 0;  ///< Messages that were wrong.
  std::string first_error;

  Verdict& operator+=(const Verdict& more) {
    verified_bytes += more.verified_bytes;
    errors += more.errors;
    if (first_error.empty()) first_error = more.first_error;
    return *this;
  }
};

}  // namespace barehca::cli::bench
