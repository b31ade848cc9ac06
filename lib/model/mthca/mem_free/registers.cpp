#include "lib/model/mthca/mem_free/registers.hpp"

#include "lib/model/mthca/doorbell_pages.hpp"
#include "lib/model/mthca/mem_free/cq.hpp"
#include "lib/model/mthca/mem_free/rings.hpp"

namespace barehca::model::mthca::mem_free {
namespace {

constexpr u32 eq_set_ci_stride = 8;

SendQueue& sends_of(QueuePair& qp) { return static_cast<Rings&>(qp.rings()).sends(); }

void arm_eqs(EventQueues& events, u64 mask) {
  for (; mask != 0; mask &= mask - 1) {
    if (EventQueue* queue = events.find_for_register(std::countr_zero(mask))) queue->arm();
  }
}

}  // namespace

bool Registers::write(u32 /*bar*/, u64 offset, u32 width, u64 value) {
  Hca* hca = firmware_.hca();
  if (hca == nullptr || width < sizeof(u32)) return false;
  const RegisterMap& registers = hca->profile.registers;
  if (within(offset, registers.eq_arm, sizeof(u64))) {
    const Card::Cause cause{card_, "the EQ arm register"};
    if (!firmware_.is_halted()) arm_eqs(hca->events, mask_written(offset - registers.eq_arm, value));
    return true;
  }
  const u64 at = offset - registers.eq_set_ci;
  if (at >= EventQueues::max_queues * eq_set_ci_stride || at % eq_set_ci_stride != 0 ||
      width != sizeof(u32)) {
    return false;
  }
  const Card::Cause cause{card_, "the EQ consumer index register"};
  if (EventQueue* queue = hca->events.find_for_register(at / eq_set_ci_stride)) {
    queue->set_consumer(big_endian(static_cast<u32>(value)));
  }
  return true;
}

bool Registers::check_doorbell(u64 offset) {
  const u64 doorbell = offset % page_bytes;
  if (doorbell == send_doorbell_offset || doorbell == cq_doorbell_offset) return true;
  card_.report(
      doorbell == tavor_receive_doorbell_offset ? rules.doorbell_receive : hca_rules.unknown_register,
      "wrote offset {:#x} of BAR 2", offset);
  return false;
}

QueuePair* Registers::qp_to_ring(u32 number, u32 page) {
  QueuePair* qp = firmware_.hca() != nullptr ? firmware_.hca()->qps.find(number) : nullptr;
  return may_ring(card_, qp, page) ? qp : nullptr;
}

void Registers::ring(u32 page, u64 offset, u64 value) {
  if (offset == send_doorbell_offset) {
    const auto doorbell = image_of<SendDoorbell>(value);
    const Card::Cause cause{card_, "the send doorbell of QP", doorbell.get(send_doorbell.qpn)};
    if (QueuePair* qp = qp_to_ring(doorbell.get(send_doorbell.qpn), page)) {
      qp->check_may_send();
      if (sends_of(*qp).ring_doorbell(doorbell)) qp->notify();
    }
  } else {
    const auto doorbell = image_of<CqDoorbell>(value);
    const Card::Cause cause{card_, "the doorbell of CQ", doorbell.get(cq_doorbell.cqn)};
    Hca* hca = firmware_.hca();
    CompletionQueue* cq = hca != nullptr ? hca->cqs.find(doorbell.get(cq_doorbell.cqn)) : nullptr;
    if (may_ring(card_, cq, page)) static_cast<Cq*>(cq)->arm(doorbell);
  }
}

/// A doorbell that survived may have overwritten those of any other queue of its page.
void Registers::collect(u32 page, Bytes memory) {
  const u64 arming = take_doorbell(memory, cq_doorbell_offset);
  if (arming != 0) ring(page, cq_doorbell_offset, arming);
  const u64 send = take_doorbell(memory, send_doorbell_offset);
  if (send != 0) {
    const auto doorbell = image_of<SendDoorbell>(send);
    const Card::Cause cause{card_, "the last send doorbell of QP", doorbell.get(send_doorbell.qpn)};
    if (QueuePair* qp = qp_to_ring(doorbell.get(send_doorbell.qpn), page))
      sends_of(*qp).check_last_doorbell(doorbell);
  }
  Hca* hca = firmware_.hca();
  if (hca == nullptr || (send == 0 && arming == 0)) return;
  hca->qps.for_each([&](QueuePair& qp) {
    const Card::Cause cause{card_, "the lost send doorbells of QP", qp.number()};
    if (qp.uar() == page && sends_of(qp).catch_up_with_record()) qp.notify();
  });
  hca->cqs.for_each([&](CompletionQueue& cq) {
    if (cq.uar() == page) static_cast<Cq&>(cq).recover_lost_doorbell();
  });
}

}  // namespace barehca::model::mthca::mem_free
