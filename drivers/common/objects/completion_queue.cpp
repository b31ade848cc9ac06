#include "drivers/common/objects/completion_queue.hpp"

#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

u32 entries_to_hold(u32 depth) { return std::bit_ceil(std::max(depth, 1U) + 1); }

}  // namespace

Cq::Cq(Core& core, u32 depth, const CompletionPath& path) : core_{core}, path_{path}, lease_{core.cqs} {
  ring_.poll = path.poll;
  ring_.mask = entries_to_hold(depth) - 1;
  ring_.qps = core.qp_rings.data();
  ring_.qp_mask = static_cast<u32>(core.qp_rings.size() - 1);
  ring_.cqn = lease_.number();
  core.arm_sequences.start(ring_.cqn);
}

// More may arrive before the card switches, so it too can refuse.
void Cq::resize(u32 depth) {
  if (const u32 count = waiting(); count > depth) {
    fail(std::errc::invalid_argument,
         "{} completions are waiting, which a depth of {} cannot hold; poll them first", count, depth);
  }
  if (entries_to_hold(depth) != entries()) move_to_new_ring(entries_to_hold(depth));
}

void Cq::ring_arm_doorbell(u32 sequence, Wake wake, u32 consumed) const noexcept {
  ring_.doorbell.ring<u64>(cq_doorbell.sequence.place(sequence) |
                           cq_doorbell.command.place(arm_command(wake)) | cq_doorbell.cqn.place(number()) |
                           cq_doorbell.consumed.place(consumed));
}

}  // namespace barehca::common
