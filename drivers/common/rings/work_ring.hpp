#pragma once

#include "drivers/common/rings/cache_lines.hpp"
#include "drivers/common/rings/instruction_set.hpp"
#include "lib/base/barrier.hpp"

namespace barehca::common {

/// A power of two of WQEs, each a power of two of bytes.
struct RingShape {
  u32 slots;
  u32 stride_shift;
  u32 offset = 0;  ///< In the memory that a QP's two rings share.

  [[nodiscard]] u32 bytes() const { return slots << stride_shift; }
  [[nodiscard]] u32 log_stride_16() const { return stride_shift - 4; }
};

/// What a send ring and a receive ring have in common. The counters never wrap; a card sees 16 bits.
struct WorkRing {
  u8* slots = nullptr;
  u64* ids = nullptr;  ///< By slot.
  u8* record = nullptr;
  u64 posted = 0;
  u64 limit = 0;  ///< How far `posted` may go: `depth` past what has finished.
  u64 depth = 0;  ///< Some cards need slots to spare.
  u64 mask = 0;
  u64 above_mask = 0;  ///< Its complement.
  u64 depth_plus_one = 0;
  u64 lap_bit = 0;  ///< Of a counter: the one above `mask`.
  u64 stride = 0;
  u64 stride_shift = 0;
  u64 offset = 0;
  u8* origin = nullptr;  ///< `offset` before the slots.
  u64 refusals = 0;
  u64 failures = 0;

  void place(const RingShape& shape, u32 granted_depth, u8* memory, u64* id_memory) noexcept {
    origin = memory;
    slots = memory + shape.offset;
    ids = id_memory;
    limit = depth = granted_depth;
    mask = shape.slots == 0 ? 0 : shape.slots - 1;
    above_mask = ~mask;
    depth_plus_one = depth + 1;
    lap_bit = mask + 1;
    stride = u64{1} << shape.stride_shift;
    stride_shift = shape.stride_shift;
    offset = shape.offset;
  }

  [[nodiscard]] u64 room() const noexcept { return limit - posted; }
  [[nodiscard]] u64 finished() const noexcept { return limit - depth; }
  [[nodiscard]] u8* wqe(u64 counter) const noexcept { return slots + (counter & mask) * stride; }

  /// What `limit` becomes when the latest request in that slot finishes.
  [[nodiscard]] u64 limit_after(u64 slot) const noexcept {
    u64 counter = (slot - posted) | above_mask;  // negative: from `posted` back to that request
    make_opaque_and_reload(counter);
    counter += posted;
    make_opaque(counter);  // each term is then one instruction, with its load
    return counter + depth_plus_one;
  }

  [[nodiscard]] bool is_past_limit(u64 counter) const noexcept {
    return static_cast<std::int64_t>(counter) > static_cast<std::int64_t>(limit);
  }

  /// Frees a slot, and those of the unsignalled requests before it. False, with nothing done, if the
  /// slot holds no request.
  bool finish_through(u64 slot) noexcept {
    const u64 new_limit = limit_after(slot);
    if (!is_past_limit(new_limit)) [[unlikely]]
      return false;
    limit = new_limit;
    return true;
  }

  /// Frees only the unsignalled requests before that slot.
  bool finish_before(u64 slot) noexcept {
    if (!finish_through(slot)) [[unlikely]]
      return false;
    --limit;
    return true;
  }

  /// Lets the card have the requests up to `counter`, on a ring that has a record.
  void publish(u64 counter) noexcept {
    u8* const low_half = record + sizeof(u16);
    posted = counter;
    barrier<Order::entries_before_record>();
    store_once<u16>(low_half, big_endian(static_cast<u16>(counter)));
  }
};

}  // namespace barehca::common
