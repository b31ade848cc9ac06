#include "lib/model/mthca/mem_free/cq.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca::mem_free {

Cq::Cq(Hca& hca, UarContexts& records, u32 number, const Image<Cqc>& context)
    : CompletionQueue{hca, number, context},
      consumer_record_{records, uar(), context.get(cqc.consumer_record), RecordType::cq_consumer, number},
      arm_record_{records, uar(), context.get(cqc.arm_record), RecordType::cq_arm, number} {}

bool Cq::refresh_consumer() {
  const auto record = consumer_record_.read();
  if (!record) return false;
  const u32 counter = record->get(doorbell_record.counter);
  if (counter - consumer() > waiting()) {
    hca().card.report(hca_rules.ring_consumer, "moved CQ {:#x} from {} to {}, with the producer at {}",
                      number(), consumer(), counter, producer());
    return false;
  }
  consume(counter - consumer());
  return true;
}

void Cq::on_error(const Image<Eqe>& event) { hca().events.post_late(event); }

void Cq::check_arm_record(const Image<CqDoorbell>& doorbell) const {
  const auto record = arm_record_.read();
  if (record && (record->get(doorbell_record.counter) != doorbell.get(cq_doorbell.consumer) ||
                 record->get(doorbell_record.sequence) != doorbell.get(cq_doorbell.sequence) ||
                 record->get(doorbell_record.command) != doorbell.get(cq_doorbell.command))) {
    hca().card.report(rules.doorbell_record, "rang [{}] with the record at [{}]", doorbell.describe(),
                      record->describe());
  }
}

void Cq::arm(const Image<CqDoorbell>& doorbell) {
  last_doorbell_ = doorbell;
  const ArmCommand command = doorbell.get(cq_doorbell.command);
  if (command != ArmCommand::solicited && command != ArmCommand::any) {
    return hca().card.report(hca_rules.doorbell_arm, "rang [{}]", doorbell.describe());
  }
  check_arm_record(doorbell);
  const u32 seen = doorbell.get(cq_doorbell.consumer);
  const auto unseen = static_cast<std::int32_t>(producer() - seen);
  if (unseen < 0) {
    return hca().card.report(hca_rules.ring_consumer, "armed at {}, with the producer at {}", seen,
                             producer());
  }
  if (doorbell.get(cq_doorbell.sequence) == spent_sequence_) return;
  armed_sequence_ = doorbell.get(cq_doorbell.sequence);
  request_event(command == ArmCommand::solicited, unseen);
}

void Cq::recover_lost_doorbell() {
  const auto record = arm_record_.peek();
  const ArmCommand command = record.get(doorbell_record.command);
  if (command == ArmCommand{}) return;
  Image<CqDoorbell> lost;
  lost.set(cq_doorbell.cqn, number()).set(cq_doorbell.command, command);
  lost.set(cq_doorbell.sequence, record.get(doorbell_record.sequence));
  lost.set(cq_doorbell.consumer, record.get(doorbell_record.counter));
  const Card::Cause cause{hca().card, "the lost doorbell of CQ", number()};
  if (lost.bytes != last_doorbell_.bytes) arm(lost);
}

}  // namespace barehca::model::mthca::mem_free
