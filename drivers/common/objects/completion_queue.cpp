#include "drivers/common/objects/completion_queue.hpp"

#include "lib/base/fail.hpp"
#include "lib/provider/plain_ring.hpp"

namespace barehca::common {
namespace {

u32 entries_to_hold(u32 depth) { return std::bit_ceil(std::max(depth, 1U) + 1); }

}  // namespace

Cq::Cq(Core& core, u32 depth, const CompletionPath& path) : core_{core}, path_{path}, lease_{core.cqs} {
  ring_.poll = path.poll;
  ring_.poll_one = path.poll_one;
  ring_.mask = entries_to_hold(depth) - 1;
  ring_.qps = core.qp_rings.data();
  ring_.qp_mask = static_cast<u32>(core.qp_rings.size() - 1);
  ring_.cqn = lease_.number();
  ring_.owner = this;
  core.arm_sequences.start(ring_.cqn);
  core.live_cqs.add(*this);
}

Cq::~Cq() { core_.live_cqs.remove(*this); }

// A poll reads these with plain loads, to spare it instructions. Each store is one aligned word, every mix
// of old and new values is right, and nothing else is published with them.
[[gnu::no_sanitize_thread]] void Cq::start_flushing() noexcept {
  constexpr const detail::CompletionRing& flushing = provider::ring_without_mark<poll_or_flush>;
  __atomic_store_n(&ring_.poll, flushing.poll, __ATOMIC_RELEASE);
  __atomic_store_n(&ring_.poll_one, flushing.poll_one, __ATOMIC_RELEASE);
  __atomic_store_n(&ring_.tested, flushing.tested, __ATOMIC_RELEASE);
}

std::size_t Cq::poll_or_flush(detail::CompletionRing* ring, void* into, std::size_t room) noexcept {
  Cq& cq = *static_cast<Ring*>(ring)->owner;
  const std::size_t from_card = cq.path_.poll(ring, into, room);
  return from_card > 0 ? from_card : cq.flush_.take({static_cast<Completion*>(into), room});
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
  ring_.forget_place();
  if (entries_to_hold(depth) != entries()) move_to_new_ring(entries_to_hold(depth));
}

void Cq::ring_arm_doorbell(u32 sequence, Wake wake, u32 consumed) const noexcept {
  ring_.doorbell.ring<u64>(cq_doorbell.sequence.place(sequence) |
                           cq_doorbell.command.place(arm_command(wake)) | cq_doorbell.cqn.place(number()) |
                           cq_doorbell.consumed.place(consumed));
}

}  // namespace barehca::common
