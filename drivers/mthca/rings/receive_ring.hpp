// Receives have no doorbell: the card reads the record when a packet arrives.
#pragma once

#include <barehca/detail/paths.hpp>

#include "drivers/mthca/rings/work_ring.hpp"

namespace barehca::mthca {

struct alignas(cache_line_bytes) ReceiveRing : detail::ReceiveQueue, WorkRing {
  u32 scatter = 0;

  /// Links the slots in a circle, and ends every scatter list at once.
  void format() noexcept;
};

/// For a freshly formatted ring.
const detail::ReceivePath* receive_path(bool vector);

/// Refuse everything, as Refusal::wrong_state and, for a QP on an SRQ, as Refusal::invalid.
const detail::ReceivePath* closed_receive_path();
const detail::ReceivePath* absent_receive_path();

/// Marks every entry of a receive WQE as the end of its list.
void format_scatter_list(u8* wqe, u32 stride_shift) noexcept;

}  // namespace barehca::mthca
