#pragma once

#include <barehca/detail/paths.hpp>

#include "drivers/common/rings/doorbell.hpp"
#include "drivers/common/rings/work_ring.hpp"

namespace barehca::common {

struct alignas(cache_line_bytes) ReceiveRing : detail::ReceiveQueue, WorkRing {
  u8* lists = nullptr;  ///< The first slot's scatter list.
  u32 scatter = 0;
  u64 doorbell_qpn = 0;  ///< This and the doorbell: only on a ring that has no record.
  Doorbell doorbell;

  [[nodiscard]] u8* list(u64 counter) const noexcept { return lists + (counter & mask) * stride; }
};

/// For a ring with a record, which the card reads when a packet arrives. Every entry of every list must
/// start out as an end mark.
const detail::ReceivePath* receive_path(bool vector);

/// Marks every entry from `list` to `end` as the end of its list.
void mark_ends(u8* list, const u8* end) noexcept;

}  // namespace barehca::common
