#pragma once

#include "drivers/common/doorbell.hpp"
#include "drivers/mthca/rings/work_ring.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::detail {

struct AddressVector {
  Image<mthca::layout::AddressVector> image;
};

}  // namespace barehca::detail

namespace barehca::mthca {

struct alignas(cache_line_bytes) SendRing : detail::SendQueue, WorkRing {
  u64 doorbell_qpn = 0;  ///< In its place in the doorbell.
  common::Doorbell doorbell;
  u32 gather = 0;
  u32 inline_bytes = 0;
  u32 message_bytes = 0;
  u32 own_qkey = 0;

  /// Links the slots in a circle.
  void format() noexcept;

  Posted post_packet(const provider::RawPacket& packet, bool on_vl15) noexcept;
};

const detail::SendPath* send_path(Transport transport, bool vector);

/// Refuses everything as Refusal::wrong_state.
const detail::SendPath* closed_send_path();

}  // namespace barehca::mthca
