// The data path's code.
#pragma once

#include "drivers/common/rings/completion_ring.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::mlx4 {

const detail::SendPath* send_path(Transport transport, bool vector);
void put_packet(common::SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept;

/// The ring's `entries` point at the half of a wide entry that holds the CQE.
common::CompletionPath completion_path(u32 cqe_bytes, bool vector);

/// As the card must find them when the QP leaves reset.
void format(common::SendRing& ring) noexcept;
void format(common::ReceiveRing& ring) noexcept;

}  // namespace barehca::mlx4
