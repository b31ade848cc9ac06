// InfiniHost's send WQEs. The card finds a WQE's opcode and size in the WQE before it.
#pragma once

#include "drivers/common/rings/raw_packet.hpp"
#include "drivers/common/rings/send_path.hpp"
#include "drivers/mthca/chips.hpp"
#include "drivers/mthca/layout/tavor.hpp"

namespace barehca::mthca {

template <Mode mode>
struct SendFormat {
  using SendRing = common::SendRing;

  static constexpr u64 most_per_doorbell =
      mode == Mode::mem_free ? layout::send_doorbell.count.max() : ~u64{0};
  static constexpr bool takes_any_slice = true;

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

  /// Both link words in host order, less the WQE's offset.
  static constexpr u64 head(common::WqeOpcode opcode, u64 segments, bool fenced) {
    return layout::control.next_opcode.place(opcode) << 32 | layout::control.next_fenced.place(fenced) |
           segments;
  }

  [[gnu::always_inline]] static u64 head_at(const SendRing& ring, u64 counter) noexcept {
    return load_be<u64>(ring.wqe(counter - 1));
  }

  class Cursor {
   public:
    u8* wqe;

    /// Tavor marks only the link into a batch as rung, and counts doorbells by that.
    [[gnu::always_inline]] Cursor(const SendRing& ring, u64 counter, bool opens_batch) noexcept
        : wqe{ring.wqe(counter)},
          previous_{ring.wqe(counter - 1)},
          stride_{u64{1} << ring.stride_shift},
          link_{(((counter & ring.mask) << ring.stride_shift) + ring.offset) << 32 |
                layout::control.next_rung.place(mode == Mode::mem_free || opens_batch)} {}

    [[gnu::always_inline]] void expect(u64 head) noexcept { link_ |= head; }

    /// One store, so the card never sees a size with a stale address.
    [[gnu::always_inline]] void seal(u64 head) noexcept {
      if constexpr (mode == Mode::tavor) store<u64>(wqe, 0);  // it stops at an empty link, not at a counter
      barrier<Order::body_before_link>();
      store_once<u64>(previous_, big_endian(link_ | head));
    }

    [[gnu::always_inline]] void advance() noexcept {
      previous_ = wqe;
      wqe += stride_;
      link_ += stride_ << 32;
      if constexpr (mode == Mode::tavor) link_ &= ~layout::control.next_rung.mask();
      common::make_opaque(wqe);
      common::make_opaque(link_);
    }

   private:
    u8* previous_;
    u64 stride_;
    u64 link_;
  };

  /// Opcode and size have the same places in a link and in the doorbell.
  [[gnu::always_inline]] static detail::Packed ring(SendRing& ring, u64 first, u64 count, u64 head,
                                                    detail::Packed result) noexcept {
    using layout::send_doorbell;
    constexpr u64 kept = send_doorbell.opcode.mask() | send_doorbell.segments.mask();
    const bool fenced = (head & layout::control.next_fenced.mask()) != 0;
    u64 value = (head & kept) | send_doorbell.fenced.place(fenced) | ring.doorbell_qpn;
    if constexpr (mode == Mode::mem_free) {
      u64 counter = static_cast<u16>(first);
      common::make_opaque(counter);
      value |= counter << send_doorbell.counter.low | count << send_doorbell.count.low;
      ring.publish(first + count);
    } else {
      value |= (((first & ring.mask) << ring.stride_shift) + ring.offset) << 32;
      ring.posted = first + count;
    }
    return ring.doorbell.ring<u64>(value, result);
  }

  static void set_flag_bits(SendRing& ring) noexcept {
    ring.set_flag_bits(layout::control.always.mask(), layout::control.signalled.mask(),
                       layout::control.solicited.mask());
  }

  static void put_packet(SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept {
    using common::segment_bytes;
    Cursor cursor{ring, ring.posted, true};
    common::put_raw_control(cursor.wqe, packet, on_vl15, layout::control.signalled.mask());
    common::put_data(cursor.wqe + segment_bytes, packet.headers);
    common::put_data(cursor.wqe + 2 * segment_bytes, packet.payload);
    common::put_checksum_space(cursor.wqe + 3 * segment_bytes);
    constexpr u64 packet_head = head(common::WqeOpcode::send, 4, false);
    cursor.seal(packet_head);
    SendFormat::ring(ring, ring.posted, 1, packet_head, {});
  }
};

}  // namespace barehca::mthca
