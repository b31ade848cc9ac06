#include "drivers/common/objects/shared_receive_queue.hpp"

namespace barehca::common {

SrqGeometry srq_geometry(const SrqSizes& wanted, const CardLimits& card) {
  constexpr u32 smallest_stride = 64;
  const u32 stride =
      std::bit_ceil(std::max(SharedRing::header_bytes + wanted.scatter * segment_bytes, smallest_stride));
  const u32 slots = std::bit_ceil(std::max(wanted.depth, 1U) + 1);
  return {{slots, log2_up(stride)},
          {slots - 1, std::min(card.srq_segments, (stride - SharedRing::header_bytes) / segment_bytes)}};
}

Srq::Srq(Core& core, const SrqGeometry& geometry)
    : core_{core},
      geometry_{geometry},
      ids_(geometry.ring.slots),
      next_(geometry.ring.slots),
      lease_{core.srqs} {
  ring_.ids = ids_.data();
  ring_.next = next_.data();
  ring_.mask = geometry.ring.slots - 1;
  ring_.stride_shift = geometry.ring.stride_shift;
  ring_.scatter = geometry.granted.scatter;
}

void Srq::arm(u32 limit) {
  core_.firmware.run({.opcode = op::arm_srq, .modifier = number(), .immediate = limit});
}

}  // namespace barehca::common
