#include "lib/model/mthca/tavor/registers.hpp"

#include <algorithm>

#include "lib/model/mthca/doorbell_pages.hpp"
#include "lib/model/mthca/tavor/reports.hpp"
#include "lib/model/mthca/tavor/rings.hpp"

namespace barehca::model::mthca::tavor {
namespace {

constexpr std::array doorbell_offsets{send_doorbell_offset, tavor_receive_doorbell_offset, cq_doorbell_offset,
                                      eq_doorbell_offset};

Rings& rings_of(QueuePair& qp) { return static_cast<Rings&>(qp.rings()); }

bool is_in_register(u64 offset, u32 width, u64 start) {
  return width >= sizeof(u32) && within(offset, start, sizeof(u64));
}

}  // namespace

u64 Registers::causes() const {
  u64 mask = 0;
  if (const Hca* hca = firmware_.hca()) {
    hca->events.for_each(
        [&](const EventQueue& eq) { mask |= u64{static_cast<const Eq&>(eq).has_cause()} << eq.number(); });
  }
  return mask;
}

void Registers::clear_causes(u64 mask) {
  if (const Hca* hca = firmware_.hca()) {
    hca->events.for_each([&](EventQueue& eq) {
      if (mask >> eq.number() & 1) static_cast<Eq&>(eq).clear_cause();
    });
  }
}

std::optional<u64> Registers::read(u32 bar, u64 offset, u32 width) {
  if (bar == ddr_bar) {
    std::array<u8, sizeof(u64)> value{};
    std::ranges::copy(ddr_.through_bar(offset, width), value.begin());
    return std::bit_cast<u64>(value);
  }
  if (bar != register_bar || !is_in_register(offset, width, cause_offset)) return {};
  return big_endian(causes()) >> (offset - cause_offset) * 8;
}

bool Registers::write(u32 bar, u64 offset, u32 width, u64 value) {
  if (bar == ddr_bar) {
    const Bytes target = ddr_.through_bar(offset, width);
    std::copy_n(std::bit_cast<std::array<u8, sizeof value>>(value).begin(), target.size(), target.begin());
    return true;
  }
  if (!is_in_register(offset, width, clear_cause_offset)) return false;
  clear_causes(mask_written(offset - clear_cause_offset, value));
  return true;
}

bool Registers::check_doorbell(u64 offset) {
  if (std::ranges::count(doorbell_offsets, offset % page_bytes) != 0) return true;
  card_.report(hca_rules.unknown_register, "wrote offset {:#x} of BAR 2", offset);
  return false;
}

void Registers::deliver(u32 page, u64 offset, u64 value, Arrival arrival) {
  Hca* hca = firmware_.hca();
  if (hca == nullptr) {
    card_.report(hca_rules.doorbell_object, "rang while the HCA was closed");
  } else if (offset == send_doorbell_offset) {
    deliver(*hca, page, image_of<SendDoorbell>(value), arrival);
  } else if (offset == tavor_receive_doorbell_offset) {
    deliver(*hca, page, image_of<ReceiveDoorbell>(value), arrival);
  } else if (offset == cq_doorbell_offset) {
    deliver(*hca, page, image_of<CqDoorbell>(value), arrival);
  } else {
    deliver(*hca, page, image_of<EqDoorbell>(value));
  }
}

void Registers::deliver(Hca& hca, u32 page, const Image<SendDoorbell>& doorbell, Arrival arrival) {
  const Card::Cause cause{card_, "the send doorbell of QP", doorbell.get(send_doorbell.qpn)};
  QueuePair* qp = hca.qps.find(doorbell.get(send_doorbell.qpn));
  if (!may_ring(card_, qp, page)) return;
  qp->check_may_send();
  SendQueue& sends = rings_of(*qp).sends();
  arrival == Arrival::rung ? sends.ring_doorbell(doorbell) : sends.take_last_doorbell(doorbell);
  qp->notify();
}

void Registers::deliver(Hca& hca, u32 page, const Image<ReceiveDoorbell>& doorbell, Arrival arrival) {
  const u32 number = doorbell.get(receive_doorbell.number);
  const auto pass_to = [&](ReceiveChain& queue) {
    arrival == Arrival::rung ? queue.ring_doorbell(doorbell) : queue.take_last_doorbell(doorbell);
  };
  if (doorbell.get(receive_doorbell.units) == 0) {
    const Card::Cause cause{card_, "the doorbell of SRQ", number};
    auto* srq = static_cast<Srq*>(hca.srqs.find(number));
    if (may_ring(card_, srq, page)) pass_to(*srq);
    return;
  }
  const Card::Cause cause{card_, "the receive doorbell of QP", number};
  QueuePair* qp = hca.qps.find(number);
  if (!may_ring(card_, qp, page)) return;
  ReceiveQueue* receives = rings_of(*qp).receives();
  if (receives == nullptr) return card_.report(hca_rules.doorbell_object, "rang for a QP on an SRQ");
  pass_to(*receives);
  qp->notify();
}

void Registers::deliver(Hca& hca, u32 page, const Image<CqDoorbell>& doorbell, Arrival arrival) {
  const Card::Cause cause{card_, "the doorbell of CQ", doorbell.get(cq_doorbell.cqn)};
  auto* cq = static_cast<Cq*>(hca.cqs.find(doorbell.get(cq_doorbell.cqn)));
  if (!may_ring(card_, cq, page)) return;
  arrival == Arrival::rung ? cq->ring_doorbell(doorbell) : cq->take_last_doorbell(doorbell);
}

void Registers::deliver(Hca& hca, u32 page, const Image<EqDoorbell>& doorbell) {
  const Card::Cause cause{card_, "the doorbell of EQ", doorbell.get(eq_doorbell.eqn)};
  auto* eq = static_cast<Eq*>(hca.events.find_for_register(doorbell.get(eq_doorbell.eqn)));
  if (eq != nullptr && may_ring(card_, eq, page)) eq->ring(doorbell);
}

void Registers::recover_lost_doorbells(Hca& hca, u32 page) {
  hca.qps.for_each([&](QueuePair& qp) {
    if (qp.uar() != page) return;
    const Card::Cause cause{card_, "the lost doorbells of QP", qp.number()};
    Rings& rings = rings_of(qp);
    if (rings.sends().follow_links()) qp.notify();
    if (rings.receives() != nullptr && rings.receives()->follow_links()) qp.notify();
  });
  hca.srqs.for_each([&](SharedReceiveQueue& srq) {
    const Card::Cause cause{card_, "the lost doorbells of SRQ", srq.number()};
    if (auto& own = static_cast<Srq&>(srq); own.uar() == page) own.follow_links();
  });
  hca.cqs.for_each([&](CompletionQueue& cq) {
    const Card::Cause cause{card_, "the lost doorbells of CQ", cq.number()};
    if (cq.uar() == page) static_cast<Cq&>(cq).follow_owner_bits();
  });
}

void Registers::collect(u32 page, Bytes memory) {
  if (Hca* hca = firmware_.hca()) recover_lost_doorbells(*hca, page);
  for (const u64 offset : doorbell_offsets) {
    if (const u64 value = take_doorbell(memory, offset))
      deliver(page, offset, value, Arrival::found_in_memory);
  }
}

}  // namespace barehca::model::mthca::tavor
