#pragma once

#include "drivers/mthca/layout/rings.hpp"
#include "lib/base/barrier.hpp"

namespace barehca::mthca {

inline constexpr u64 cache_line_bytes = 64;

/// What a send ring and a receive ring have in common. The counters never wrap; the card sees 16 bits.
struct WorkRing {
  u8* slots = nullptr;
  u64* ids = nullptr;  ///< By slot.
  u8* record = nullptr;
  u64 posted = 0;
  u64 finished = 0;
  u64 mask = 0;
  u32 stride_shift = 0;
  u32 offset = 0;  ///< Of the ring in its region, which is how the card names WQEs.
  u64 refusals = 0;
  u64 failures = 0;

  [[nodiscard]] u64 room() const noexcept { return mask + 1 - (posted - finished); }
  [[nodiscard]] bool is_full() const noexcept { return posted - finished > mask; }
  [[nodiscard]] u8* wqe(u64 counter) const noexcept { return slots + ((counter & mask) << stride_shift); }

  /// Old firmware may name the last slot as one byte before the first; the mask makes that right.
  [[nodiscard]] u64 slot_at(u32 wqe_offset) const noexcept {
    return (wqe_offset - offset) >> stride_shift & mask;
  }

  /// Whether a completion can be for this slot.
  [[nodiscard]] bool is_outstanding(u64 slot) const noexcept {
    return ((slot - finished) & mask) < posted - finished;
  }

  /// A completion also stands for the unsignalled requests before it.
  void finish_through(u64 slot) noexcept { finished += ((slot - finished) & mask) + 1; }

  /// Lets the card have the requests up to `counter`.
  void publish(u64 counter) noexcept {
    posted = counter;
    barrier<Order::entries_before_record>();
    store_once<u32>(record, big_endian(u32{static_cast<u16>(counter)}));
  }
};

}  // namespace barehca::mthca
