// A send ring, and the parts of writing a WQE that are the same on every card.
#pragma once

#include "drivers/common/rings/doorbell.hpp"
#include "drivers/common/rings/requests.hpp"
#include "drivers/common/rings/work_ring.hpp"

namespace barehca::common {

enum class WqeOpcode : u8 {
  write = 0x08,
  write_immediate = 0x09,
  send = 0x0a,
  send_immediate = 0x0b,
  read = 0x10,
  compare_swap = 0x11,
  fetch_add = 0x12,
};

constexpr WqeOpcode opcode_for(Operation operation, bool immediate = false) {
  switch (operation) {
    case Operation::send:
      return immediate ? WqeOpcode::send_immediate : WqeOpcode::send;
    case Operation::write:
      return immediate ? WqeOpcode::write_immediate : WqeOpcode::write;
    case Operation::read:
      return WqeOpcode::read;
    case Operation::compare_swap:
      return WqeOpcode::compare_swap;
    default:
      return WqeOpcode::fetch_add;
  }
}

/// The flags that change nothing but a WQE's own flag word.
inline constexpr u32 simple_flags = value_of(Flags::unsignalled | Flags::solicited);

/// In the control segment: the flag word, and then the immediate data.
inline constexpr u32 flag_word_offset = 8;
inline constexpr u32 immediate_offset = 12;

struct alignas(cache_line_bytes) SendRing : detail::SendQueue, WorkRing {
  std::array<u64, simple_flags + 1> flag_words{};  ///< As stored, with no immediate data.
  u64 doorbell_qpn = 0;                            ///< In its place in the doorbell.
  Doorbell doorbell;
  u32 gather = 0;
  u32 read_gather = 0;
  u32 inline_bytes = 0;
  u32 message_bytes = 0;
  u32 own_qkey = 0;

  void set_flag_bits(u64 always, u64 signalled, u64 solicited) noexcept {
    for (u32 flags = 0; flags <= simple_flags; ++flags) {
      flag_words[flags] =
          big_endian(static_cast<u32>(always | (has(Flags{flags}, Flags::unsignalled) ? 0 : signalled) |
                                      (has(Flags{flags}, Flags::solicited) ? solicited : 0)));
    }
  }
};

constexpr bool means_own_qkey(u32 qkey) { return static_cast<std::int32_t>(qkey) < 0; }

/// The common case of each request type: one slice, and only simple flags. Its WQE has a fixed shape.
template <class Kind>
struct Plain;

template <class Kind>
concept HasPlainForm = requires {
  Plain<Kind>::opcode;
};

template <>
struct Plain<Send> {
  static constexpr WqeOpcode opcode = WqeOpcode::send;
  static constexpr u32 segments = 2;
};

template <>
struct Plain<Write> {
  static constexpr WqeOpcode opcode = WqeOpcode::write;
  static constexpr u32 segments = 3;
};

template <>
struct Plain<Read> {
  static constexpr WqeOpcode opcode = WqeOpcode::read;
  static constexpr u32 segments = 3;
};

template <>
struct Plain<Datagram> {
  static constexpr WqeOpcode opcode = WqeOpcode::send;
  static constexpr u32 segments = 2 + DatagramSegment::size / segment_bytes;
};

template <class Format, class Kind>
[[gnu::always_inline]] inline bool is_plain(const SendRing& ring, const Kind& request) noexcept {
  if (value_of(request.flags) > simple_flags) return false;
  const Slice& slice = *general(request).local;
  if constexpr (std::is_same_v<Kind, Datagram>) {
    return slice.length - 1 < ring.message_bytes && request.to.vector != nullptr &&
           !means_own_qkey(request.to.qkey);
  } else if constexpr (Format::takes_any_slice) {
    return fits_one_segment(slice);
  } else {
    return slice.length - 1 < ring.message_bytes;
  }
}

/// All of a plain WQE but its first 8 bytes.
template <class Format, bool vector, class Kind>
[[gnu::always_inline]] inline void put_plain(const SendRing& ring, u8* __restrict wqe,
                                             const Kind& request) noexcept {
  store<u64>(wqe + flag_word_offset, ring.flag_words[value_of(request.flags)]);
  u8* const body = wqe + control_bytes;
  if constexpr (std::is_same_v<Kind, Send>) {
    put_data<vector>(body, request.from);
  } else if constexpr (std::is_same_v<Kind, Datagram>) {
    put_destination(body, request.to, request.to.qkey);
    Format::template put_slice<vector>(body + DatagramSegment::size, request.from);
  } else {
    put_remote_and_data<vector>(body, request);
  }
}

/// Comes before any write: a card that prefetches must never see part of a refused request.
template <Transport transport>
[[gnu::always_inline]] inline Refusal vet(const SendRing& ring, const Request& request, u64& bytes) noexcept {
  if (!is_valid<transport>(request)) return Refusal::invalid;
  if (request.local_count > 1 &&
      request.local_count > (request.operation == Operation::read ? ring.read_gather : ring.gather)) {
    return Refusal::too_many_segments;
  }
  for (const Slice& slice : std::span{request.local, request.local_count}) bytes += slice.length;
  if (has(request.flags, Flags::inline_data))
    return bytes > ring.inline_bytes ? Refusal::inline_too_large : Refusal::none;
  return bytes > ring.message_bytes ? Refusal::too_large : Refusal::none;
}

/// All of a vetted request's WQE but its first 8 bytes. Returns its size in segments.
template <class Format, Transport transport>
[[gnu::always_inline]] inline u64 put_general(const SendRing& ring, u8* __restrict wqe,
                                              const Request& request, u64 bytes) noexcept {
  store<u64>(wqe + flag_word_offset, ring.flag_words[value_of(request.flags) & simple_flags]);
  if (has(request.flags, Flags::with_immediate)) store_be<u32>(wqe + immediate_offset, request.immediate);
  u64 at = control_bytes;
  if constexpr (transport == Transport::ud) {
    // InfiniHost has a rule for neighbouring WQEs whose top bits differ; this avoids it.
    const u32 qkey = request.destination.qkey;
    put_destination(wqe + at, request.destination, means_own_qkey(qkey) ? ring.own_qkey : qkey);
    at += DatagramSegment::size;
  } else if (request.operation != Operation::send) {
    put_remote(wqe + at, request.remote);
    at += segment_bytes;
    if (is_atomic(request.operation)) {
      put_atomic(wqe + at, request.operand,
                 request.operation == Operation::compare_swap ? request.compare : 0);
      at += segment_bytes;
    }
  }
  const std::span<const Slice> slices{request.local, request.local_count};
  if (bytes == 0) return at / segment_bytes;
  if (has(request.flags, Flags::inline_data))
    return divide_up(Format::put_inline(wqe, at, slices, bytes), segment_bytes);
  for (const Slice& slice : slices) {
    if (slices.size() > 1 && slice.length == 0) continue;
    Format::template put_slice<false>(wqe + at, slice);
    at += segment_bytes;
  }
  return at / segment_bytes;
}

}  // namespace barehca::common
