#pragma once

#include "drivers/common/rings/send_ring.hpp"
#include "drivers/common/rings/shared_ring.hpp"

namespace barehca::common {

/// What a poll needs of a queue pair.
struct QpRings {
  SendRing send;
  ReceiveRing receive;
  Qpn qpn{};
  bool datagrams = false;  ///< Its receives say where they came from.
  SharedRing* srq = nullptr;
};

struct alignas(cache_line_bytes) CompletionRing : detail::CompletionRing {
  u8* entries = nullptr;
  u8* record = nullptr;
  u32 mask = 0;
  u32 consumed = 0;               ///< Wraps, as the card's does.
  QpRings* const* qps = nullptr;  ///< By QP index, for the whole card.
  u32 qp_mask = 0;
  u32 lap_factor = 0;  ///< Where entries have a lap bit: a counter times this has its lap in the sign.
  u32 cqn = 0;
  Doorbell doorbell;
};

/// A family's code for one form of CQE.
struct CompletionPath {
  decltype(detail::CompletionRing::poll) poll;

  /// How many entries are waiting to be polled.
  u32 (*waiting)(const CompletionRing&) noexcept;

  /// Drops the entries of a QP that the card has already let go of. The others keep their order.
  void (*purge)(CompletionRing&, const QpRings&) noexcept;
};

}  // namespace barehca::common
