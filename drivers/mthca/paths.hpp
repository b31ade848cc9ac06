// The data path's code, which each mode compiles in a file of its own.
#pragma once

#include "drivers/common/rings/completion_ring.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::mthca {

namespace memfree {
const detail::SendPath* send_path(Transport transport, bool vector);
void put_packet(common::SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept;
common::CompletionPath completion_path(bool vector);

/// Link the slots in a circle.
void format(common::SendRing& ring) noexcept;
void format(common::ReceiveRing& ring) noexcept;
}  // namespace memfree

namespace tavor {
const detail::SendPath* send_path(Transport transport, bool vector);
void put_packet(common::SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept;
common::CompletionPath completion_path(bool vector);
const detail::ReceivePath* receive_path(bool vector);
const detail::ReceivePath* shared_path(bool vector);

void format(common::SendRing& ring) noexcept;
void format(common::ReceiveRing& ring) noexcept;
}  // namespace tavor

}  // namespace barehca::mthca
