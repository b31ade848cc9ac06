#include "drivers/common/objects/flush.hpp"

namespace barehca::common {
namespace {

std::optional<u64> give_up_oldest(WorkRing& ring) noexcept {
  if (ring.finished() == ring.posted) return {};
  const u64 slot = ring.finished() & ring.mask;
  ring.finish_through(slot);
  return ring.ids[slot];
}

std::optional<Completion> flush_one(const Flush::Source& source) noexcept {
  WorkRing& ring =
      source.side == Operation::send ? static_cast<WorkRing&>(source.qp.send) : source.qp.receive;
  const std::optional<u64> id = source.srq != nullptr ? source.srq->give_up_one() : give_up_oldest(ring);
  if (!id) return {};
  ++ring.failures;
  return Completion{.id = *id, .status = Status::flushed, .operation = source.side, .qpn = source.qp.qpn};
}

}  // namespace

// A source that has nothing left goes to the back, so that the next call does not look at it first.
std::size_t Flush::take(std::span<Completion> into) noexcept {
  std::size_t taken = 0;
  for (std::size_t untried = sources_.size(); untried > 0 && taken < into.size();) {
    if (const std::optional<Completion> completion = flush_one(sources_.front())) {
      into[taken++] = *completion;
    } else {
      sources_.splice(sources_.end(), sources_, sources_.begin());
      --untried;
    }
  }
  return taken;
}

}  // namespace barehca::common
