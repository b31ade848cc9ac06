#include "lib/model/mthca/completion_queue.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

ReportRing make_ring(Hca& hca, u32 key, u32 pd, u64 start, u32 log_size) {
  return {hca, Ring{hca, key, pd, start}, log_size, hca.profile.limits.get(dev_lim.log_max_cq_size)};
}

}  // namespace

CompletionQueue::CompletionQueue(Hca& hca, u32 number, const Image<Cqc>& context)
    : hca_{hca},
      number_{number},
      context_{context},
      ring_{make_ring(hca, context.get(cqc.lkey), context.get(cqc.pd), context.get(cqc.start),
                      context.get(cqc.log_size))},
      consumer_record_{hca, uar(), context.get(cqc.consumer_record), RecordType::cq_consumer, number},
      arm_record_{hca, uar(), context.get(cqc.arm_record), RecordType::cq_arm, number},
      eq_{context.get(cqc.eqn) < EventQueues::max_queues ? hca.events.get(context.get(cqc.eqn)) : nullptr},
      place_{hca.icm, hca.tables.cqs.entry(number), "a CQ context"} {
  hca.check_field(context.get(cqc.cqn) == number, cqc.cqn, context.get(cqc.cqn));
  hca.check_field(!context.get(cqc.ignore_overrun), cqc.ignore_overrun, 1);
  for (const auto& field : {cqc.status, cqc.state, cqc.consumer, cqc.producer}) {
    hca.check_field(context.get(field) == 0, field, context.get(field));
  }
  place_.store(context.bytes);
}

bool CompletionQueue::read_consumer() {
  const auto record = consumer_record_.read();
  if (!record) return false;
  const u32 consumer = record->get(doorbell_record.counter);
  if (consumer - consumer_ > producer_ - consumer_) {
    hca_.card.report(hca_rules.ring_consumer, "moved CQ {:#x} from {} to {}, with the producer at {}",
                     number_, consumer_, consumer, producer_);
    return false;
  }
  consumer_ = consumer;
  return true;
}

bool CompletionQueue::push(const ReportRing::Slot& entry, bool solicited) {
  if (context_.get(cqc.status) != 0) return false;
  const bool has_consumer = read_consumer();
  if (has_consumer && producer_ - consumer_ >= ring_.size() - 1) {
    die(Cqc::status_overflow, Eqe::cq_overrun);
    return false;
  }
  if (!has_consumer || !ring_.write(producer_, entry)) {
    die(Cqc::status_write_failure, Eqe::cq_access_violation);
    return false;
  }
  ++producer_;
  if (solicited) after_last_solicited_ = producer_;
  if (arming_ && (solicited || arming_->command == ArmCommand::any)) notify();
  return true;
}

void CompletionQueue::die(u32 status, u32 syndrome) {
  context_.set(cqc.status, status);
  hca_.events.post_late(hca_.events.about(EventType::cq_error, number_).set(eqe.cq_syndrome, syndrome));
}

void CompletionQueue::notify() {
  spent_sequence_ = arming_->sequence;
  arming_.reset();
  if (eq_) eq_->post(hca_.events.about(EventType::completion, number_));
}

void CompletionQueue::check_arm_record(const Image<CqDoorbell>& doorbell) const {
  const auto record = arm_record_.read();
  if (record && (record->get(doorbell_record.counter) != doorbell.get(cq_doorbell.consumer) ||
                 record->get(doorbell_record.sequence) != doorbell.get(cq_doorbell.sequence) ||
                 record->get(doorbell_record.command) != doorbell.get(cq_doorbell.command))) {
    hca_.card.report(rules.doorbell_record, "rang [{}] with the record at [{}]", doorbell.describe(),
                     record->describe());
  }
}

void CompletionQueue::arm(const Image<CqDoorbell>& doorbell) {
  last_doorbell_ = doorbell;
  Arming wanted{doorbell.get(cq_doorbell.command), doorbell.get(cq_doorbell.sequence)};
  if (wanted.command != ArmCommand::solicited && wanted.command != ArmCommand::any) {
    return hca_.card.report(hca_rules.doorbell_arm, "rang [{}]", doorbell.describe());
  }
  check_arm_record(doorbell);
  const u32 consumer = doorbell.get(cq_doorbell.consumer);
  const auto waiting = static_cast<std::int32_t>(producer_ - consumer);
  if (waiting < 0) {
    return hca_.card.report(hca_rules.ring_consumer, "armed at {}, with the producer at {}", consumer,
                            producer_);
  }
  if (wanted.sequence == spent_sequence_) return;

  if (arming_ && arming_->command == ArmCommand::any) wanted.command = ArmCommand::any;
  arming_ = wanted;
  const bool solicited_waits =
      after_last_solicited_ && producer_ - *after_last_solicited_ < static_cast<u32>(waiting);
  if (wanted.command == ArmCommand::any ? waiting > 0 : solicited_waits) notify();
}

void CompletionQueue::recover_lost_doorbell() {
  const auto record = arm_record_.peek();
  const ArmCommand command = record.get(doorbell_record.command);
  if (command == ArmCommand{}) return;
  Image<CqDoorbell> lost;
  lost.set(cq_doorbell.cqn, number_).set(cq_doorbell.command, command);
  lost.set(cq_doorbell.sequence, record.get(doorbell_record.sequence));
  lost.set(cq_doorbell.consumer, record.get(doorbell_record.counter));
  const Card::Cause cause{hca_.card, "the lost doorbell of CQ", number_};
  if (lost.bytes != last_doorbell_.bytes) arm(lost);
}

void CompletionQueue::resize(const Command& command) {
  const auto request = command.input_block<ResizeCq>();
  const ReportRing ring = make_ring(hca_, request.get(cq_resize.lkey), context_.get(cqc.pd),
                                    request.get(cq_resize.start), request.get(cq_resize.log_size));
  if (context_.get(cqc.status) != 0 || !read_consumer()) throw Refusal{Status::bad_resource_state};
  if (producer_ - consumer_ >= ring.size()) throw Refusal{Status::bad_size};
  ring_ = ring;
  context_.set(cqc.lkey, request.get(cq_resize.lkey)).set(cqc.start, request.get(cq_resize.start));
  context_.set(cqc.log_size, request.get(cq_resize.log_size));
  place_.store(context_.bytes);
}

void CompletionQueue::query(const Command& command) {
  place_.verify();
  command.reply(context_.set(cqc.consumer, consumer_).set(cqc.producer, producer_).bytes);
}

void CompletionQueue::close(const Command& command) {
  place_.erase();
  query(command);
}

}  // namespace barehca::model::mthca
