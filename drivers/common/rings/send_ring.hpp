// A send ring, and the parts of writing a WQE that are the same on every card.
#pragma once

#include <algorithm>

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

/// What the card must be told of a WQE.
struct Head {
  WqeOpcode opcode;
  u64 segments;
  bool fenced = false;
};

/// What a family works out once for posting one plain request of some type. It stands in for a Head.
using Prepared = std::array<u64, 2>;

/// The flags that change nothing but a WQE's own flag word.
inline constexpr u32 simple_flags = value_of(Flags::unsignalled | Flags::solicited);

/// In the control segment: the flag word, and then the immediate data.
inline constexpr u32 flag_word_offset = 8;
inline constexpr u32 immediate_offset = 12;

struct alignas(cache_line_bytes) SendRing : detail::SendQueue, WorkRing {
  std::array<u64, simple_flags + 1> flag_words{};  ///< As stored, with no immediate data.
  u64 doorbell_qpn = 0;                            ///< In its place in the doorbell.
  u8* last_sealed = nullptr;                       ///< Only where each WQE is linked to the one before.
  Doorbell doorbell;
  u32 gather = 0;
  u32 read_gather = 0;
  u32 inline_bytes = 0;
  u32 message_bytes = 0;
  u32 own_qkey = 0;
  std::array<Prepared, 4> prepared{};  ///< By Plain::index.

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
  static constexpr u32 index = 0;
  static constexpr WqeOpcode opcode = WqeOpcode::send;
  static constexpr u32 segments = 2;
};

template <>
struct Plain<Write> {
  static constexpr u32 index = 1;
  static constexpr WqeOpcode opcode = WqeOpcode::write;
  static constexpr u32 segments = 3;
};

template <>
struct Plain<Read> {
  static constexpr u32 index = 2;
  static constexpr WqeOpcode opcode = WqeOpcode::read;
  static constexpr u32 segments = 3;
};

template <>
struct Plain<Datagram> {
  static constexpr u32 index = 3;
  static constexpr WqeOpcode opcode = WqeOpcode::send;
  static constexpr u32 segments = 2 + DatagramSegment::size / segment_bytes;
};

/// Fills in `prepared`, from `prepare(head)`.
void prepare_plain_heads(SendRing& ring, auto prepare) noexcept {
  [&]<class... Form>(Form...) {
    ((ring.prepared[Form::index] = prepare(Head{Form::opcode, Form::segments})), ...);
  }(Plain<Send>{}, Plain<Write>{}, Plain<Read>{}, Plain<Datagram>{});
}

/// Where the data, or the slice that names it, starts in a WQE of this form.
template <class Kind>
inline constexpr u64 data_offset = (Plain<Kind>::segments - 1) * segment_bytes;

[[gnu::always_inline]] inline bool is_plain(const Destination& to) noexcept {
  return to.vector != nullptr && static_cast<std::int64_t>(qpn_and_qkey(to)) >= 0;  // not means_own_qkey()
}

template <class Format, class Kind>
[[gnu::always_inline]] inline bool is_plain(const SendRing& ring, const Kind& request) noexcept {
  if (value_of(request.flags) > simple_flags) return false;
  const Slice& slice = *general(request).local;
  if constexpr (std::is_same_v<Kind, Datagram>) {
    return slice.length - 1 < ring.message_bytes && is_plain(request.to);
  } else if constexpr (Format::takes_any_slice) {
    return fits_one_segment(slice);
  } else {
    return slice.length - 1 < ring.message_bytes;
  }
}

[[gnu::always_inline]] inline void put_flags(const SendRing& ring, u8* wqe, Flags simple) noexcept {
  store<u64>(wqe + flag_word_offset, ring.flag_words[value_of(simple)]);
}

/// All of a plain WQE but its first 8 bytes.
template <class Format, bool vector, class Kind>
[[gnu::always_inline]] inline void put_plain(const SendRing& ring, u8* __restrict wqe,
                                             const Kind& request) noexcept {
  u8* const body = wqe + control_bytes;
  if constexpr (std::is_same_v<Kind, Datagram>) {
    // is_plain() has these in registers, and the stores could alias them.
    const Destination to = request.to;
    const u32 length = request.from.length;
    put_flags(ring, wqe, request.flags);
    put_destination<vector>(body, to);
    u8* const data = body + DatagramSegment::size;
    if constexpr (vector) return Format::template put_slice<true>(data, request.from);
    Format::template put_slice<false>(data, {request.from.address, length, request.from.key});
  } else if constexpr (std::is_same_v<Kind, Send>) {
    put_flags(ring, wqe, request.flags);
    put_data<vector>(body, request.from);
  } else {
    put_flags(ring, wqe, request.flags);
    put_remote_and_data<vector>(body, request);
  }
}

