#pragma once

#include "drivers/mthca/rings/receive_ring.hpp"
#include "drivers/mthca/rings/send_ring.hpp"
#include "drivers/mthca/rings/shared_ring.hpp"

namespace barehca::mthca {

/// What a poll needs of a queue pair.
struct QpRings {
  SendRing send;
  ReceiveRing receive;
  Qpn qpn{};
  bool datagrams = false;  ///< Its receives say where they came from.
  SharedRing* srq = nullptr;
};

/// The card hands an entry over by clearing its owner bit, and software hands it back by setting it.
struct alignas(cache_line_bytes) CompletionRing : detail::CompletionRing {
  u8* entries = nullptr;
  u8* record = nullptr;
  u32 mask = 0;
  u32 consumed = 0;               ///< Wraps, as the card's does.
  QpRings* const* qps = nullptr;  ///< By QP index, for the whole card.
  u32 qp_mask = 0;

  [[nodiscard]] u8* entry(u32 counter) const noexcept {
    return entries + u64{counter & mask} * layout::Cqe::size;
  }

  /// How many entries are waiting to be polled.
  [[nodiscard]] u32 waiting() const noexcept;

  /// Drops the entries of a QP that the card has already let go of. The others keep their order.
  void purge(const QpRings& qp) noexcept;

  /// After RESIZE_CQ, which copies nothing: the card's counter just carries on in the new memory.
  void move_to(u8* new_entries, u32 new_mask) noexcept;
};

decltype(detail::CompletionRing::poll) poll_path(bool vector);

}  // namespace barehca::mthca
