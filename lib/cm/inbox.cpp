#include "lib/cm/inbox.hpp"

#include <algorithm>

namespace barehca::cm {

void Inbox::push(ConnectionEvent event) {
  events_.push_back(std::move(event));
  ++arrivals_;
  if (events_.size() == 1) on_change_(true);
}

std::optional<ConnectionEvent> Inbox::pop(const Filter& wanted) {
  const auto found = wanted ? std::find_if(events_.begin(), events_.end(), wanted) : events_.begin();
  if (found == events_.end()) return std::nullopt;
  ConnectionEvent event = std::move(*found);
  events_.erase(found);
  if (events_.empty()) on_change_(false);
  return event;
}

void Inbox::drop(ConnectionId connection) noexcept {
  const auto dropped =
      std::erase_if(events_, [&](const ConnectionEvent& event) { return event.connection == connection; });
  if (dropped != 0 && events_.empty()) on_change_(false);
}

}  // namespace barehca::cm
