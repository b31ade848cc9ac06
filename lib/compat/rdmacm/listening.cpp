#include "lib/compat/rdmacm/listening.hpp"

#include <algorithm>

#include "lib/compat/rdmacm/host.hpp"

namespace barehca::rdmacm {
namespace {

std::shared_ptr<Service> start_service(Id& id) {
  const std::uint64_t number = service_id(id.ps, id.source.port);
  if (const auto others = id.host.bindings.listeners(number); !others.empty()) {
    require(others.front()->qp_type == id.qp_type, EADDRINUSE);
    return others.front()->service;
  }
  ListenOptions options{.transport = id.transport(), .backlog = backlog_limit};
  if (id.source.is_gid()) {
    options.service_id = number;
  } else {
    options.address = SocketAddress{.port = id.source.port};
    options.port_space = PortSpace{static_cast<std::uint16_t>(id.ps)};
  }
  auto service = std::make_shared<Service>();
  service->listener = id.host.manager().listen(options);
  service->entry.emplace(id.host.directory, number, id.host.port()->gid(), id.host.watches);
  return service;
}

bool hears(const Id& listener, const Place& dialled) {
  const Place& bound = listener.source;
  if (!bound.is_any()) return bound.ip == dialled.ip;
  return bound.family == dialled.family || (bound.family == AF_INET6 && !listener.own_family_only);
}

}  // namespace

bool is_own(const Host& host, const Place& place) {
  return place.is_loopback() ||
         (place.is_gid() ? place.ip.bytes == host.port()->gid() : place.ip == host.ip());
}

void warn_of_missing_address(const char* purpose, const Place& place) {
  warn(std::string{"cannot "} + purpose + " " + place.ip.text() +
       ", as the card has no IP address; give it one with barehca run --ip ADDRESS/PREFIX");
}

void bind_id(Id& id, const Place& place) {
  require(id.stage == Stage::idle);
  if (!place.is_any() && !is_own(id.host, place)) {
    if (!id.host.ip() && place.family == AF_INET) warn_of_missing_address("bind to", place);
    refuse(EADDRNOTAVAIL);
  }
  id.set_source(id.host.bindings.bind(id, place));
  id.stage = Stage::bound;
  if (!place.is_any()) id.attach();
}

Id* listener_for(const Host& host, const ConnectionInfo& request) {
  const std::vector<Id*> listeners = host.bindings.listeners(request.service_id);
  if (listeners.empty()) return nullptr;
  if (!request.local_address) return listeners.front();
  const Place dialled = Place::of(*request.local_address);
  const bool shares_loopback = dialled.is_loopback() && host.directory.is_shared();
  // On a real fabric, a loopback address is not for other hosts to dial.
  if (dialled.is_loopback() && !shares_loopback && request.path.destination_lid != request.path.source_lid)
    return nullptr;
  const auto found = std::ranges::find_if(listeners, [&](const Id* id) { return hears(*id, dialled); });
  if (found != listeners.end()) return *found;
  return shares_loopback ? listeners.front() : nullptr;
}

}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_bind_addr(rdma_cm_id* id, sockaddr* addr) {
  return control(id, [&](Id& unbound) { bind_id(unbound, Place::of(addr)); });
}

int rdma_listen(rdma_cm_id* id, int /*backlog*/) {
  return control(id, [&](Id& listener) {
    if (listener.stage == Stage::idle) bind_id(listener, {});
    require(listener.stage == Stage::bound);
    listener.host.bindings.require_alone(listener);
    listener.service = start_service(listener);
    listener.stage = Stage::listening;
  });
}
