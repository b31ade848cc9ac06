// The program's side of an event channel.
#include <unistd.h>

#include "lib/compat/rdmacm/host.hpp"

namespace barehca::rdmacm {
namespace {

Event* take_event(Channel& channel) {
  std::unique_ptr<Event> event = channel.take();
  if (event == nullptr) return nullptr;
  if (event->on_taking) std::exchange(event->on_taking, nullptr)(*event);
  ++event->owner->unacknowledged;
  return event.release();
}

/// Programs such as rping destroy a channel without stopping the thread that reads it, and count on that
/// thread being asleep in the kernel by then, where it stays. One that comes late gets the same.
[[noreturn]] void sleep_for_ever() {
  for (;;) pause();
}

}  // namespace
}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

rdma_event_channel* rdma_create_event_channel() {
  Channel* made = nullptr;
  Host* const host = pointer_from([] { return &Host::current(); });
  if (host != nullptr) host->control([&] { made = host->create_channel().get(); });
  return made;
}

void rdma_destroy_event_channel(rdma_event_channel* channel) {
  if (const auto found = Host::find(channel)) found->host.control([&] { found->host.destroy(*found); });
}

int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  if (channel == nullptr || event == nullptr) return minus_one_if(errno = EINVAL);
  const std::shared_ptr<Channel> kept = Host::find(channel);
  if (kept == nullptr) sleep_for_ever();
  Event* taken = nullptr;
  do {
    if (kept->host.control([&] { taken = take_event(*kept); }) != 0) return -1;
  } while (taken == nullptr && kept->wait());
  if (taken == nullptr) return -1;
  *event = taken;
  return 0;
}

int rdma_ack_cm_event(rdma_cm_event* event) {
  if (event == nullptr) return minus_one_if(errno = EINVAL);
  Host& host = static_cast<Event*>(event)->owner->host;
  if (host.is_inherited()) return 0;
  return minus_one_if(host.control([&] {
    const std::unique_ptr<Event> done{static_cast<Event*>(event)};
    host.acknowledge(*done->owner);
  }));
}

const char* rdma_event_str(rdma_cm_event_type event) {
  static constexpr std::array names{
      "RDMA_CM_EVENT_ADDR_RESOLVED",  "RDMA_CM_EVENT_ADDR_ERROR",      "RDMA_CM_EVENT_ROUTE_RESOLVED",
      "RDMA_CM_EVENT_ROUTE_ERROR",    "RDMA_CM_EVENT_CONNECT_REQUEST", "RDMA_CM_EVENT_CONNECT_RESPONSE",
      "RDMA_CM_EVENT_CONNECT_ERROR",  "RDMA_CM_EVENT_UNREACHABLE",     "RDMA_CM_EVENT_REJECTED",
      "RDMA_CM_EVENT_ESTABLISHED",    "RDMA_CM_EVENT_DISCONNECTED",    "RDMA_CM_EVENT_DEVICE_REMOVAL",
      "RDMA_CM_EVENT_MULTICAST_JOIN", "RDMA_CM_EVENT_MULTICAST_ERROR", "RDMA_CM_EVENT_ADDR_CHANGE",
      "RDMA_CM_EVENT_TIMEWAIT_EXIT"};
  static_assert(names.size() == RDMA_CM_EVENT_TIMEWAIT_EXIT + 1);
  return static_cast<std::size_t>(event) < names.size() ? names[event] : "UNKNOWN EVENT";
}
