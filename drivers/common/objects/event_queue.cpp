#include "drivers/common/objects/event_queue.hpp"

#include <sys/eventfd.h>

namespace barehca::common {
namespace {

// Beside one entry for each CQ. The card judges overflow by what it was last told, so tell it often.
constexpr u64 room_for_other_events = 4096;
constexpr u64 most_entries = 1 << 17;  // the largest that Linux makes
constexpr u32 report_interval = 128;

constexpr u32 unmap_events = 1U << 31;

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

}  // namespace

EventQueue::EventQueue(Core& core)
    : core_{core},
      entries_{
          static_cast<u32>(std::min(std::bit_ceil(core.counts.cqs + room_for_other_events), most_entries))},
      number_{static_cast<u32>(core.limits.eqs.reserved)},
      interrupt_{core.firmware.function().enable_interrupt()} {}

EventQueue::~EventQueue() {
  if (interrupt_) core_.firmware.function().disable_interrupt();
}

Entered EventQueue::map_events() const {
  const u64 events = wanted_events(core_.limits);
  return {core_.firmware,
          {.opcode = op::map_eq, .modifier = number_, .immediate = events},
          {.opcode = op::map_eq, .modifier = unmap_events | number_, .immediate = events}};
}

void EventQueue::collect(provider::EventSink& sink) {
  eventfd_t interrupts = 0;
  if (interrupt_) eventfd_read(*interrupt_, &interrupts);
  const u32 before = consumed_;
  const auto tell_card = [&] {
    if (!core_.firmware.stopped() && (consumed_ != before || interrupts != 0)) report(interrupts != 0);
  };
  try {
    while (consumed_ - before < entries_) {
      const std::optional<Image<Eqe>> entry = take();
      if (!entry) break;
      if (++consumed_ % report_interval == 0) report(false);
      dispatch(*entry, sink);
    }
  } catch (...) {
    tell_card();  // or it would never interrupt again
    throw;
  }
  tell_card();
}

void EventQueue::dispatch(const Image<Eqe>& entry, provider::EventSink& sink) {
  const EventType type = entry.get(eqe.type);
  const u32 queue = entry.get(eqe.queue);
  const u32 port = entry.get(eqe.port);
  const auto* known = std::ranges::find(queue_events, type, &std::pair<EventType, EventKind>::first);
  if (known != queue_events.end()) {
    sink.on_event({known->second, queue});
  } else if (type == EventType::completion) {
    acknowledge_completion(queue);
    core_.arm_sequences.advance(queue);
    sink.on_cq_woken(queue);
  } else if (type == EventType::port_change && port >= 1 && port <= core_.limits.ports) {
    const bool active = entry.get(eqe.subtype) == Eqe::port_is_active;
    sink.on_event({active ? EventKind::port_active : EventKind::port_down, port});
  } else if (type == EventType::eq_overflow) {
    sink.on_event({EventKind::events_lost, 0});
  } else if (type == EventType::card_fatal) {
    if (core_.firmware.is_healthy()) core_.firmware.stop("it raised a catastrophic error event");
  } else {
    core_.firmware.log()(LogLevel::warning, "ignored an unexpected event of type {:#04x}, for {:#x}",
                         value_of(type), queue);
  }
}

}  // namespace barehca::common
