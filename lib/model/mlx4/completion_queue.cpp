#include "lib/model/mlx4/completion_queue.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

// Opcode modifiers.
constexpr u32 software_has_cleared = 1;  // SW2HW_CQ
constexpr u32 change_size = 0;           // MODIFY_CQ; 1 changes the moderation

std::unique_ptr<ReportRing> make_ring(Hca& hca, const Image<Cqc>& context) {
  return std::make_unique<ReportRing>(
      hca, ReportRing::Shape{.mtt_offset = context.get(cqc.mtt_offset),
                             .log_page_size = context.get(cqc.log_page_size),
                             .page_offset = context.get(cqc.page_offset),
                             .log_size = context.get(cqc.log_size),
                             .log_max_size = hca.profile.limits.get(dev_cap.log_max_cq_size),
                             .wide = hca.options.get(init_hca.wide_cqes)});
}

}  // namespace

CompletionQueue::CompletionQueue(Hca& hca, u32 number, const Command& command)
    : hca_{hca},
      number_{number},
      context_{command.input_block<Cqc>()},
      entries_{hca.icm, hca.tables.cqs, number},
      ring_{make_ring(hca, context_)},
      record_{hca.card, hca.record_words, context_.get(cqc.record)},
      eq_{hca.events.get(context_.get(cqc.eqn))} {
  hca.check_uar(uar());
  hca.require_zero(context_, cqc.status, cqc.collapsed, cqc.ignore_overrun, cqc.consumer, cqc.producer);
  const u32 state = context_.get(cqc.state);
  hca.check_field(state == 0 || state == Cqc::state_fired, cqc.state, state);
  if (command.opcode_modifier != software_has_cleared) {
    ring_->clear(0);
  } else if (hca.profile.limits.get(dev_cap.software_cq_init)) {
    ring_->require_clear();
  } else {
    refuse(hca.card, firmware_rules.command_unknown, "initialised the CQ itself, which was not offered");
  }
  entries_.store(context_.bytes);
}

bool CompletionQueue::read_consumer() {
  const auto record = record_.read();
  if (!record) return false;
  const u32 consumer = record->get(cq_record.consumer);
  if (consumer > counter_mask || distance(consumer_, consumer) > outstanding()) {
    hca_.card.report(hca_rules.ring_consumer, "moved CQ {:#x} from {} to {}, with the producer at {}",
                     number_, consumer_, consumer, producer_);
    return false;
  }
  consumer_ = consumer;
  return true;
}

bool CompletionQueue::append(const Image<Cqe>& entry) {
  if (!ring_->write(producer_, entry.bytes)) return false;
  producer_ = (producer_ + 1) & counter_mask;
  return true;
}

bool CompletionQueue::push(const Image<Cqe>& entry, bool solicited) {
  if (context_.get(cqc.status) != 0) return false;
  const bool has_consumer = read_consumer();
  if (has_consumer && outstanding() >= ring_->size()) {
    die(Cqc::status_overflow, Eqe::cq_overrun);
    return false;
  }
  if (!has_consumer || !append(entry)) {
    die(Cqc::status_write_failure, Eqe::cq_access_violation);
    return false;
  }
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
  eq_->post(hca_.events.about(EventType::completion, number_));
}

std::optional<Image<CqDoorbell>> CompletionQueue::doorbell_in_record() const {
  const auto record = record_.read();
  if (!record) return {};
  Image<CqDoorbell> doorbell;
  doorbell.set(cq_doorbell.cqn, number_).set(cq_doorbell.command, record->get(cq_record.arm_command));
  doorbell.set(cq_doorbell.sequence, record->get(cq_record.arm_sequence));
  return doorbell.set(cq_doorbell.consumer, record->get(cq_record.arm_consumer));
}

void CompletionQueue::arm(const Image<CqDoorbell>& doorbell) {
  last_doorbell_ = doorbell;
  Arming wanted{doorbell.get(cq_doorbell.command), doorbell.get(cq_doorbell.sequence)};
  if (wanted.command != ArmCommand::solicited && wanted.command != ArmCommand::any) {
    return hca_.card.report(hca_rules.doorbell_arm, "rang [{}]", doorbell.describe());
  }
  if (const auto recorded = doorbell_in_record(); recorded && recorded->bytes != doorbell.bytes) {
    hca_.card.report(rules.record_arm, "rang [{}] with the record at [{}]", doorbell.describe(),
                     recorded->describe());
  }
  const u32 consumer = doorbell.get(cq_doorbell.consumer);
  const u32 waiting = distance(consumer, producer_);
  if (waiting > counter_mask / 2) {
    return hca_.card.report(hca_rules.ring_consumer, "armed at {}, with the producer at {}", consumer,
                            producer_);
  }
  if (wanted.sequence == spent_sequence_) return;

  if (arming_ && arming_->command == ArmCommand::any) wanted.command = ArmCommand::any;
  arming_ = wanted;
  const bool solicited_waits = after_last_solicited_ && distance(*after_last_solicited_, producer_) < waiting;
  if (wanted.command == ArmCommand::any ? waiting > 0 : solicited_waits) notify();
}

void CompletionQueue::recover_lost_doorbell() {
  const Card::Cause cause{hca_.card, "the lost doorbell of CQ", number_};
  const auto lost = doorbell_in_record();
  if (lost && lost->get(cq_doorbell.command) != ArmCommand{} && lost->bytes != last_doorbell_.bytes)
    arm(*lost);
}

/// A marker ends the old ring, and takes up one count. Software moves the entries before it.
void CompletionQueue::resize(const Image<Cqc>& request) {
  auto ring = make_ring(hca_, request);
  if (context_.get(cqc.status) != 0 || !read_consumer()) throw Refusal{Status::bad_resource_state};
  if (outstanding() >= std::min(ring->size(), ring_->size())) throw Refusal{Status::bad_size};
  ring_->buffer().check_unchanged();
  ring->clear(producer_ + 1);
  if (!append(Image<Cqe>{}.set(cqe.opcode, CqeOpcode::resized))) throw Refusal{Status::internal_error};
  ring_ = std::move(ring);
  for (const auto& field : {cqc.page_offset, cqc.log_size, cqc.log_page_size}) {
    context_.set(field, request.get(field));
  }
  context_.set(cqc.mtt_offset, request.get(cqc.mtt_offset));
}

/// Moderation only allows the card to delay an event, and the model never does.
void CompletionQueue::modify(const Command& command) {
  const auto request = command.input_block<Cqc>();
  if (command.opcode_modifier == change_size) {
    resize(request);
  } else {
    context_.set(cqc.period, request.get(cqc.period)).set(cqc.max_count, request.get(cqc.max_count));
  }
  entries_.store(context_.bytes);
}

void CompletionQueue::query(const Command& command) {
  entries_.verify();
  command.reply(context_.set(cqc.consumer, consumer_).set(cqc.producer, producer_).bytes);
}

void CompletionQueue::close(const Command& command) {
  ring_->buffer().check_unchanged();
  entries_.erase();
  if (command.opcode_modifier == return_context) query(command);
}

}  // namespace barehca::model::mlx4
