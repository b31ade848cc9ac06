#include "lib/model/mthca/mem_free/send_queue.hpp"

#include <algorithm>

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca::mem_free {

SendQueue::SendQueue(Hca& hca, UarContexts& records, u32 qpn, const Image<Qpc>& context)
    : hca_{hca},
      ring_{hca,
            {.key = context.get(qpc.wqe_lkey),
             .pd = context.get(qpc.pd),
             .start = u64{context.get(qpc.wqe_base_high)} << 32 | context.get(qpc.sq_base),
             .log_size = context.get(qpc.log_sq_size),
             .log_stride_units = context.get(qpc.log_sq_stride),
             .log_max_size = hca.profile.limits.get(dev_lim.log_max_qp_size),
             .max_descriptor = hca.profile.limits.get(dev_lim.max_send_descriptor)}},
      record_{records, context.get(qpc.uar), context.get(qpc.sq_record), RecordType::sq, qpn} {
  record_.require_zero_counter();
}

void SendQueue::check_last_doorbell(const Image<SendDoorbell>& doorbell) const {
  const u16 counter = doorbell.get(send_doorbell.counter);
  const u16 after = counter + doorbell.get(send_doorbell.count);
  if (after == counter) hca_.card.report(rules.doorbell_counter, "rang [{}]", doorbell.describe());
  if (const auto posted = record_.posted(); posted && *posted != after) {
    hca_.card.report(rules.doorbell_record, "rang [{}] with the record at {:#x}", doorbell.describe(),
                     *posted);
  }
  const auto link = ring_.read_link(counter - 1);
  if (link && (link->get(wqe_link.opcode) != doorbell.get(send_doorbell.opcode) ||
               link->get(wqe_link.units) != doorbell.get(send_doorbell.units) ||
               link->get(wqe_link.fence) != doorbell.get(send_doorbell.fence))) {
    hca_.card.report(rules.doorbell_link, "rang [{}] with the link at [{}]", doorbell.describe(),
                     link->describe());
  }
}

bool SendQueue::ring_doorbell(const Image<SendDoorbell>& doorbell) {
  if (doorbell.get(send_doorbell.count) == 0 || doorbell.get(send_doorbell.counter) != posted_) {
    hca_.card.report(rules.doorbell_counter, "rang [{}] after {:#x} WQEs", doorbell.describe(), posted_);
    return false;
  }
  check_last_doorbell(doorbell);
  return accept(doorbell.get(send_doorbell.count));
}

bool SendQueue::catch_up_with_record() {
  if (record_.peek().get(doorbell_record.counter) == posted_) return false;
  const auto posted = record_.posted();
  return posted && *posted != posted_ && accept(*posted - posted_);
}

bool SendQueue::accept(u16 count) {
  if (const u32 outstanding = static_cast<u16>(posted_ - retired_) + count; outstanding > ring_.size()) {
    hca_.card.report(hca_rules.ring_overrun, "had {} sends outstanding in a ring of {}", outstanding,
                     ring_.size());
    return false;
  }
  posted_ += count;
  // The newest WQE's own link describes nothing yet, but a card may prefetch along it.
  if (const auto link = ring_.read_link(posted_ - 1);
      link && ring_.target_of(*link) != ring_.slot_of(posted_)) {
    hca_.card.report(rules.wqe_link, "left [{}] as the link of the WQE at {:#x}", link->describe(),
                     ring_.address_of(posted_ - 1));
  }
  if (hca_.random.chance(chance_of_early_fetch)) {
    while (loaded_ != posted_) load_next();
  }
  return true;
}

Bytes SendQueue::copy_of(u16 counter) {
  const std::size_t offset = std::size_t{ring_.slot_of(counter)} * ring_.capacity();
  if (copies_.size() <= offset) copies_.resize(offset + ring_.capacity());
  return {&copies_[offset], ring_.capacity()};
}

bool SendQueue::check_link(u16 counter, const Image<WqeLink>& link) const {
  if (ring_.target_of(link) != ring_.slot_of(counter) || !link.get(wqe_link.always_one)) {
    hca_.card.report(rules.wqe_link, "linked to the send WQE at {:#x} with [{}]", ring_.address_of(counter),
                     link.describe());
    return false;
  }
  const u32 bytes = link.get(wqe_link.units) * wqe_unit;
  if (bytes == 0 || bytes > ring_.capacity()) {
    hca_.card.report(hca_rules.wqe_size, "declared a send WQE of {} bytes where {} fit", bytes,
                     ring_.capacity());
    return false;
  }
  return true;
}

void SendQueue::load_next() {
  const u16 counter = loaded_++;
  const Bytes copy = copy_of(counter);
  const auto link = ring_.read_link(counter - 1);
  const bool readable = link && check_link(counter, *link) &&
                        ring_.read(counter, WqeLink::size,
                                   copy.first(link->get(wqe_link.units) * wqe_unit).subspan(WqeLink::size));
  (readable ? *link : Image<WqeLink>{}).copy_to(copy.data());
}

std::optional<FetchedWqe> SendQueue::fetch() {
  if (fetched_ == posted_) return {};
  if (fetched_ == loaded_) load_next();
  const u16 counter = fetched_++;
  const Bytes copy = copy_of(counter);
  const auto link = Image<WqeLink>::from(copy.data());
  return FetchedWqe{copy.first(link.get(wqe_link.units) * wqe_unit),
                    {.address = ring_.address_of(counter),
                     .units = static_cast<u8>(link.get(wqe_link.units)),
                     .opcode = static_cast<WqeOpcode>(link.get(wqe_link.opcode))}};
}

void SendQueue::retire() {
  const u16 counter = retired_++;
  const Bytes copy = copy_of(counter);
  const u32 bytes = wqe_link.units.read(copy.data()) * wqe_unit;
  if (bytes == 0) return;
  alignas(u64) std::array<u8, largest_wqe> buffer;
  const Bytes now{buffer.data(), bytes};
  if (ring_.read(counter - 1, 0, now.first(WqeLink::size)) &&
      ring_.read(counter, WqeLink::size, now.subspan(WqeLink::size)) &&
      std::memcmp(now.data(), copy.data(), bytes) != 0) {
    hca_.card.report(rules.wqe_edited, "changed the WQE at {:#x}, or the link to it",
                     ring_.address_of(counter));
  }
}

}  // namespace barehca::model::mthca::mem_free
