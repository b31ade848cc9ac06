#include "lib/model/mthca/tavor/reports.hpp"

#include "lib/model/mthca/hca.hpp"
#include "lib/model/mthca/tavor/rules.hpp"

namespace barehca::model::mthca::tavor {

Eq::Eq(Hca& hca, u32 number, const Image<Eqc>& context)
    : EventQueue{hca,
                 number,
                 context,
                 {.pd = context.get(eq_pd), .state_offset = eq_state_offset, .indices_wrap = true}},
      hca_{hca},
      uar_{context.get(eq_uar)} {}

void Eq::ring(const Image<EqDoorbell>& doorbell) {
  switch (doorbell.get(eq_doorbell.command)) {
    case EqCommand::arm:
      return arm();
    case EqCommand::disarm_cq:
      return disarm(doorbell.get(eq_doorbell.parameter));
    case EqCommand::set_consumer:
      return set_index(doorbell.get(eq_doorbell.parameter));
  }
  hca_.card.report(tavor_rules.doorbell_command, "rang [{}]", doorbell.describe());
}

void Eq::set_index(u32 index) {
  const u32 consumed = (index - consumer()) & (size() - 1);
  if (index >= size() || consumed > waiting()) {
    return hca_.card.report(tavor_rules.consumer, "moved from slot {} of {} to {}, with {} events waiting",
                            consumer() & (size() - 1), size(), index, waiting());
  }
  set_consumer(consumer() + consumed);
}

void Eq::disarm(u32 cqn) {
  const auto fired = fired_cqs_.find(cqn);
  if (fired == fired_cqs_.end())
    return hca_.card.report(tavor_rules.disarm, "disarmed CQ {:#x}, which has no event here", cqn);
  fired_cqs_.erase(fired);
  if (CompletionQueue* cq = hca_.cqs.find(cqn)) static_cast<Cq*>(cq)->disarm();
}

Cq::Cq(Hca& hca, u32 number, const Image<Cqc>& context)
    : CompletionQueue{hca, number, context}, error_eq_{hca.events.get(context.get(cqc.error_eqn))} {}

bool Cq::check_consumed(u64 entries, u64 most) const {
  if (entries > most) hca().card.report(tavor_rules.consumer, "consumed {} entries of {}", entries, most);
  return entries <= most;
}

void Cq::ring_doorbell(const Image<CqDoorbell>& doorbell) {
  const CqCommand command = doorbell.get(cq_doorbell.command);
  const u32 parameter = doorbell.get(cq_doorbell.parameter);
  if (command == CqCommand::consume) {
    if (check_consumed(u64{parameter} + 1, waiting())) consume(parameter + 1);
  } else if ((command != CqCommand::arm && command != CqCommand::arm_solicited) ||
             parameter != CqDoorbell::arm_parameter) {
    hca().card.report(tavor_rules.doorbell_command, "rang [{}]", doorbell.describe());
  } else if (!fired_) {
    request_event(command == CqCommand::arm_solicited, waiting());
  }
}

void Cq::on_event(EventQueue* queue) {
  fired_ = true;
  if (queue != nullptr) static_cast<Eq*>(queue)->expect_disarm(number());
}

void Cq::follow_owner_bits() {
  if (awaits_copies_ && ring().card_owns(consumer())) return;
  awaits_copies_ = false;
  for (; waiting() != 0 && ring().card_owns(consumer()); ++handed_back_) consume(1);
}

void Cq::take_last_doorbell(const Image<CqDoorbell>& doorbell) {
  if (doorbell.get(cq_doorbell.command) != CqCommand::consume) return ring_doorbell(doorbell);
  awaits_copies_ = false;
  follow_owner_bits();
  const u64 entries = u64{doorbell.get(cq_doorbell.parameter)} + 1;
  if (check_consumed(entries, handed_back_)) handed_back_ -= entries;
}

}  // namespace barehca::model::mthca::tavor
