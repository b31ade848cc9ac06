#include "lib/model/mthca/report_ring.hpp"

#include "lib/model/mthca/hca.hpp"
#include "lib/model/mthca/layout/completions.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u32 owner_word = cqe.card_owns.offset;
static_assert(owner_word == eqe.card_owns.offset && cqe.card_owns.mask() == eqe.card_owns.mask());

}  // namespace

ReportRing::ReportRing(Hca& hca, const Ring& ring, u32 log_size, u32 log_max_size)
    : card_{&hca.card}, ring_{ring}, size_{1U << log_size} {
  if (log_size > log_max_size || ring.start() % slot_bytes != 0) {
    refuse(*card_, rules.ring_geometry, "put 2^{} slots at {:#x}; the limit is 2^{}", log_size, ring.start(),
           log_max_size);
  }
  ring.require(u64{size_} * slot_bytes, Direction::write);
  for (u32 slot = 0; slot < size_; ++slot) {
    if (!claim(slot)) throw Refusal{Status::bad_parameter};
  }
}

std::optional<u64> ReportRing::claim(u32 slot) const {
  const auto address = ring_.locate(u64{slot} * slot_bytes, slot_bytes);
  Image<Cqe> found;
  if (!address || !card_->dma_read(*address + owner_word, Bytes{found.bytes}.subspan(owner_word))) return {};
  if (found.get(cqe.card_owns)) return address;
  card_->report(rules.ring_owner, "kept slot {} of {} for software", slot, size_);
  return {};
}

bool ReportRing::card_owns(u32 counter) const {
  const auto address = ring_.locate(u64{counter & (size_ - 1)} * slot_bytes, slot_bytes);
  Image<Cqe> found;
  return address && card_->dma_read(*address, found.bytes) && found.get(cqe.card_owns);
}

bool ReportRing::write(u32 counter, const Slot& content) const {
  const auto address = claim(counter & (size_ - 1));
  return address && card_->dma_write(*address, ConstBytes{content}.first(owner_word)) &&
         card_->dma_write(*address + owner_word, ConstBytes{content}.subspan(owner_word));
}

}  // namespace barehca::model::mthca
