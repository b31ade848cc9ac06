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
  ring_.owner = this;
  core.arm_sequences.start(ring_.cqn);
  core.live_cqs.add(*this);
}

Cq::~Cq() { core_.live_cqs.remove(*this); }

// A poll reads this word with a plain load, to spare it an instruction. The store is one aligned word,
// either function is right, and nothing else is published with it.
[[gnu::no_sanitize_thread]] void Cq::start_flushing() noexcept {
  __atomic_store_n(&ring_.poll, &Cq::poll_or_flush, __ATOMIC_RELEASE);
}

std::size_t Cq::poll_or_flush(detail::CompletionRing* ring, Completion* into, std::size_t room) noexcept {
  Cq& cq = *static_cast<Ring*>(ring)->owner;
  const std::size_t from_card = cq.path_.poll(ring, into, room);
  return from_card > 0 ? from_card : cq.flush_.take({into, room});
}

ConstBytes Cq::next_entry() const noexcept {
  if (waiting() == 0) return {};
  return {ring_.entries + (ring_.consumed & ring_.mask) * entry_stride(), entry_bytes};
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
