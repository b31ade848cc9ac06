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

/// Both families' entries end with the byte whose top bit gives them to software.
inline constexpr u32 mark_offset = 31;
inline constexpr u8 mark_bit = 0x80;

/// The last entry of some sort that was polled alone. The next is usually like it.
struct Recent {
  u32 kind = ~0U;    ///< No entry is of this one.
  u32 qpn_word = 0;  ///< As the card wrote it.
  QpRings* qp = nullptr;
  alignas(16) Bytes16 after_id{};  ///< Of its Completion.
};

struct alignas(cache_line_bytes) CompletionRing : detail::CompletionRing {
  CompletionRing() noexcept : detail::CompletionRing{.tested = mark_bit} { forget_place(); }

  /// Makes the next poll go by `entries`, `mask` and `consumed`, which may then be changed.
  void forget_place() noexcept {
    alignas(8) static constexpr std::array<u8, mark_offset + 1> blank_entry{};
    mark = &blank_entry[mark_offset];
    ready = 0;
    recent_send = recent_receive = {};
  }

  const u8* last_mark = nullptr;  ///< Set with the two below.
  Recent recent_send;
  Recent recent_receive;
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
  decltype(detail::CompletionRing::poll_one) poll_one;

  /// How many entries are waiting to be polled.
  u32 (*waiting)(const CompletionRing&) noexcept;

  /// Drops the entries of a QP that the card has already let go of. The others keep their order.
  void (*purge)(CompletionRing&, const QpRings&) noexcept;
};

}  // namespace barehca::common
