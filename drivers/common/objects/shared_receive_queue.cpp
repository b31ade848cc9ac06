#include "drivers/common/objects/shared_receive_queue.hpp"

#include <algorithm>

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
      holders_(geometry.ring.slots),
      order_(geometry.ring.slots),
      lease_{core.srqs} {
  ring_.ids = ids_.data();
  ring_.holders = holders_.data();
  ring_.order = order_.data();
  ring_.mask = geometry.ring.slots - 1;
  ring_.stride_shift = geometry.ring.stride_shift;
  ring_.scatter = geometry.granted.scatter;
}

u32 Srq::outstanding() const noexcept {
  // Another thread may be moving both counters.
  const std::int64_t depth = geometry_.granted.depth;
  return static_cast<u32>(depth -
                          std::clamp<std::int64_t>(static_cast<std::int64_t>(ring_.room()), 0, depth));
}

std::optional<u64> Srq::give_up_one() noexcept {
  if (outstanding() == 0) return {};
  // Any of its CQs may still hold the card's own completion for one of them.
  if (std::ranges::any_of(cqs_, [](const auto& use) { return use.first->waiting() > 0; })) return {};
  for (u32 step = 0; step <= ring_.mask; ++step) {
    const u32 slot = (last_given_up_ + step) & ring_.mask;
    if (!ring_.is_outstanding(slot)) continue;
    ring_.release(slot);
    last_given_up_ = slot;
    return ring_.ids[slot];
  }
  return {};
}

void Srq::arm(u32 limit) {
  core_.firmware.run({.opcode = op::arm_srq, .modifier = number(), .immediate = limit});
}

}  // namespace barehca::common
