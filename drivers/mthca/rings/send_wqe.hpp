// Writes one send WQE. The card finds a WQE's opcode and size in the WQE before it.
#pragma once

#include "drivers/common/requests.hpp"
#include "drivers/mthca/rings/send_ring.hpp"

namespace barehca::mthca {

using common::segment_bytes;
using layout::control;
using layout::Control;
using layout::WqeOpcode;

/// Both link words in host order, less the WQE's offset.
constexpr u64 link_for(WqeOpcode opcode, u64 segments, bool fenced = false) {
  return control.next_opcode.place(opcode) << 32 | control.next_rung.place(true) |
         control.next_fenced.place(fenced) | segments;
}

/// One store, so the card never sees a size with a stale address.
[[gnu::always_inline]] inline void put_link(u8* previous, u64 link) noexcept {
  barrier<Order::body_before_link>();
  store_once<u64>(previous, big_endian(link));
}

/// Records the id of the WQE at `counter`, and links it in.
[[gnu::always_inline]] inline void link_wqe(SendRing& ring, u64 counter, u64 id, u64 link) noexcept {
  const u64 slot = counter & ring.mask;
  ring.ids[slot] = id;
  put_link(ring.wqe(counter - 1), ((slot << ring.stride_shift) + ring.offset) << 32 | link);
}

/// The flags that change nothing but a WQE's own flag word.
inline constexpr u32 simple_flags = value_of(Flags::unsignalled | Flags::solicited);

/// That word for each set of them, as it is stored, and no immediate data after it.
inline constexpr auto flag_words = [] {
  std::array<u64, simple_flags + 1> words{};
  for (u32 flags = 0; flags <= simple_flags; ++flags) {
    words[flags] = big_endian(static_cast<u32>(
        control.always.place(true) | control.signalled.place(!has(Flags{flags}, Flags::unsignalled)) |
        control.solicited.place(has(Flags{flags}, Flags::solicited))));
  }
  return words;
}();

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

constexpr bool means_own_qkey(u32 qkey) { return static_cast<std::int32_t>(qkey) < 0; }

[[gnu::always_inline]] inline void put_destination(u8* to, const Destination& destination,
                                                   u32 qkey) noexcept {
  destination.vector->image.copy_to(to);
  store_be<u32>(to + layout::datagram_segment.qpn.offset, value_of(destination.qpn));
  store_be<u32>(to + layout::datagram_segment.qkey.offset, qkey);
}

/// The common case of each request type: one slice, and only simple flags. Its WQE has a fixed shape.
template <class Kind>
struct Plain;

template <class Kind>
concept HasPlainForm = requires {
  Plain<Kind>::link;
};

template <>
struct Plain<Send> {
  static constexpr u64 link = link_for(WqeOpcode::send, 2);
  static bool fits(const SendRing&, const Send& r) noexcept { return common::fits_one_segment(r.from); }

  template <bool vector>
  [[gnu::always_inline]] static void put(u8* to, const Send& r) noexcept {
    common::put_data<vector>(to, r.from);
  }
};

template <class Kind, WqeOpcode opcode, Slice Kind::*local>
struct PlainRdma {
  static constexpr u64 link = link_for(opcode, 3);
  static bool fits(const SendRing&, const Kind& r) noexcept { return common::fits_one_segment(r.*local); }

  template <bool vector>
  [[gnu::always_inline]] static void put(u8* to, const Kind& r) noexcept {
    common::put_remote_and_data<vector>(to, r);
  }
};
template <>
struct Plain<Write> : PlainRdma<Write, WqeOpcode::write, &Write::from> {};
template <>
struct Plain<Read> : PlainRdma<Read, WqeOpcode::read, &Read::into> {};

template <>
struct Plain<Datagram> {
  static constexpr u64 link = link_for(WqeOpcode::send, 2 + layout::DatagramSegment::size / segment_bytes);
  static bool fits(const SendRing& ring, const Datagram& r) noexcept {
    return r.from.length - 1 < ring.message_bytes && r.to.vector != nullptr && !means_own_qkey(r.to.qkey);
  }

