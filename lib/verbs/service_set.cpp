#include "lib/verbs/service_set.hpp"

#include <algorithm>

#include "lib/verbs/event_queue.hpp"

namespace barehca::verbs {

// So that no event is lost for lack of memory.
ServiceSet::ServiceSet(const Log& log) : log_{log} {
  events_.reserve(EventQueue::capacity);
  delivering_.reserve(EventQueue::capacity);
}

Service* ServiceSet::find(std::type_index type) const {
  const auto found = std::ranges::find(entries_, type, &Entry::type);
  return found != entries_.end() ? found->service.get() : nullptr;
}

Service& ServiceSet::add(std::type_index type, std::unique_ptr<Service> service) {
  entries_.push_back({type, std::move(service)});
  return *entries_.back().service;
}

void ServiceSet::clear() {
  while (!entries_.empty()) {
    const std::unique_ptr<Service> youngest = std::move(entries_.back().service);
    entries_.pop_back();
  }
}

void ServiceSet::post(const Event& event) {
  const std::scoped_lock lock{events_mutex_};
  if (events_.size() < EventQueue::capacity) events_.push_back(event);
}

/// False if any threw.
template <class Action>
bool ServiceSet::try_each(const Action& action) {
  bool all_went_well = true;
  std::size_t next = 0;  // not an iterator, since one service may make another
  while (next < entries_.size()) {
    try {
      action(*entries_[next++].service);
    } catch (const std::bad_alloc&) {
      log_(LogLevel::warning, "the process ran out of memory while running a service; it will try again");
      all_went_well = false;
    } catch (const std::exception& error) {
      log_(LogLevel::warning, "a service will try again: {}", error.what());
      all_went_well = false;
    }
  }
  return all_went_well;
}

Instant ServiceSet::progress(Instant now, Instant retry_at) {
  delivering_.clear();
  {
    const std::scoped_lock lock{events_mutex_};
    delivering_.swap(events_);
  }
  for (const Event& event : delivering_) try_each([&](Service& service) { service.on_event(event); });

  Instant due = Instant::max();
  const bool all_went_well = try_each([&](Service& service) { due = std::min(due, service.progress(now)); });
  return all_went_well ? due : std::min(due, retry_at);
}

void ServiceSet::report_failure(const std::string& reason) {
  try_each([&](Service& service) { service.on_card_failed(reason); });
}

bool ServiceSet::has_last_words() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.service->has_last_words(); });
}

}  // namespace barehca::verbs
