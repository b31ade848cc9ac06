#include "lib/model/mlx4/doorbell_pages.hpp"

namespace barehca::model::mlx4 {
namespace {

template <class Doorbell, class Word>
Image<Doorbell> image_of(Word value) {
  static_assert(sizeof value == Doorbell::size);
  return Image<Doorbell>::from(reinterpret_cast<const u8*>(&value));
}

template <class Word>
Word take_doorbell(Bytes page, u64 offset) {
  const auto value = load<Word>(&page[offset]);
  if (value != 0) store<Word>(&page[offset], 0);
  return value;
}

}  // namespace

bool DoorbellPages::write(Hca* hca, u64 offset, u32 width, u64 value) {
  const u32 page = offset / page_bytes;
  const u64 at = offset % page_bytes;
  if (width < sizeof(u32)) return false;
  if (page >= uar_pages) {
    write_blueflame(hca, offset, width, value);
  } else if (page < eq_doorbell_pages) {
    const u64 index = (at - eq_doorbells_offset) / eq_doorbell_stride;
    if (index >= eqs_per_page || at % eq_doorbell_stride != 0 || width != EqDoorbell::size) return false;
    ring_eq(hca, page * eqs_per_page + index, value);
  } else if (at == send_doorbell_offset) {
    const Card::Cause cause{card_, "the send doorbell of QP",
                            big_endian<u32>(value) >> send_doorbell.qpn.low};
    if (QueuePair* qp = qp_of_doorbell(hca, page, value)) qp->ring_doorbell();
  } else if (round_down(at, CqDoorbell::size) == cq_doorbell_offset) {
    write_cq_doorbell(hca, offset, width, value);
  } else {
    return false;
  }
  return true;
}

void DoorbellPages::write_cq_doorbell(Hca* hca, u64 offset, u32 width, u64 value) {
  const u32 page = offset / page_bytes;
  const bool is_second_half = offset % CqDoorbell::size != 0;
  const auto first_half = first_halves_.extract(page);
  if (first_half.empty() == is_second_half) {
    card_.report(hca_rules.doorbell_halves, "wrote {:#x} {} the first half of a doorbell", offset,
                 is_second_half ? "without" : "after only");
  }
  if (width == CqDoorbell::size) {
    ring_cq(hca, page, value);
  } else if (!is_second_half) {
    first_halves_[page] = value;
  } else if (!first_half.empty()) {
    ring_cq(hca, page, value << 32 | first_half.mapped());
  }
}

void DoorbellPages::write_blueflame(Hca* hca, u64 offset, u32 width, u64 value) {
  const u64 start = round_down(offset, BlueFlame::size);
  const u64 at = offset - start;
  BlueFlame& buffer = blueflames_[start];
  if (buffer.written[at / sizeof(u32)]) {
    card_.report(rules.blueflame, "wrote {:#x} again before the last WQE there was whole", offset);
    buffer.written.reset();
  }
  std::memcpy(&buffer.bytes[at], &value, width);
  for (u64 word = at; word < at + width; word += sizeof(u32)) buffer.written.set(word / sizeof(u32));

  const u64 declared = round_up(u64{wqe_header.units.read(buffer.bytes.data())} * wqe_unit, wqe_block);
  const u64 bytes = std::clamp<u64>(declared, wqe_block, BlueFlame::size);
  for (u64 word = 0; word < bytes / sizeof(u32); ++word) {
    if (!buffer.written[word]) return;
  }
  const auto whole = blueflames_.extract(start);
  const ConstBytes copy = ConstBytes{whole.mapped().bytes}.first(bytes);
  const u32 qpn = wqe_header.blueflame_qpn.read(copy.data());
  const Card::Cause cause{card_, "the BlueFlame write of QP", qpn};
  if (QueuePair* qp = qp_named(hca, offset / page_bytes - uar_pages, qpn)) qp->ring_blueflame(copy);
}

void DoorbellPages::check_none_waits() {
  for (const auto& [page, half] : first_halves_) {
    card_.report(hca_rules.doorbell_halves, "wrote only half of the CQ doorbell of page {}", page);
  }
  for (const auto& [start, buffer] : blueflames_) {
    card_.report(rules.blueflame, "wrote only {} words of a WQE at {:#x}", buffer.written.count(), start);
  }
  reset();
}

void DoorbellPages::reset() {
  first_halves_.clear();
  blueflames_.clear();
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

QueuePair* DoorbellPages::qp_named(Hca* hca, u32 page, u32 qpn) {
  QueuePair* qp = hca != nullptr ? hca->qps.find(qpn) : nullptr;
  return may_ring(qp, page) ? qp : nullptr;
}

QueuePair* DoorbellPages::qp_of_doorbell(Hca* hca, u32 page, u32 value) {
  const auto doorbell = image_of<SendDoorbell>(value);
  if (doorbell.get(send_doorbell.reserved) == 0) return qp_named(hca, page, doorbell.get(send_doorbell.qpn));
  card_.report(hca_rules.doorbell_object, "rang [{}]", doorbell.describe());
  return nullptr;
}

void DoorbellPages::ring_eq(Hca* hca, u32 number, u32 value) {
  const Card::Cause cause{card_, "the doorbell of EQ", number};
  EventQueue* eq = hca != nullptr ? hca->events.find(number) : nullptr;
  if (eq == nullptr) return card_.report(hca_rules.object_state, "rang for an EQ that does not exist");
  eq->ring(image_of<EqDoorbell>(value));
}

void DoorbellPages::ring_cq(Hca* hca, u32 page, u64 value) {
  const auto doorbell = image_of<CqDoorbell>(value);
  const Card::Cause cause{card_, "the doorbell of CQ", doorbell.get(cq_doorbell.cqn)};
  CompletionQueue* cq = hca != nullptr ? hca->cqs.find(doorbell.get(cq_doorbell.cqn)) : nullptr;
  if (may_ring(cq, page)) cq->arm(doorbell);
}

/// A doorbell that survived may have overwritten those of any other queue of its page.
void DoorbellPages::collect(Hca* hca, u32 page, Bytes memory) {
  const Card::Cause cause{card_, "the doorbells of page", page};
  if (page < eq_doorbell_pages) {
    for (u32 index = 0; index < eqs_per_page; ++index) {
      const auto value = take_doorbell<u32>(memory, eq_doorbells_offset + index * eq_doorbell_stride);
      if (value != 0) ring_eq(hca, page * eqs_per_page + index, value);
    }
    return;
  }
  const auto arming = take_doorbell<u64>(memory, cq_doorbell_offset);
  if (arming != 0) ring_cq(hca, page, arming);
  if (arming != 0 && hca != nullptr) {
    hca->cqs.for_each([&](CompletionQueue& cq) {
      if (cq.uar() == page) cq.recover_lost_doorbell();
    });
  }
  const auto send = take_doorbell<u32>(memory, send_doorbell_offset);
  if (send != 0 && qp_of_doorbell(hca, page, send) != nullptr) {
    hca->qps.for_each([&](QueuePair& qp) {
      if (qp.uar() == page) qp.take_posted();
    });
  }
}

}  // namespace barehca::model::mlx4
