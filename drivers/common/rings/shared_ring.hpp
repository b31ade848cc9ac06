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

  u8* slots = nullptr;
  u64* ids = nullptr;
  u32* next = nullptr;  ///< By slot: the free WQE after this one.
  u8* record = nullptr;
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

  [[nodiscard]] u8* wqe(u32 slot) const noexcept { return slots + (u64{slot} << stride_shift); }
  [[nodiscard]] bool is_outstanding(u32 slot) const noexcept { return next[slot] == in_use; }

  /// Puts a WQE at the end of the free list.
  void release(u32 slot) noexcept {
    const u32 last = last_free;
    last_free = next[slot] = next[last] = slot;
    store_once<u32>(wqe(last), big_endian(slot << link_shift | link_bits));
  }

  /// Fills the first free WQE, which then is the card's.
  template <bool vector, class Kind>
  [[gnu::always_inline]] Refusal put(u32& slot, const Kind& request) const noexcept {
    if (slot == last_free) return Refusal::queue_full;
    u8* const list = wqe(slot) + header_bytes;
    const ScatterReceive& any = general(request);
    if (std::is_same_v<Kind, Receive> && fits_one_segment(*any.into)) [[likely]] {
      put_data<vector>(list, *any.into);
      put_end_of_list(list + segment_bytes);
    } else if (const Refusal why = put_marked_list(list, any, scatter); why != Refusal::none) {
      return why;
    }
    ids[slot] = request.id;
    slot = std::exchange(next[slot], in_use);
    return Refusal::none;
  }
};

/// For a ring with a record.
const detail::ReceivePath* shared_path(bool vector);

}  // namespace barehca::common
