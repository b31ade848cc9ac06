#include "lib/model/mthca/event_queues.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u32 unmap_bit = 1U << 31;
constexpr Duration event_delay = std::chrono::microseconds{20};
constexpr u32 event_data_at = 0x04;
constexpr u32 event_data_bytes = 0x18;

}  // namespace

EventQueue::EventQueue(Hca& hca, u32 number, const Image<Eqc>& context, const Style& style)
    : hca_{hca},
      number_{number},
      context_{context},
      style_{style},
      ring_{hca, Ring{hca, context.get(eqc.lkey), style.pd, context.get(eqc.start)},
            context.get(eqc.log_size), hca.profile.limits.get(dev_lim.log_max_eq_size)},
      place_{hca.memory, hca.tables.eqs.entry(number), "an EQ context"},
      state_{static_cast<EqState>(static_cast<u32>(context.get(eqc.state)) + style.state_offset)} {
  hca.check_field(state_ == EqState::armed || state_ == EqState::fired || state_ == EqState::always_armed,
                  eqc.state, static_cast<u32>(context.get(eqc.state)));
  hca.check_field(context.get(eqc.translate), eqc.translate, 0);
  hca.check_field(!context.get(eqc.ignore_overrun), eqc.ignore_overrun, 1);
  for (const auto& field : {eqc.status, eqc.consumer, eqc.producer}) {
    hca.check_field(context.get(field) == 0, field, context.get(field));
  }
  place_.store(context.bytes);
}

void EventQueue::post(const Image<Eqe>& event) {
  if (context_.get(eqc.status) != 0) return;
  if (const u32 capacity = size() - (style_.indices_wrap ? 1 : 0); waiting() >= capacity) {
    hca_.card.report(hca_rules.eq_overflow, "left EQ {} at consumer index {} while {} more events came",
                     number_, consumer_, capacity + 1);
    context_.set(eqc.status, Eqc::status_overflow);
  } else if (!ring_.write(producer_, event.bytes)) {
    context_.set(eqc.status, Eqc::status_write_failure);
  } else {
    ++producer_;
    interrupt_if_due();
  }
}

void EventQueue::interrupt_if_due() {
  if (state_ == EqState::fired || producer_ == consumer_) return;
  if (state_ == EqState::armed) state_ = EqState::fired;
  on_interrupt();
  const u32 interrupt = context_.get(eqc.interrupt);
  if (interrupt == hca_.profile.inta_pin) {
    hca_.card.config().set_intx(true);
  } else if (interrupt - Eqc::msix < hca_.profile.pci.msix.vectors) {
    hca_.card.config().raise_msix(interrupt - Eqc::msix);
  } else {
    hca_.card.report(rules.eq_interrupt, "armed EQ {} with interrupt {:#x}", number_, interrupt);
  }
}

void EventQueue::arm() {
  if (state_ == EqState::fired) state_ = EqState::armed;
  interrupt_if_due();
}

void EventQueue::set_consumer(u32 consumer) {
  if (consumer - consumer_ > producer_ - consumer_) {
    hca_.card.report(hca_rules.ring_consumer, "moved EQ {} from {} to {}, with the producer at {}", number_,
                     consumer_, consumer, producer_);
    return;
  }
  consumer_ = consumer;
}

void EventQueue::close(const Command& command) {
  place_.erase();
  const u32 index_mask = style_.indices_wrap ? size() - 1 : ~0U;
  context_.set(eqc.state, static_cast<EqState>(static_cast<u32>(state_) - style_.state_offset));
  context_.set(eqc.consumer, consumer_ & index_mask).set(eqc.producer, producer_ & index_mask);
  command.reply(context_.bytes);
}

EventQueues::EventQueues(Hca& hca)
    : hca_{hca}, table_{hca.card, hca.tables.eqs}, delivery_{hca.card.world(), [this] { deliver_late(); }} {}

std::shared_ptr<EventQueue> EventQueues::get(u32 number) const { return table_.get(number); }

void EventQueues::create(const Command& command) {
  if (command.modifier >= hca_.tables.eqs.entries) {
    refuse(hca_.card, firmware_rules.command_parameter, "named EQ {} of {}", command.modifier,
           hca_.tables.eqs.entries);
  }
  table_.create_by(command.modifier, [&] { return hca_.mode.make_eq(hca_, command); });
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

EventQueue* EventQueues::find_for_register(u32 number) {
  EventQueue* queue = table_.find(number);
  if (queue == nullptr)
    hca_.card.report(hca_rules.object_state, "wrote a register of EQ {}, which does not exist", number);
  return queue;
}

Image<Eqe> EventQueues::blank(EventType type) {
  Image<Eqe> event;
  hca_.random.fill(Bytes{event.bytes}.subspan(event_data_at, event_data_bytes));
  return event.set(eqe.type, type);
}

Image<Eqe> EventQueues::about(EventType type, u32 number) {
  Image<Eqe> event = blank(type);
  store_be<u32>(&event.bytes[eqe.number.offset], number);  // Linux takes the whole word of a CQ error
  return event;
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

}  // namespace barehca::model::mthca
