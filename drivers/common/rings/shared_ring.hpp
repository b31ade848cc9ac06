// An SRQ's WQEs complete in any order, so they form a linked list: posted ones first, then free ones.
#pragma once

#include <utility>

#include "drivers/common/rings/receive_ring.hpp"
#include "drivers/common/rings/requests.hpp"

namespace barehca::common {

struct alignas(cache_line_bytes) SharedRing : detail::ReceiveQueue {
  /// In `next`, for a WQE that the card has.
  static constexpr u32 in_use = ~0U;

  /// A WQE's first word names the next; its scatter list starts after this much.
  static constexpr u32 header_bytes = 16;

  Bytes16 end_mark{};  ///< Of a scatter list, as it is stored.
  u8* slots = nullptr;
  u64* ids = nullptr;
  u32* next = nullptr;  ///< By slot: the free WQE after this one.
  u8* record = nullptr;
  u64 stride = 0;
  u32 mask = 0;
  u32 stride_shift = 0;
  u32 scatter = 0;
  u32 link_shift = 0;  ///< A link is the slot shifted by this, with `link_bits` set.
  u32 link_bits = 0;
  u32 first_free = 0;
  u32 last_free = 0;  ///< Never posted: the card reads a WQE's link as it consumes it.
  u16 posted = 0;
  u64 refusals = 0;

  // Only on a ring that has no record.
  u32 last_posted = 0;
  u64 doorbell_srqn = 0;
  Doorbell doorbell;

  /// Makes a free list of `depth` WQEs and the spare one.
  void format(u32 depth) noexcept;

  [[nodiscard]] u8* wqe(u64 slot) const noexcept { return slots + slot * stride; }
  [[nodiscard]] bool is_outstanding(u32 slot) const noexcept { return next[slot] == in_use; }

  /// Puts a WQE at the end of the free list.
  void release(u32 slot) noexcept {
    const u32 last = last_free;
    last_free = next[slot] = next[last] = slot;
    store_once<u32>(wqe(last), big_endian(slot << link_shift | link_bits));
  }

  /// The common case: one slice that is not empty, and a free WQE for it.
  [[nodiscard]] bool takes_plainly(u64 slot, const Receive& request) const noexcept {
    return slot != last_free && fits_one_segment(request.into);
  }

  /// Fills a free WQE, which then is the card's. Returns the next free one.
  template <bool vector>
  [[gnu::always_inline]] u32 put_plain(u64 slot, u8* __restrict to, const Receive& request) const noexcept {
    put_data<vector>(to + header_bytes, request.into);
    store(to + header_bytes + segment_bytes, end_mark);
    ids[slot] = request.id;
    return std::exchange(next[slot], in_use);
  }

  /// The same for any request, and moves `slot` on.
  template <bool vector, class Kind>
  [[gnu::always_inline]] Refusal put(u32& slot, const Kind& request) const noexcept {
    if constexpr (std::is_same_v<Kind, Receive>) {
      if (takes_plainly(slot, request)) [[likely]] {
        slot = put_plain<vector>(slot, wqe(slot), request);
        return Refusal::none;
      }
    }
    if (slot == last_free) return Refusal::queue_full;
    if (const Refusal why = put_marked_list(wqe(slot) + header_bytes, general(request), scatter);
        why != Refusal::none)
      return why;
    ids[slot] = request.id;
    slot = std::exchange(next[slot], in_use);
    return Refusal::none;
  }
};

/// For a ring with a record.
const detail::ReceivePath* shared_path(bool vector);

}  // namespace barehca::common
