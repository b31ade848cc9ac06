// An SRQ's WQEs complete in any order, so the card sees a linked list: posted ones first, then free ones.
// The driver keeps the same order in an array, where finding one WQE need not wait for the one before.
#pragma once

#include <algorithm>

#include "drivers/common/rings/receive_ring.hpp"
#include "drivers/common/rings/requests.hpp"

namespace barehca::common {

struct alignas(cache_line_bytes) SharedRing : detail::ReceiveQueue {
  enum class Holder : u8 { driver, card };

  /// A WQE's first word names the next; its scatter list starts after this much.
  static constexpr u32 header_bytes = 16;

  Bytes16 end_mark{};  ///< Of a scatter list, as it is stored.
  u8* slots = nullptr;
  u64* ids = nullptr;
  Holder* holders = nullptr;  ///< By slot.
  u32* order = nullptr;       ///< By counter: the slots from `posted` to `limit` are the free ones.
  u8* record = nullptr;
  u64 stride = 0;
  u64 mask = 0;
  u64 posted = 0;
  u64 limit = 0;  ///< That WQE is not posted: the card reads a WQE's link as it consumes it.
  u32 stride_shift = 0;
  u32 scatter = 0;
  u32 link_shift = 0;  ///< A link is the slot shifted by this, with `link_bits` set.
  u32 link_bits = 0;
  u32 last_free = 0;  ///< The slot at `limit`.
  u64 refusals = 0;

  // Only on a ring that has no record.
  u32 last_posted = 0;
  u64 doorbell_srqn = 0;
  Doorbell doorbell;

  /// Makes a free list of `depth` WQEs and the spare one.
  void format(u32 depth) noexcept;

  [[nodiscard]] u8* wqe(u64 slot) const noexcept { return slots + slot * stride; }
  [[nodiscard]] bool is_outstanding(u32 slot) const noexcept { return holders[slot] == Holder::card; }
  [[nodiscard]] u32 slot_at(u64 counter) const noexcept { return order[counter & mask]; }
  [[nodiscard]] u64 room() const noexcept { return limit - posted; }

  /// Puts a WQE at the end of the free list.
  void release(u32 slot) noexcept {
    u8* const last = wqe(last_free);
    holders[slot] = Holder::driver;
    last_free = order[++limit & mask] = slot;
    store_once<u32>(last, big_endian(slot << link_shift | link_bits));
  }

  /// The common case: one slice that is not empty, and a free WQE for it.
  [[nodiscard]] bool takes_plainly(const Receive& request) const noexcept {
    return posted != limit && fits_one_segment(request.into);
  }

  /// Fills a free WQE, which then is the card's.
  template <bool vector>
  [[gnu::always_inline]] void put_plain(u64 slot, u8* __restrict to, const Receive& request) const noexcept {
    put_data<vector>(to + header_bytes, request.into);
    store(to + header_bytes + segment_bytes, end_mark);
    ids[slot] = request.id;
    holders[slot] = Holder::card;
  }

  /// Fills the next WQEs for as long as the requests are plain, and calls `finish_wqe` with each. Returns how
  /// many.
  template <bool vector>
  [[gnu::always_inline]] u64 put_plain_run(const Receive* requests, u64 count,
                                           auto finish_wqe) const noexcept {
    const SharedRing shape = *this;  // a copy that the stores below cannot alias
    return repeat_while(
        std::min(count, room()), [&](u64 i) __attribute__((always_inline)) {
          if (!fits_one_segment(requests[i].into)) return false;
          const u64 slot = shape.slot_at(shape.posted + i);
          u8* const to = shape.wqe(slot);
          shape.put_plain<vector>(slot, to, requests[i]);
          finish_wqe(to);
          return true;
        });
  }

  /// Fills the WQE at `counter` from any request.
  template <class Kind>
  [[gnu::always_inline]] Refusal put(u64 counter, const Kind& request) const noexcept {
    if (counter == limit) return Refusal::queue_full;
    const u32 slot = slot_at(counter);
    if (const Refusal why = put_marked_list(wqe(slot) + header_bytes, general(request), scatter);
        why != Refusal::none)
      return why;
    ids[slot] = request.id;
    holders[slot] = Holder::card;
    return Refusal::none;
  }
};

/// For a ring with a record.
const detail::ReceivePath* shared_path(bool vector);

}  // namespace barehca::common