/// The next most common case: a plain request but for Flags::inline_data.
template <class Kind>
[[gnu::always_inline]] inline bool is_plain_inline(const SendRing& ring, const Kind& request) noexcept {
  if constexpr (std::is_same_v<Kind, Datagram>) {
    if (!is_plain(request.to)) return false;
  }
  return value_of(request.flags) - value_of(Flags::inline_data) <= simple_flags &&
         request.from.length - 1 < ring.inline_bytes;
}

/// All of such a WQE but its first 8 bytes. Returns its size in segments.
template <class Format, class Kind>
[[gnu::always_inline]] inline u64 put_plain_inline(const SendRing& ring, u8* __restrict wqe,
                                                   const Kind& request) noexcept {
  const Slice slice = request.from;
  put_flags(ring, wqe, Flags{value_of(request.flags) - value_of(Flags::inline_data)});
  if constexpr (std::is_same_v<Kind, Datagram>) put_destination(wqe + control_bytes, request.to);
  if constexpr (std::is_same_v<Kind, Write>) put_remote(wqe + control_bytes, request.to);

  return divide_up(Format::put_inline(wqe, data_offset<Kind>, {&slice, 1}, slice.length), segment_bytes);
}

/// The common case of a general request on a connection: a send, write or read with only simple flags, of
/// slices that the ring takes and that are not empty.
template <Transport transport>
[[gnu::always_inline]] inline bool is_plain_list(const SendRing& ring, const Request& request) noexcept {
  if (request.operation > std::min(last_operation(transport), Operation::read) ||
      value_of(request.flags) > simple_flags ||
      request.local_count - 1 >= (request.operation == Operation::read ? ring.read_gather : ring.gather)) {
    return false;
  }
  u64 bytes = request.local_count;
  const Slice* slice = request.local + request.local_count;
  do {
    bytes += (--slice)->length - 1U;  // an empty one counts as 4 GiB
  } while (slice != request.local);
  return bytes < ring.message_bytes;
}

/// All of such a WQE but its first 8 bytes, last to first as put_general() explains.
template <class Format, bool vector>
[[gnu::always_inline]] inline Head put_plain_list(const SendRing& ring, u8* __restrict wqe,
                                                  const Request& request) noexcept {
  static constexpr std::array opcodes{WqeOpcode::send, WqeOpcode::write, WqeOpcode::read};
  Head head{opcodes[value_of(request.operation)], u64{request.local_count} + 1};
  put_flags(ring, wqe, request.flags);
  if (request.operation != Operation::send) {
    put_remote(wqe + control_bytes, request.remote);
    ++head.segments;
  }
  u8* to = wqe + head.segments * segment_bytes;
  const Slice* const first = request.local;
  const Slice* slice = first + request.local_count;
  do {
    Format::template put_slice<vector>(to -= segment_bytes, *--slice);
  } while (slice != first);
  return head;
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
  put_flags(ring, wqe, request.flags & Flags{simple_flags});
  if (has(request.flags, Flags::with_immediate)) store_be<u32>(wqe + immediate_offset, request.immediate);
  u64 at = control_bytes;
  if constexpr (transport == Transport::ud) {
    // InfiniHost has a rule for neighbouring WQEs whose top bits differ; this avoids it.
    Destination to = request.destination;
    if (means_own_qkey(to.qkey)) to.qkey = ring.own_qkey;
    put_destination(wqe + at, to);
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
  if (slices.size() == 1) {
    Format::template put_slice<false>(wqe + at, slices[0]);
    return at / segment_bytes + 1;
  }
  // Last to first: a card that prefetches takes a 64-byte block as whole once its first segment is there.
  const u64 segments = at / segment_bytes + static_cast<u64>(std::ranges::count_if(slices, &Slice::length));
  u8* to = wqe + segments * segment_bytes;
  for (auto slice = slices.rbegin(); slice != slices.rend(); ++slice) {  // NOLINT(modernize-loop-convert)
    if (slice->length != 0) Format::template put_slice<false>(to -= segment_bytes, *slice);
  }
  return segments;
}

}  // namespace barehca::common
