#include "lib/compat/rdmacm/channel.hpp"

#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {

Event::Event(Id& about, rdma_cm_event_type type, int outcome)
    : rdma_cm_event{}, owner{about.shared_from_this()} {
  id = &about;
  event = type;
  status = outcome;
  param.ud = {};  // the larger of the two
}

void Event::carry(std::string data) {
  private_data = std::move(data);
  param.conn.private_data = private_data.empty() ? nullptr : private_data.data();
  param.conn.private_data_len = static_cast<std::uint8_t>(private_data.size());
}

Channel::Channel(Host& of) : rdma_event_channel{}, host{of} { fd = readiness_.descriptor(); }

void Channel::put(std::unique_ptr<Event> event) {
  events_.push_back(std::move(event));
  readiness_.set(true);
}

std::unique_ptr<Event> Channel::take() {
  if (events_.empty()) return nullptr;
  std::unique_ptr<Event> event = std::move(events_.front());
  events_.pop_front();
  readiness_.set(!events_.empty());
  return event;
}

Channel::Events Channel::withdraw(const std::function<bool(const Event&)>& is_wanted) {
  Events wanted;
  for (std::unique_ptr<Event>& event : events_) {
    if (is_wanted(*event)) wanted.push_back(std::move(event));
  }
  std::erase(events_, nullptr);
  readiness_.set(!events_.empty());
  return wanted;
}

}  // namespace barehca::rdmacm
