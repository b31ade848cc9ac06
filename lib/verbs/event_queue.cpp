#include "lib/verbs/event_queue.hpp"

namespace barehca::verbs {
namespace {

Subject subject_of(EventKind kind) {
  switch (kind) {
    case EventKind::qp_established:
    case EventKind::qp_drained:
    case EventKind::qp_migrated:
    case EventKind::qp_migration_failed:
    case EventKind::qp_invalid_request:
    case EventKind::qp_access_violation:
    case EventKind::qp_fatal:
    case EventKind::qp_last_srq_receive:
      return Subject::qp;
    case EventKind::cq_error:
      return Subject::cq;
    case EventKind::srq_limit:
    case EventKind::srq_error:
      return Subject::srq;
    default:
      return Subject::device;
  }
}

std::pair<Subject, u32> name_in(const Event& event) { return {subject_of(event.kind), event.number}; }

}  // namespace

EventQueue::Subscription::Subscription(EventQueue& queue, Subject subject, u32 number)
    : queue_{queue}, name_{subject, number} {
  const std::scoped_lock lock{queue_.mutex_};
  queue_.subscriptions_.emplace(name_, this);
}

EventQueue::Subscription::~Subscription() {
  const std::scoped_lock lock{queue_.mutex_};
  queue_.subscriptions_.erase(name_);
  const auto removed =
      std::erase_if(queue_.events_, [&](const Event& event) { return name_in(event) == name_; });
  if (removed != 0 && queue_.events_.empty()) queue_.waiting_.take();
}

const Signal& EventQueue::Subscription::wakeups() {
  const std::scoped_lock lock{queue_.mutex_};
  if (!wakeups_) wakeups_.emplace();
  return *wakeups_;
}

EventQueue::EventQueue() {
  constexpr std::size_t beyond_capacity = 3;  // device_fatal, with an events_lost on either side
  events_.reserve(capacity + beyond_capacity);
}

void EventQueue::push(const Event& event) {
  const std::scoped_lock lock{mutex_};
  if (subject_of(event.kind) != Subject::device && !subscriptions_.contains(name_in(event))) return;
  if (events_.size() < capacity || event.kind == EventKind::device_fatal) {
    events_.push_back(event);
  } else if (events_.back().kind != EventKind::events_lost) {
    events_.push_back({EventKind::events_lost, 0});
  }
  if (events_.size() == 1) waiting_.raise();
}

std::optional<Event> EventQueue::pop() {
  const std::scoped_lock lock{mutex_};
  if (events_.empty()) return std::nullopt;
  const Event event = events_.front();
  events_.erase(events_.begin());
  if (events_.empty()) waiting_.take();
  return event;
}

void EventQueue::wake_cq(u32 number) {
  const std::scoped_lock lock{mutex_};
  const auto found = subscriptions_.find({Subject::cq, number});
  if (found != subscriptions_.end() && found->second->wakeups_) found->second->wakeups_->raise();
}

void EventQueue::wake_every_cq() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, subscription] : subscriptions_) {
    if (subscription->wakeups_) subscription->wakeups_->raise();
  }
}

}  // namespace barehca::verbs
