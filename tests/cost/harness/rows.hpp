// What is measured. A new row is a line in `rows`.
#pragma once

#include <algorithm>
#include <array>
#include <barehca/types.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::cost {

/// Entries in each work queue, and the most operations in a measured region.
inline constexpr u32 queue_depth = 256;
inline constexpr u32 cq_entries = 512;

/// `mixed` takes turns between writes, sends and reads, each with a gather list.
enum class Work : u8 {
  write,
  inline_write,
  inline_send,
  datagram,
  receive,
  shared_receive,
  read,
  fetch_add,
  compare_swap,
  mixed
};

inline constexpr u32 inline_length = 32;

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
  [[nodiscard]] constexpr u32 inline_bytes() const {
    return work == Work::inline_write || work == Work::inline_send ? inline_length : 0;
  }
  [[nodiscard]] constexpr u32 gather() const { return work == Work::mixed ? 3 : 1; }
  [[nodiscard]] constexpr bool receives() const {
    return work == Work::receive || work == Work::shared_receive;
  }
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
    Row{"READ x1", Work::read, Part::post, 1, 2},
    Row{"READ x32", Work::read, Part::post, 32, 2},
    Row{"READ+poll x32", Work::read, Part::poll_and_post, 32, 2},
    Row{"FETCH_ADD x1", Work::fetch_add, Part::post, 1, 2},
    Row{"CMP_SWAP x1", Work::compare_swap, Part::post, 1, 2},
    Row{"FETCH_ADD+poll x32", Work::fetch_add, Part::poll_and_post, 32, 2},
    Row{"SRQ post x1", Work::shared_receive, Part::post, 1, 2},
    Row{"SRQ post x32", Work::shared_receive, Part::post, 32, 2},
    Row{"SRQ poll x1", Work::shared_receive, Part::poll, 1, 2},
    Row{"SRQ poll x32", Work::shared_receive, Part::poll, 32, 2},
    Row{"general x1", Work::mixed, Part::post, 1, 1.2},
    Row{"general x32", Work::mixed, Part::post, 32, 1.2},
    Row{.name = "WRITE x255", .work = Work::write, .part = Part::post, .burst = 255, .published = false},
};

/// What measuring itself costs. It is taken off every other row.
inline constexpr Row empty_row{"nothing", Work::write, Part::nothing, 1};

enum class Verb : u8 { write, send, read, fetch_add, compare_swap, receive };

/// One message, between two offsets of a row's memory: its source bytes come first, then a slot for each
/// target.
struct Transfer {
  u64 id;
  u64 from;
  u64 to;
  u32 length;
  Verb verb = Verb::write;

  [[nodiscard]] constexpr bool goes_out() const { return verb == Verb::write || verb == Verb::send; }

  /// The offsets at the measured end, and at the other.
  [[nodiscard]] constexpr u64 near() const { return goes_out() ? from : to; }
  [[nodiscard]] constexpr u64 far() const { return goes_out() ? to : from; }
};

inline constexpr u64 target_slot_bytes = 256;
inline constexpr u64 source_bytes = 2 * queue_depth;
inline constexpr u64 memory_bytes = source_bytes + queue_depth * target_slot_bytes;

/// What a caller that fills its requests writes, from the operation's place in the round.
constexpr Transfer filled_transfer(u64 place) {
  return {place, place, source_bytes + place * target_slot_bytes, static_cast<u32>(place + 1)};
}

constexpr Verb verb_of(Work work, u32 request) {
  constexpr std::array mixed{Verb::write, Verb::send, Verb::read};
  constexpr std::array by_work{Verb::write,   Verb::write, Verb::send,      Verb::send,        Verb::receive,
                               Verb::receive, Verb::read,  Verb::fetch_add, Verb::compare_swap};
  return work == Work::mixed ? mixed[request % mixed.size()] : by_work[value_of(work)];
}

constexpr Transfer transfer_of(const Row& row, u32 place) {
  if (row.part == Part::fill_and_post) return filled_transfer(place);
  constexpr u64 first_id = 1000;
  constexpr u32 lengths = 61;
  const u32 request = place % row.requests();
  const Verb verb = verb_of(row.work, request);
  const u64 to = source_bytes + request * target_slot_bytes;
  if (verb == Verb::fetch_add || verb == Verb::compare_swap)
    return {first_id + request, request * sizeof(u64), to, sizeof(u64), verb};
  return {first_id + request, request, to,
          row.inline_bytes() > 0 ? inline_length : inline_length + 1 + request % lengths, verb};
}

struct Piece {
  u32 offset;
  u32 length;
};

/// An entry of the transfer's gather list.
constexpr Piece piece_of(const Row& row, const Transfer& transfer, u32 part) {
  const u32 offset = transfer.length * part / row.gather();
  return {offset, transfer.length * (part + 1) / row.gather() - offset};
}

}  // namespace barehca::cost