  template <bool vector>
  [[gnu::always_inline]] static void put(u8* to, const Datagram& r) noexcept {
    put_destination(to, r.to, r.to.qkey);
    common::put_data<vector>(to + layout::DatagramSegment::size, r.from);
  }
};

template <class Kind>
[[gnu::always_inline]] inline bool is_plain(const SendRing& ring, const Kind& request) noexcept {
  return value_of(request.flags) <= simple_flags && Plain<Kind>::fits(ring, request);
}

template <bool vector, class Kind>
[[gnu::always_inline]] inline void put_plain(u8* __restrict wqe, const Kind& request) noexcept {
  store<u64>(wqe + control.always.offset, flag_words[value_of(request.flags)]);
  Plain<Kind>::template put<vector>(wqe + Control::size, request);
}

/// Appends the request's bytes, or its gather list, at `end`.
[[gnu::always_inline]] inline Refusal put_payload(const SendRing& ring, u8*& end,
                                                  const Request& request) noexcept {
  if (request.local_count > ring.gather) return Refusal::too_many_segments;
  const std::span<const Slice> slices{request.local, request.local_count};
  u64 total = 0;
  if (has(request.flags, Flags::inline_data)) {
    for (const Slice& slice : slices) {
      if (total + slice.length > ring.inline_bytes) return Refusal::inline_too_large;
      common::copy_short(end + common::inline_header_bytes + total,
                         reinterpret_cast<const u8*>(slice.address), slice.length);
      total += slice.length;
    }
    if (total == 0) return Refusal::none;
    common::put_inline_header(end, static_cast<u32>(total));
    end += round_up(common::inline_header_bytes + total, segment_bytes);
    return Refusal::none;
  }
  for (const Slice& slice : slices) {
    if (slice.length == 0) continue;
    total += slice.length;
    common::put_data(end, {slice.address, slice.length, slice.key});
    end += segment_bytes;
  }
  return total > ring.message_bytes ? Refusal::too_large : Refusal::none;
}

/// Any request, into the free slot at `counter`. Unless it is refused, `link` says how it was linked.
template <Transport transport>
[[gnu::always_inline]] inline Refusal put_general(SendRing& ring, u64 counter, const Request& request,
                                                  u64& link) noexcept {
  if (!common::is_valid<transport>(request)) return Refusal::invalid;
  u8* const wqe = ring.wqe(counter);
  u8* end = wqe + Control::size;
  if constexpr (transport == Transport::ud) {
    // The vendor's table has a rule for neighbouring WQEs whose top bits differ; this avoids it.
    const u32 qkey = request.destination.qkey;
    put_destination(end, request.destination, means_own_qkey(qkey) ? ring.own_qkey : qkey);
    end += layout::DatagramSegment::size;
  } else if (request.operation != Operation::send) {
    common::put_remote(end, request.remote);
    end += segment_bytes;
    if (common::is_atomic(request.operation)) {
      common::put_atomic(end, request.operand,
                         request.operation == Operation::compare_swap ? request.compare : 0);
      end += segment_bytes;
    }
  }
  if (const Refusal why = put_payload(ring, end, request); why != Refusal::none) return why;

  const bool immediate = has(request.flags, Flags::with_immediate);
  store<u64>(wqe + control.always.offset, flag_words[value_of(request.flags) & simple_flags]);
  if (immediate) store_be<u32>(wqe + control.immediate.offset, request.immediate);
  link = link_for(opcode_for(request.operation, immediate), static_cast<u64>(end - wqe) / segment_bytes,
                  has(request.flags, Flags::fence));
  link_wqe(ring, counter, request.id, link);
  return Refusal::none;
}

}  // namespace barehca::mthca
