// InfiniHost's send WQEs. The card finds a WQE's opcode and size in the WQE before it.
#pragma once

#include "drivers/common/rings/raw_packet.hpp"
#include "drivers/common/rings/send_path.hpp"
#include "drivers/mthca/chips.hpp"
#include "drivers/mthca/layout/tavor.hpp"

namespace barehca::mthca {

template <Mode mode>
struct SendFormat {
  using Head = common::Head;
  using Prepared = common::Prepared;
  using SendRing = common::SendRing;

  static constexpr u64 most_per_doorbell =
      mode == Mode::mem_free ? layout::send_doorbell.count.max() : ~u64{0};
  static constexpr bool takes_any_slice = true;
  static constexpr bool splits_inline = false;

  template <u32 least_segments = 1>
  [[gnu::always_inline]] static void prepare(SendRing& /*ring*/, u64 /*first*/, u64 /*count*/) noexcept {}

  template <bool vector>
  [[gnu::always_inline]] static void put_slice(u8* to, const Slice& slice) noexcept {
    common::put_data<vector>(to, slice);
  }

  /// Returns where it ends.
  [[gnu::always_inline]] static u64 put_inline(u8* wqe, u64 at, std::span<const Slice> slices,
                                               u64 bytes) noexcept {
    common::put_inline_header(wqe + at, static_cast<u32>(bytes));
    at += common::inline_header_bytes;
    for (const Slice& slice : slices) {
      common::copy_short(wqe + at, reinterpret_cast<const u8*>(slice.address), slice.length);
      at += slice.length;
    }
    return at;
  }

  [[gnu::always_inline]] static Head head_at(const SendRing& ring, u64 counter) noexcept {
    using layout::control;
    const u8* const link = ring.wqe(counter - 1);
    return {control.next_opcode.read(link), control.next_segments.read(link), control.next_fenced.read(link)};
  }

  [[gnu::always_inline]] static void seal(SendRing& ring, u8* wqe, u64 /*counter*/, bool opens_batch,
                                          const auto& head) noexcept {
    end_chain(wqe);
    barrier<Order::body_before_link>();
    u8* const previous = std::exchange(ring.last_sealed, wqe);
    store_once<u64>(previous, big_endian(link(ring, wqe, head, opens_batch)));
  }

  class Run {
   public:
    u8* wqe;

    [[gnu::always_inline]] Run(const SendRing& ring, u64 counter, bool opens_batch, Head head) noexcept
        : wqe{ring.wqe(counter)},
          previous_{ring.last_sealed},
          stride_{ring.stride},
          link_{link(ring, wqe, head, opens_batch)} {}

    [[gnu::always_inline]] void seal() noexcept {
      end_chain(wqe);
      barrier<Order::body_before_link>();
      u64 next_link = link_ + (stride_ << 32);
      make_opaque(next_link);  // now, so that the old one can be swapped in place
      store_once<u64>(previous_, big_endian(std::exchange(link_, next_link)));
      previous_ = wqe;
      wqe += stride_;
      make_opaque(wqe);
      if constexpr (mode == Mode::tavor) link_ &= ~layout::control.next_rung.mask();
    }

    static void end(SendRing& ring, u64 counter) noexcept { ring.last_sealed = ring.wqe(counter - 1); }

   private:
    u8* previous_;
    u64 stride_;
    u64 link_;
  };

  [[gnu::always_inline]] static detail::Packed ring(SendRing& ring, u64 first, u64 count, const auto& head,
                                                    detail::Packed result) noexcept {
    using layout::send_doorbell;
    u64 value = doorbell_bits(ring, count, head);
    if constexpr (mode == Mode::mem_free) {
      u64 counter = static_cast<u16>(first);
      make_opaque(counter);
      value |= counter << send_doorbell.counter.low;
      ring.publish(first + count);
    } else {
      value |= ((first & ring.mask) * ring.stride + ring.offset) << 32;
      ring.posted = first + count;
    }
    return ring.doorbell.ring<u64>(value, result);
  }

  /// For an empty ring.
  static void start(SendRing& ring) noexcept {
    ring.last_sealed = ring.wqe(ring.mask);
    common::prepare_plain_heads(ring, [&](Head head) {
      return Prepared{link(ring, ring.origin, head, true) - top_half(ring.origin),
                      doorbell_bits(ring, 1, head)};
    });
    ring.set_flag_bits(layout::control.always.mask(), layout::control.signalled.mask(),
                       layout::control.solicited.mask());
  }

  static void put_packet(SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept {
    using common::segment_bytes;
    u8* const wqe = ring.wqe(ring.posted);
    common::put_raw_control(wqe, packet, on_vl15, layout::control.signalled.mask());
    common::put_data(wqe + segment_bytes, packet.headers);
    common::put_data(wqe + 2 * segment_bytes, packet.payload);
    common::put_checksum_space(wqe + 3 * segment_bytes);
    constexpr Head packet_head{common::WqeOpcode::send, 4};
    seal(ring, wqe, ring.posted, true, packet_head);
    SendFormat::ring(ring, ring.posted, 1, packet_head, {});
  }

 private:
  static constexpr u32 prepared_link = 0, prepared_doorbell = 1;

  /// Both link words in host order. They are stored at once, so the card never sees
  /// a size with a stale address. Tavor marks only the link into a batch as rung, and counts doorbells by
  /// that.
  [[gnu::always_inline]] static u64 link(const SendRing& ring, const u8* wqe, Head head,
                                         bool opens_batch) noexcept {
    using layout::control;
    return static_cast<u64>(wqe - ring.origin) << 32 | opcode_and_size(head) |
           control.next_fenced.place(head.fenced) |
           control.next_rung.place(mode == Mode::mem_free || opens_batch);
  }

  [[gnu::always_inline]] static u64 link(const SendRing& /*ring*/, const u8* wqe, const Prepared& head,
                                         bool /*opens_batch*/) noexcept {
    return top_half(wqe) + head[prepared_link];
  }

  /// All of a doorbell but the place in the ring.
  [[gnu::always_inline]] static u64 doorbell_bits(const SendRing& ring, u64 count, Head head) noexcept {
    using layout::send_doorbell;
    return (mode == Mode::mem_free ? count << send_doorbell.count.low : 0) | opcode_and_size(head) |
           send_doorbell.fenced.place(head.fenced) | ring.doorbell_qpn;
  }

  [[gnu::always_inline]] static u64 doorbell_bits(const SendRing& /*ring*/, u64 /*count*/,
                                                  const Prepared& head) noexcept {
    return head[prepared_doorbell];
  }

  static u64 top_half(const u8* address) noexcept { return reinterpret_cast<u64>(address) << 32; }

  /// These have the same places in a link and in the doorbell.
  static constexpr u64 opcode_and_size(Head head) {
    return layout::send_doorbell.opcode.place(head.opcode) | head.segments;
  }

  /// Tavor stops at an empty link, not at a counter.
  [[gnu::always_inline]] static void end_chain(u8* wqe) noexcept {
    if constexpr (mode == Mode::tavor) store<u64>(wqe, 0);
  }
};

}  // namespace barehca::mthca
