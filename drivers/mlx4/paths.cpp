#include "drivers/mlx4/paths.hpp"

#include "drivers/common/rings/raw_packet.hpp"
#include "drivers/mlx4/completion_format.hpp"
#include "drivers/mlx4/send_format.hpp"

namespace barehca::mlx4 {

using common::segment_bytes;
using layout::control;
using layout::Cqe;

const detail::SendPath* send_path(Transport transport, bool vector) {
  return common::send_path<SendFormat>(transport, vector);
}

void put_packet(common::SendRing& ring, const provider::RawPacket& packet, bool on_vl15) noexcept {
  SendFormat::prepare(ring, ring.posted, 1);
  u8* const wqe = ring.wqe(ring.posted);
  common::put_raw_control(wqe, packet, on_vl15, control.signalled.mask());
  const u32 pieces = SendFormat::is_one_piece(common::control_bytes, packet.headers.length) ? 1 : 2;
  const u64 payload_at = round_up(
      common::control_bytes + pieces * common::inline_header_bytes + packet.headers.length, segment_bytes);
  // Last to first, so that whatever starts a block comes after the rest of it.
  common::put_checksum_space(wqe + payload_at + segment_bytes);
  SendFormat::put_slice<false>(wqe + payload_at, packet.payload);
  SendFormat::put_inline(wqe, common::control_bytes, {&packet.headers, 1}, packet.headers.length);
  const common::Head head{common::WqeOpcode::send, payload_at / segment_bytes + 2};
  SendFormat::seal(ring, wqe, ring.posted, true, head);
  SendFormat::ring(ring, ring.posted, 1, head, {});
}

common::CompletionPath completion_path(u32 cqe_bytes, bool vector) {
  return cqe_bytes == Cqe::size ? common::Poller<CompletionFormat<Cqe::size>>::path(vector)
                                : common::Poller<CompletionFormat<2 * Cqe::size>>::path(vector);
}

// The first lap is even, so every slot starts out odd.
void format(common::SendRing& ring) noexcept {
  SendFormat::start(ring);
  for (u64 slot = 0; slot <= ring.mask; ++slot) store_be<u64>(ring.wqe(slot), control.lap.mask() << 32);
  SendFormat::prepare(ring, 0, ring.mask + 1);
}

void format(common::ReceiveRing& ring) noexcept {
  ring.lists = ring.slots;
  common::mark_ends(ring.slots, ring.slots + (ring.depth << ring.stride_shift));
  ring.publish(0);
}

}  // namespace barehca::mlx4
