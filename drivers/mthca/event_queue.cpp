#include "drivers/mthca/event_queue.hpp"

#include <sys/eventfd.h>

#include "drivers/mthca/layout/contexts.hpp"
#include "lib/base/barrier.hpp"

namespace barehca::mthca {
namespace {

using layout::eqe;
using layout::EventType;
namespace op = layout::op;

// Beside one entry for each CQ. The card judges overflow by what it was last told, so tell it often.
constexpr u64 room_for_other_events = 4096;
constexpr u64 most_entries = 1 << 17;  // the largest that Linux makes
constexpr u32 report_interval = 128;

constexpr u32 unmap_events = 1U << 31;
constexpr u32 consumer_register_spacing = 8;
constexpr u32 arm_register_low_word = 4;

constexpr u32 sequence_bits = 2;
constexpr u32 sequence_mask = (1U << sequence_bits) - 1;
constexpr u32 first_sequence = 1;

constexpr std::array queue_events{
    std::pair{EventType::path_migrated, EventKind::qp_migrated},
    std::pair{EventType::established, EventKind::qp_established},
    std::pair{EventType::drained, EventKind::qp_drained},
    std::pair{EventType::cq_error, EventKind::cq_error},
    std::pair{EventType::qp_fatal, EventKind::qp_fatal},
    std::pair{EventType::migration_failed, EventKind::qp_migration_failed},
    std::pair{EventType::invalid_request, EventKind::qp_invalid_request},
    std::pair{EventType::access_violation, EventKind::qp_access_violation},
    std::pair{EventType::srq_fatal, EventKind::srq_error},
    std::pair{EventType::last_srq_wqe, EventKind::qp_last_srq_receive},
    std::pair{EventType::srq_limit, EventKind::srq_limit},
};

u64 wanted_events(const CardLimits& limits) {
  const auto bit = [](EventType type) { return u64{1} << value_of(type); };
  u64 mask = bit(EventType::port_change) | bit(EventType::card_fatal);
  for (const auto& [type, kind] : queue_events) {
    if (type < EventType::srq_fatal || has(limits.capabilities, Capability::srq)) mask |= bit(type);
  }
  return mask;
}

Image<layout::EqContext> context_for(u32 entries, u32 pd, Key key, bool interrupts) {
  using layout::eq_context;
  using layout::EqContext;
  Image<EqContext> image;
  image.set(eq_context.owner, 1)
      .set(eq_context.translate, true)
      .set(eq_context.log_entries, log2_up(entries));
  image.set(eq_context.pd, pd).set(eq_context.key, key);
  // A queue that has fired and is never armed still gets its entries.
  image.set(eq_context.state, interrupts ? EqContext::armed : EqContext::fired);
  image.set(eq_context.interrupt, interrupts ? EqContext::first_msix_vector : 0);
  return image;
}

}  // namespace

EventQueue::EventQueue(Translation& translation, u32 pd)
    : card_{translation.card},
      number_{static_cast<u32>(card_.limits.eqs.reserved)},
      entries_{static_cast<u32>(
          std::min(std::bit_ceil(card_.plan.cqc.entries + room_for_other_events), most_entries))},
      arm_states_(card_.plan.cqc.entries),
      interrupt_{card_.firmware.function()},
      ring_{make_entry_ring(translation, pd, entries_)},
      owned_by_card_{
          card_.firmware,
          {.opcode = op::sw2hw_eq,
           .modifier = number_,
           .input = context_for(entries_, pd, ring_->key(), interrupt_.descriptor.has_value())},
          {.opcode = op::hw2sw_eq, .modifier = number_, .other_output = common::Output::discarded_mailbox}},
      mapped_{card_.firmware,
              {.opcode = op::map_eq, .modifier = number_, .immediate = wanted_events(card_.limits)},
              {.opcode = op::map_eq,
               .modifier = unmap_events | number_,
               .immediate = wanted_events(card_.limits)}} {}

std::optional<Image<layout::Eqe>> EventQueue::take() noexcept {
  u8* const slot = ring_->data() + u64{consumed_ & (entries_ - 1)} * layout::Eqe::size;
  if ((load_once<u8>(slot + layout::owner_byte) & layout::owned_by_card) != 0) return {};
  barrier<Order::owner_before_contents>();
  const auto entry = Image<layout::Eqe>::from(slot);
  barrier<Order::contents_before_handback>();
  store_once<u8>(slot + layout::owner_byte, layout::owned_by_card);
  ++consumed_;
  return entry;
}

void EventQueue::report_consumed() noexcept {
  barrier<Order::handback_before_counter>();
  card_.firmware.function().write32(card_.firmware_info.eq_consumer + number_ * consumer_register_spacing,
                                    big_endian(consumed_));
}

void EventQueue::collect(provider::EventSink& sink) {
  eventfd_t interrupts = 0;
  if (interrupt_.descriptor) eventfd_read(*interrupt_.descriptor, &interrupts);
  const u32 before = consumed_;
  while (consumed_ - before < entries_) {
    const std::optional<Image<layout::Eqe>> entry = take();
    if (!entry) break;
    if (consumed_ % report_interval == 0) report_consumed();
    dispatch(*entry, sink);
  }
  if (card_.firmware.stopped()) return;
  if (consumed_ != before) report_consumed();
  if (interrupts != 0) {
    card_.firmware.function().write32(card_.firmware_info.eq_arm + arm_register_low_word,
                                      big_endian(1U << number_));
  }
}

void EventQueue::dispatch(const Image<layout::Eqe>& entry, provider::EventSink& sink) {
  const EventType type = entry.get(eqe.type);
  const u32 queue = entry.get(eqe.queue);
  const u32 port = entry.get(eqe.port);
  const auto* known = std::ranges::find(queue_events, type, &std::pair<EventType, EventKind>::first);
  if (known != queue_events.end()) {
    sink.on_event({known->second, queue});
  } else if (type == EventType::completion) {
    advance_arm_sequence(queue);
    sink.on_cq_woken(queue);
  } else if (type == EventType::port_change && port >= 1 && port <= card_.limits.ports) {
    const bool active = entry.get(eqe.subtype) == layout::Eqe::port_is_active;
    sink.on_event({active ? EventKind::port_active : EventKind::port_down, port});
  } else if (type == EventType::eq_overflow) {
    sink.on_event({EventKind::events_lost, 0});
  } else if (type == EventType::card_fatal) {
    if (!card_.firmware.check_health()) card_.firmware.stop("it raised a catastrophic error event");
  } else {
    card_.firmware.log()(LogLevel::warning, "ignored an unexpected event: {}", entry.describe());
  }
}

void EventQueue::start_arm_sequence(u32 cqn) noexcept {
  arm_states_[cqn % arm_states_.size()] = cqn << sequence_bits | first_sequence;
}

u32 EventQueue::arm_sequence(u32 cqn) const noexcept {
  return arm_states_[cqn % arm_states_.size()] & sequence_mask;
}

// The event may be for a CQ that is gone, whose index another has taken.
void EventQueue::advance_arm_sequence(u32 cqn) noexcept {
  const u32 sequence = arm_sequence(cqn);
  u32 expected = cqn << sequence_bits | sequence;
  arm_states_[cqn % arm_states_.size()].compare_exchange_strong(
      expected, cqn << sequence_bits | ((sequence + 1) & sequence_mask));
}

}  // namespace barehca::mthca
