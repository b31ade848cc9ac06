#include "lib/model/mthca/doorbell_pages.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u32 doorbell_bytes = 8;
constexpr u32 half_bytes = 4;

template <class Doorbell>
Image<Doorbell> image_of(u64 value) {
  return std::bit_cast<Image<Doorbell>>(value);
}

u64 take_doorbell(Bytes page, u64 offset) {
  const u64 value = load<u64>(&page[offset]);
  if (value != 0) store<u64>(&page[offset], 0);
  return value;
}

}  // namespace

void DoorbellPages::write(Hca* hca, u64 offset, u32 width, u64 value) {
  const u64 doorbell = round_down(offset % page_bytes, doorbell_bytes);
  if (doorbell == tavor_receive_doorbell_offset) {
    card_.report(rules.doorbell_receive, "wrote offset {:#x} of BAR 2", offset);
  } else if (doorbell != send_doorbell_offset && doorbell != cq_doorbell_offset) {
    card_.report(hca_rules.unknown_register, "wrote offset {:#x} of BAR 2", offset);
  } else if (const auto whole = join_halves(offset, width, value)) {
    ring(hca, offset / page_bytes, doorbell, *whole);
  }
}

std::optional<u64> DoorbellPages::join_halves(u64 offset, u32 width, u64 value) {
  if (const auto waiting = first_halves_.extract(offset / page_bytes)) {
    const Half first = waiting.mapped();
    if (width == half_bytes && offset == first.offset + half_bytes) return value << 32 | first.value;
    card_.report(hca_rules.doorbell_halves, "wrote {:#x} after only half of the doorbell at {:#x}", offset,
                 first.offset);
  }
  if (width == doorbell_bytes) return value;
  if (width == half_bytes && offset % doorbell_bytes == 0) {
    first_halves_[offset / page_bytes] = {offset, static_cast<u32>(value)};
  } else {
    card_.report(hca_rules.doorbell_halves, "began a doorbell with {} bytes at {:#x}", width, offset);
  }
  return {};
}

void DoorbellPages::check_no_half_waits() {
  for (const auto& [page, half] : first_halves_) {
    card_.report(hca_rules.doorbell_halves, "wrote only half of the doorbell at {:#x}", half.offset);
  }
  reset();
}

template <class Queue>
bool DoorbellPages::may_ring(const Queue* queue, u32 page) {
  if (queue == nullptr) {
    card_.report(hca_rules.doorbell_object, "rang for a queue that does not exist");
  } else if (queue->uar() != page) {
    card_.report(hca_rules.doorbell_page, "rang on page {} for a queue of page {}", page, queue->uar());
  }
  return queue != nullptr && queue->uar() == page;
}

void DoorbellPages::ring(Hca* hca, u32 page, u64 offset, u64 value) {
  if (offset == send_doorbell_offset) {
    const auto doorbell = image_of<SendDoorbell>(value);
    const Card::Cause cause{card_, "the send doorbell of QP", doorbell.get(send_doorbell.qpn)};
    QueuePair* qp = hca != nullptr ? hca->qps.find(doorbell.get(send_doorbell.qpn)) : nullptr;
    if (may_ring(qp, page)) qp->ring_doorbell(doorbell);
  } else {
    const auto doorbell = image_of<CqDoorbell>(value);
    const Card::Cause cause{card_, "the doorbell of CQ", doorbell.get(cq_doorbell.cqn)};
    CompletionQueue* cq = hca != nullptr ? hca->cqs.find(doorbell.get(cq_doorbell.cqn)) : nullptr;
    if (may_ring(cq, page)) cq->arm(doorbell);
  }
}

void DoorbellPages::collect(Hca* hca, u32 page, Bytes memory) {
  if (const u64 value = take_doorbell(memory, cq_doorbell_offset)) ring(hca, page, cq_doorbell_offset, value);
  if (const u64 value = take_doorbell(memory, send_doorbell_offset)) {
    const auto doorbell = image_of<SendDoorbell>(value);
    const Card::Cause cause{card_, "the last send doorbell of QP", doorbell.get(send_doorbell.qpn)};
    const QueuePair* qp = hca != nullptr ? hca->qps.find(doorbell.get(send_doorbell.qpn)) : nullptr;
    if (may_ring(qp, page)) qp->check_last_doorbell(doorbell);
  }
  if (hca == nullptr) return;
  hca->qps.for_each([&](QueuePair& qp) {
    if (qp.uar() == page) qp.recover_lost_doorbells();
  });
  hca->cqs.for_each([&](CompletionQueue& cq) {
    if (cq.uar() == page) cq.recover_lost_doorbell();
  });
}

}  // namespace barehca::model::mthca
