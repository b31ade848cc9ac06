// An SRQ's WQEs complete in any order, so they form a linked list: posted ones first, then free ones.
#pragma once

#include <barehca/detail/paths.hpp>

#include "drivers/mthca/rings/work_ring.hpp"

namespace barehca::mthca {

struct alignas(cache_line_bytes) SharedRing : detail::ReceiveQueue {
  /// In `next`, for a WQE that the card has.
  static constexpr u32 in_use = ~0U;

  u8* slots = nullptr;
  u64* ids = nullptr;
  u32* next = nullptr;  ///< By slot: the free WQE after this one.
  u8* record = nullptr;
  u32 mask = 0;
  u32 stride_shift = 0;
  u32 scatter = 0;
  u32 first_free = 0;
  u32 last_free = 0;  ///< Never posted: the card reads a WQE's link as it consumes it.
  u16 posted = 0;
  u64 refusals = 0;

  void format() noexcept;

  [[nodiscard]] u8* wqe(u32 slot) const noexcept { return slots + (u64{slot} << stride_shift); }
  [[nodiscard]] u32 slot_at(u32 wqe_offset) const noexcept { return wqe_offset >> stride_shift & mask; }
  [[nodiscard]] bool is_outstanding(u32 slot) const noexcept { return next[slot] == in_use; }

  /// Puts a WQE at the end of the free list.
  void release(u32 slot) noexcept {
    constexpr u32 valid_link = 1;
    store_once<u32>(wqe(last_free), big_endian(slot << stride_shift | valid_link));
    next[last_free] = slot;
    next[slot] = slot;
    last_free = slot;
  }
};

const detail::ReceivePath* shared_path(bool vector);

}  // namespace barehca::mthca
