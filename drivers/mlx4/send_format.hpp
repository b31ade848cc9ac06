// ConnectX's send WQEs. The card fetches them ahead of any doorbell, so each 64-byte block must be
// stamped until it is whole: whatever starts a block is written last.
#pragma once

#include "drivers/common/rings/send_path.hpp"
#include "drivers/mlx4/layout/rings.hpp"

namespace barehca::mlx4 {

struct SendFormat {
  using Head = common::Head;
  using Prepared = common::Prepared;
  using SendRing = common::SendRing;

  static constexpr u64 most_per_doorbell = ~u64{0};
  static constexpr bool takes_any_slice = false;
  static constexpr bool splits_inline = true;

  [[gnu::always_inline]] static void stamp(const SendRing& ring, u64 counter) noexcept {
    u8* const wqe = ring.wqe(counter);
    store<u32>(wqe + layout::block_bytes, layout::stamp);
    for (u64 at = 2 * layout::block_bytes; at < ring.stride; at += layout::block_bytes)
      store<u32>(wqe + at, layout::stamp);
  }

  /// The same for neighbouring WQEs, in one pass for each block but their first.
  [[gnu::noinline]] static void stamp_run(u8* first, u64 stride, u64 count) noexcept {
    for (u64 block = layout::block_bytes; block < stride; block += layout::block_bytes) {
      u8* at = first + block;
      repeat_while(
          count, [&](u64) __attribute__((always_inline)) {
            store<u32>(at, layout::stamp);
            at += stride;
            make_opaque(at);
            return true;
          });
    }
  }

  /// Stamps the slots that come within reach of the card's prefetch. One of a single block needs none.
  template <u32 least_segments = 1>
  [[gnu::always_inline]] static void prepare(SendRing& ring, u64 first, u64 count) noexcept {
    if (least_segments * common::segment_bytes <= layout::block_bytes && ring.stride == layout::block_bytes)
      return;
    if (__builtin_constant_p(count) && count == 1) return stamp(ring, first - ring.depth);
    const u64 slot = (first - ring.depth) & ring.mask;
    const u64 before_end = std::min(count, ring.lap_bit - slot);
    stamp_run(ring.slots + slot * ring.stride, ring.stride, before_end);
    if (before_end != count) stamp_run(ring.slots, ring.stride, count - before_end);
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

  static constexpr bool is_one_piece(u64 at, u64 bytes) {
    return bytes <= layout::block_bytes - at % layout::block_bytes - common::inline_header_bytes;
  }

  /// No piece may cross into the next block. Returns where the last ends.
  [[gnu::always_inline]] static u64 put_inline(u8* wqe, u64 at, std::span<const Slice> slices,
                                               u64 bytes) noexcept {
    const Slice* slice = slices.data();
    if (slices.size() == 1 && is_one_piece(at, bytes)) [[likely]] {
      common::copy_short(wqe + at + common::inline_header_bytes, reinterpret_cast<const u8*>(slice->address),
                         bytes);
      barrier<Order::body_before_link>();
      common::put_inline_header(wqe + at, static_cast<u32>(bytes));
      return at + common::inline_header_bytes + bytes;
    }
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

  /// The doorbell needs none.
  static Head head_at(const SendRing& /*ring*/, u64 /*counter*/) noexcept { return {}; }

  [[gnu::always_inline]] static void seal(SendRing& ring, u8* wqe, u64 counter, bool /*opens_batch*/,
                                          const auto& head) noexcept {
    barrier<Order::body_before_link>();
    store_once<u64>(wqe, first_words(ring, counter, head));
  }

  /// The lap does not change before the ring's end, where a run stops.
  class Run {
   public:
    u8* wqe;

    [[gnu::always_inline]] Run(const SendRing& ring, u64 counter, bool /*opens_batch*/, Head head) noexcept
        : wqe{ring.wqe(counter)}, stride_{ring.stride}, first_words_{first_words(ring, counter, head)} {}

    [[gnu::always_inline]] void seal() noexcept {
      barrier<Order::body_before_link>();
      store_once<u64>(wqe, first_words_);
      wqe += stride_;
      make_opaque(wqe);
    }

    static void end(SendRing& /*ring*/, u64 /*counter*/) noexcept {}

   private:
    u64 stride_;
    u64 first_words_;
  };

  [[gnu::always_inline]] static detail::Packed ring(SendRing& ring, u64 first, u64 count,
                                                    const auto& /*head*/, detail::Packed result) noexcept {
    ring.posted = first + count;
    return ring.doorbell.ring<u32>(static_cast<u32>(ring.doorbell_qpn), result);
  }

  /// For an empty ring.
  static void start(SendRing& ring) noexcept {
    ring.set_flag_bits(0, layout::control.signalled.mask(), layout::control.solicited.mask());
    common::prepare_plain_heads(ring, [&](Head head) {
      return Prepared{first_words(ring, 0, head), first_words(ring, ring.lap_bit, head)};
    });
  }

 private:
  /// Of the control segment, as they are stored.
  [[gnu::always_inline]] static u64 first_words(const SendRing& ring, u64 counter, Head head) noexcept {
    using layout::control;
    const u64 lap = (counter & ring.lap_bit) != 0 ? big_endian(control.lap.mask() << 32) : 0;
    return lap | big_endian(control.opcode.place(head.opcode) << 32 | control.fenced.place(head.fenced) |
                            head.segments);
  }

  /// They are prepared for an even lap and for an odd one.
  [[gnu::always_inline]] static u64 first_words(const SendRing& ring, u64 counter,
                                                const Prepared& head) noexcept {
    const auto [even, odd] = head;
    return (counter & ring.lap_bit) != 0 ? odd : even;
  }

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
