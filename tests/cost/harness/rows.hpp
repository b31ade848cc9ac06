// What is measured. A new row is a line in `rows`.
#pragma once

#include <algorithm>
#include <array>

#include "lib/base/bytes.hpp"

namespace barehca::cost {

/// Entries in each work queue, and the most operations in a measured region.
inline constexpr u32 queue_depth = 256;
inline constexpr u32 cq_entries = 512;

enum class Work : u8 { write, inline_write, inline_send, datagram, receive };

/// The part of the cycle of posting, executing and polling that is measured.
enum class Part : u8 { post, fill_and_post, poll, poll_cold, poll_empty, poll_and_post, nothing };

struct Row {
  const char* name;
  Work work;
  Part part;
  u32 burst;
  double least_gain = 0;  ///< The peer's instructions over ours, as the test demands it.
  bool published = true;

  /// A few requests are reused, because 256 of the peer's would fill the first-level cache.
  [[nodiscard]] constexpr u32 requests() const { return std::max(burst, 32U); }
  [[nodiscard]] constexpr u32 operations() const { return queue_depth / burst * burst; }
  [[nodiscard]] constexpr bool is_inline() const {
    return work == Work::inline_write || work == Work::inline_send;
  }
  [[nodiscard]] constexpr bool is_write() const { return work == Work::write || work == Work::inline_write; }
  [[nodiscard]] constexpr bool posts() const {
    return part == Part::post || part == Part::fill_and_post || part == Part::poll_and_post;
  }
  [[nodiscard]] constexpr bool polls() const {
    return part == Part::poll || part == Part::poll_cold || part == Part::poll_and_post;
  }
  [[nodiscard]] constexpr bool reads_cq() const { return polls() || part == Part::poll_empty; }
};

inline constexpr std::array rows{
    Row{"WRITE x1", Work::write, Part::post, 1, 3},
    Row{"WRITE x16", Work::write, Part::post, 16},
    Row{"WRITE x32", Work::write, Part::post, 32, 5},
    Row{"fill+WRITE x1", Work::write, Part::fill_and_post, 1, 2.5},
    Row{"fill+WRITE x32", Work::write, Part::fill_and_post, 32, 3.5},
    Row{"inline SEND x1", Work::inline_send, Part::post, 1, 3},
    Row{"inline WRITE x1", Work::inline_write, Part::post, 1},
    Row{"UD SEND x1", Work::datagram, Part::post, 1, 3},
    Row{"UD SEND x32", Work::datagram, Part::post, 32},
    Row{"post_recv x1", Work::receive, Part::post, 1, 3},
    Row{"post_recv x32", Work::receive, Part::post, 32, 5},
    Row{"poll send x1", Work::write, Part::poll, 1, 3},
    Row{"poll send x16", Work::write, Part::poll, 16},
    Row{"poll send x32", Work::write, Part::poll, 32, 3.5},
    Row{"poll recv x1", Work::receive, Part::poll, 1},
    Row{"poll recv x32", Work::receive, Part::poll, 32},
    Row{"poll send x32 cold", Work::write, Part::poll_cold, 32, 3.5},
    Row{"poll empty", Work::write, Part::poll_empty, 1, 3},
    Row{"WRITE+poll x1", Work::write, Part::poll_and_post, 1},
    Row{"WRITE+poll x32", Work::write, Part::poll_and_post, 32, 5.5},
    Row{.name = "WRITE x255", .work = Work::write, .part = Part::post, .burst = 255, .published = false},
};

/// What measuring itself costs. It is taken off every other row.
inline constexpr Row empty_row{"nothing", Work::write, Part::nothing, 1};

/// One message: from that offset of a source buffer to that offset of a target buffer.
struct Transfer {
  u64 id;
  u64 from;
  u64 to;
  u32 length;
};

inline constexpr u32 inline_length = 32;
inline constexpr u64 target_slot_bytes = 256;
inline constexpr u64 source_bytes = 2 * queue_depth;
inline constexpr u64 target_bytes = queue_depth * target_slot_bytes;

/// What a caller that fills its requests writes, from the operation's place in the round.
constexpr Transfer filled_transfer(u64 place) {
  return {place, place, place * target_slot_bytes, static_cast<u32>(place + 1)};
}

constexpr Transfer transfer_of(const Row& row, u32 place) {
  if (row.part == Part::fill_and_post) return filled_transfer(place);
  constexpr u64 first_id = 1000;
  constexpr u32 lengths = 61;
  const u32 request = place % row.requests();
  return {first_id + request, request, request * target_slot_bytes,
          row.is_inline() ? inline_length : inline_length + 1 + request % lengths};
}

}  // namespace barehca::cost
