// ConnectX's send WQEs. The card fetches them ahead of any doorbell, so each 64-byte block must be
// stamped until it is whole: whatever starts a block is written last.
#pragma once

#include "drivers/common/rings/send_path.hpp"
#include "drivers/mlx4/layout/rings.hpp"

namespace barehca::mlx4 {

struct SendFormat {
  using SendRing = common::SendRing;

  static constexpr u64 most_per_doorbell = ~u64{0};
  static constexpr bool takes_any_slice = false;

  [[gnu::always_inline]] static void stamp(const SendRing& ring, u64 counter) noexcept {
    u8* const wqe = ring.wqe(counter);
    u64 at = (u64{1} << ring.stride_shift) - layout::block_bytes;
    do {
      store<u32>(wqe + at, layout::stamp);
      at -= layout::block_bytes;
    } while (at != 0);
  }

  /// Stamps the slots that come within reach of the card's prefetch. One of a single block needs none.
  [[gnu::always_inline]] static void prepare(SendRing& ring, u64 first, u64 count) noexcept {
    if (ring.stride_shift == log2_up(layout::block_bytes)) return;
    const SendRing shape = ring;  // a copy that the stores below cannot alias
    for (u64 i = 0; i < count; ++i) stamp(shape, first + i - shape.depth);
  }

  template <bool vector>
  [[gnu::always_inline]] static void put_slice(u8* to, const Slice& slice) noexcept {
    using common::data_segment;
    const u32 length = slice.length;
    store_be<u32>(to + data_segment.key.offset, value_of(slice.key));
    store_be<u64>(to + data_segment.address.offset, slice.address);
    barrier<Order::body_before_link>();
    store_be<u32>(to + data_segment.length.offset, length);
  }

  /// No piece may cross into the next block. Returns where the last ends.
  [[gnu::always_inline]] static u64 put_inline(u8* wqe, u64 at, std::span<const Slice> slices,
                                               u64 bytes) noexcept {
    const Slice* slice = slices.data();
    u64 taken = 0;
    do {
      const u64 header = at;
      at += common::inline_header_bytes;
      const u64 piece = std::min(bytes, layout::block_bytes - at % layout::block_bytes);
      if (slices.size() == 1) {
        common::copy_short(wqe + at, reinterpret_cast<const u8*>(slice->address + taken),
                           static_cast<u32>(piece));
        taken += piece;
      } else {
        gather(wqe + at, piece, slice, taken);
      }
      barrier<Order::body_before_link>();
      common::put_inline_header(wqe + header, static_cast<u32>(piece));
      at += piece;
      bytes -= piece;
    } while (bytes > 0);
    return at;
  }

  /// The control segment's first two words in host order, less the lap.
  static constexpr u64 head(common::WqeOpcode opcode, u64 segments, bool fenced) {
    return layout::control.opcode.place(opcode) << 32 | layout::control.fenced.place(fenced) | segments;
  }

  static u64 head_at(const SendRing& /*ring*/, u64 /*counter*/) noexcept { return 0; }

  class Cursor {
   public:
    u8* wqe;

    /// The lap does not change before the ring's end, where a cursor stops.
    [[gnu::always_inline]] Cursor(const SendRing& ring, u64 counter, bool /*opens_batch*/) noexcept
        : wqe{ring.wqe(counter)},
          stride_{u64{1} << ring.stride_shift},
          stored_{(counter & (ring.mask + 1)) != 0 ? big_endian(layout::control.lap.mask() << 32) : 0} {}

    [[gnu::always_inline]] void expect(u64 head) noexcept { stored_ |= big_endian(head); }

    [[gnu::always_inline]] void seal(u64 head) noexcept {
      barrier<Order::body_before_link>();
      store_once<u64>(wqe, stored_ | big_endian(head));
    }

    [[gnu::always_inline]] void advance() noexcept {
      wqe += stride_;
      common::make_opaque(wqe);
    }

   private:
    u64 stride_;
    u64 stored_;
  };

  [[gnu::always_inline]] static detail::Packed ring(SendRing& ring, u64 first, u64 count, u64 /*head*/,
                                                    detail::Packed result) noexcept {
    ring.posted = first + count;
    return ring.doorbell.ring<u32>(static_cast<u32>(ring.doorbell_qpn), result);
  }

 private:
  /// Copies `bytes` from `taken` bytes into `slice` onwards, and moves both on.
  [[gnu::always_inline]] static void gather(u8* to, u64 bytes, const Slice*& slice, u64& taken) noexcept {
    while (bytes > 0) {
      for (; taken == slice->length; taken = 0) ++slice;
      const u64 part = std::min(bytes, slice->length - taken);
      common::copy_short(to, reinterpret_cast<const u8*>(slice->address + taken), static_cast<u32>(part));
      to += part;
      taken += part;
      bytes -= part;
    }
  }
};

}  // namespace barehca::mlx4
