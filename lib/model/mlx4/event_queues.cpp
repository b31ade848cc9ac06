#include "lib/model/mlx4/event_queues.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr u32 unmap_bit = 1U << 31;
constexpr Duration event_delay = std::chrono::microseconds{20};
constexpr u32 event_data_at = 0x04;
constexpr u32 event_data_bytes = 0x18;

}  // namespace

EventQueue::EventQueue(Hca& hca, u32 number, const Image<Eqc>& context)
    : hca_{hca},
      number_{number},
      context_{context},
      entries_{hca.icm, hca.tables.eqs, number},
      ring_{hca,
            {.mtt_offset = context.get(eqc.mtt_offset),
             .log_page_size = context.get(eqc.log_page_size),
             .page_offset = context.get(eqc.page_offset),
             .log_size = context.get(eqc.log_size),
             .log_max_size = hca.profile.limits.get(dev_cap.log_max_eq_size),
             .wide = hca.options.get(init_hca.wide_eqes)}} {
  const EqState state = context.get(eqc.state);
  hca.check_field(state == EqState::armed || state == EqState::fired || state == EqState::always_armed,
                  eqc.state, static_cast<u64>(state));
  hca.check_field(context.get(eqc.vector) < hca.profile.pci.msix.vectors, eqc.vector,
                  context.get(eqc.vector));
  hca.require_zero(context, eqc.status, eqc.coalesce, eqc.ignore_overrun, eqc.consumer, eqc.producer);
  ring_.clear(0);
  entries_.store(context.bytes);
}

void EventQueue::post(const Image<Eqe>& event) {
  if (context_.get(eqc.status) != 0) return;
  if (distance(consumer_, producer_) >= ring_.size()) {
    hca_.card.report(hca_rules.eq_overflow, "left EQ {} at consumer index {} while {} more events came",
                     number_, consumer_, ring_.size() + 1);
    context_.set(eqc.status, Eqc::status_overflow);
  } else if (!ring_.write(producer_, event.bytes)) {
    context_.set(eqc.status, Eqc::status_write_failure);
  } else {
    producer_ = (producer_ + 1) & counter_mask;
    interrupt_if_due();
  }
}

void EventQueue::interrupt_if_due() {
  const EqState state = context_.get(eqc.state);
  if (state == EqState::fired || producer_ == consumer_) return;
  if (state == EqState::armed) context_.set(eqc.state, EqState::fired);
  ConfigSpace& config = hca_.card.config();
  if (config.msix_enabled()) {
    config.raise_msix(context_.get(eqc.vector));
  } else {
    config.set_intx(true);
  }
}

void EventQueue::ring(const Image<EqDoorbell>& doorbell) {
  const u32 consumer = doorbell.get(eq_doorbell.consumer);
  if (consumer > counter_mask || distance(consumer_, consumer) > distance(consumer_, producer_)) {
    return hca_.card.report(hca_rules.ring_consumer, "moved EQ {} from {} to {}, with the producer at {}",
                            number_, consumer_, consumer, producer_);
  }
  consumer_ = consumer;
  if (!doorbell.get(eq_doorbell.arm)) return;
  if (context_.get(eqc.state) == EqState::fired) context_.set(eqc.state, EqState::armed);
  interrupt_if_due();
}

void EventQueue::close(const Command& command) {
  ring_.buffer().check_unchanged();
  entries_.erase();
  context_.set(eqc.consumer, consumer_).set(eqc.producer, producer_);
  if (command.opcode_modifier == return_context) command.reply(context_.bytes);
}

EventQueues::EventQueues(Hca& hca)
    : hca_{hca}, table_{hca.card, hca.tables.eqs.contexts}, delivery_{hca.card.world(), [this] {
                                                                        deliver_late();
                                                                      }} {}

void EventQueues::create(const Command& command) {
  if (command.modifier >= hca_.tables.eqs.contexts.entries) {
    refuse(hca_.card, firmware_rules.command_parameter, "named EQ {} of {}", command.modifier,
           hca_.tables.eqs.contexts.entries);
  }
  table_.create(command.modifier, hca_, command.modifier, command.input_block<Eqc>());
}

void EventQueues::destroy(const Command& command) { table_.take(command.modifier)->close(command); }

void EventQueues::map(const Command& command) {
  const auto queue = get(command.modifier & ~unmap_bit);
  for (u32 type = 0; type < by_type_.size(); ++type) {
    if ((command.input >> type & 1) == 0) continue;
    if ((command.modifier & unmap_bit) == 0) {
      by_type_[type] = queue;
    } else if (by_type_[type] == queue) {
      by_type_[type] = nullptr;
    }
  }
}

Image<Eqe> EventQueues::blank(EventType type) {
  Image<Eqe> event;
  hca_.random.fill(Bytes{event.bytes}.subspan(event_data_at, event_data_bytes));
  return event.set(eqe.type, type);
}

bool EventQueues::post(const Image<Eqe>& event) {
  const auto& queue = by_type_[static_cast<u32>(event.get(eqe.type))];
  if (queue) queue->post(event);
  return queue != nullptr;
}

void EventQueues::post_late(const Image<Eqe>& event) {
  late_.push_back(event);
  if (!delivery_.pending()) delivery_.wake_after(event_delay);
}

void EventQueues::deliver_late() {
  const Card::Cause cause{hca_.card, "an asynchronous event"};
  for (const auto& event : std::exchange(late_, {})) post(event);
}

}  // namespace barehca::model::mlx4
