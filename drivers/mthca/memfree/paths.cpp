#include "drivers/mthca/paths.hpp"

#include "drivers/mthca/completion_format.hpp"
#include "drivers/mthca/send_format.hpp"

namespace barehca::mthca::memfree {
namespace {

using Sends = SendFormat<Mode::mem_free>;

u64 link_after(const common::WorkRing& ring, u64 slot) {
  return (ring.wqe(slot + 1) - ring.slots + ring.offset) << 32;
}

}  // namespace

const detail::SendPath* send_path(Transport transport, bool vector) {
  return common::send_path<Sends>(transport, vector);
}

void put_packet(common::SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept {
  Sends::put_packet(ring, packet, on_vl15);
}

common::CompletionPath completion_path(bool vector) {
  return common::Poller<CompletionFormat<Mode::mem_free>>::path(vector);
}

void format(common::SendRing& ring) noexcept {
  Sends::start(ring);
  for (u64 slot = 0; slot <= ring.mask; ++slot) store_be<u64>(ring.wqe(slot), link_after(ring, slot));
  ring.publish(0);
}

// Every link gives the full size.
void format(common::ReceiveRing& ring) noexcept {
  ring.lists = ring.slots + layout::Control::size;
  for (u64 slot = 0; ring.depth > 0 && slot <= ring.mask; ++slot) {
    store_be<u64>(ring.wqe(slot), link_after(ring, slot) | (1 + ring.scatter));
    common::mark_ends(ring.list(slot), ring.wqe(slot) + (u64{1} << ring.stride_shift));
  }
  ring.publish(0);
}

}  // namespace barehca::mthca::memfree
