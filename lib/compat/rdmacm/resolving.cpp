#include "lib/compat/rdmacm/resolving.hpp"

#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/listening.hpp"
#include "lib/compat/rdmacm/multicast.hpp"

namespace barehca::rdmacm {
namespace {

Timeout patience_for(int timeout_ms) {
  return std::max<Timeout>(std::chrono::milliseconds{timeout_ms}, least_patience);
}

/// The address that the peer is told, where the program has named none.
IpAddress source_for(const Id& id) {
  const Place& to = id.destination;
  if (to.is_loopback()) return to.loopback().ip;
  if (to.is_gid()) return {id.host.port()->gid()};
  return to.ip.v4() ? id.host.ip().value_or(id.source.ip) : id.source.ip;
}

Host::Finish address_found(const Gid& gid, bool is_a_guess = false) {
  return [gid, is_a_guess](Id& id) {
    id.set_peer(gid);
    id.peer_is_a_guess = is_a_guess;
    id.stage = Stage::address_resolved;
    id.post(RDMA_CM_EVENT_ADDR_RESOLVED);
  };
}

void address_not_found(Id& id, int error) {
  id.stage = Stage::bound;
  id.post(RDMA_CM_EVENT_ADDR_ERROR, -error);
}

Host::Lookup own_address_lookup(const Id& id) {
  return [&directory = id.host.directory, to = id.destination, space = id.ps](Port& port) {
    const std::optional<Gid> gid = find_own_listener(directory, to, space);
    return gid ? address_found(*gid) : address_found(port.gid(), directory.is_shared());
  };
}

// Where several processes have the address, ARP would find any one of them.
Host::Lookup other_address_lookup(const Id& id, Timeout patience) {
  return [&directory = id.host.directory, to = id.destination, space = id.ps, patience](Port& port) {
    const std::optional<Gid> gid = directory.find(to.ip, service_id(space, to.port));
    if (gid) return address_found(*gid);
    if (!port.ip() && to.ip.v4()) warn_of_missing_address("reach", to);
    require(port.ip() && to.ip.v4(), ENETUNREACH);
    return address_found(port.resolve(to.ip, patience));
  };
}

void resolve_address(Id& id, const sockaddr* source, const Place& to, Timeout patience) {
  if (id.stage == Stage::idle) {
    const bool named = source != nullptr && source->sa_family != AF_UNSPEC;
    const Place from = named ? Place::of(source) : to.family == AF_INET ? Place{} : Place{to.family, {}};
    require(from.family == to.family);
    bind_id(id, from);
  }
  require(id.stage == Stage::bound && id.source.family == to.family);
  id.attach();
  id.set_destination(to.is_any() ? to.loopback() : to);
  if (id.source.is_any()) id.set_source({to.family, source_for(id), id.source.port});

  const Place& place = id.destination;
  if (place.is_multicast()) return address_found(group_gid(id, place))(id);
  if (place.is_gid() && !place.is_loopback()) return address_found(place.ip.bytes)(id);
  id.host.in_background(id,
                        is_own(id.host, place) ? own_address_lookup(id) : other_address_lookup(id, patience),
                        address_not_found);
  id.stage = Stage::resolving_address;
}

void resolve_route(Id& id, Timeout patience) {
  require(id.stage == Stage::address_resolved);
  const PathOptions options{.service_id = service_id(id.ps, id.destination.port)};
  const auto lookup = [peer = id.peer, patience, options](Port& port) -> Host::Finish {
    return [path = port.find_path(peer, patience, options)](Id& resolved) { route_found(resolved, path); };
  };
  id.host.in_background(id, lookup, [](Id& failed, int error) {
    failed.stage = Stage::address_resolved;
    failed.post(RDMA_CM_EVENT_ROUTE_ERROR, -error);
  });
  id.stage = Stage::resolving_route;
}

}  // namespace

std::optional<Gid> find_own_listener(const Directory& directory, const Place& place, rdma_port_space space) {
  const std::uint64_t service = service_id(space, place.port);
  return place.is_loopback() ? directory.find_anywhere(service) : directory.find(place.ip, service);
}

void route_found(Id& id, const PathRecord& path) {
  id.set_path(path);
  id.stage = Stage::route_resolved;
  id.post(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_resolve_addr(rdma_cm_id* id, sockaddr* src_addr, sockaddr* dst_addr, int timeout_ms) {
  return control_and_complete(id, [&](Id& asking) {
    resolve_address(asking, src_addr, Place::of(dst_addr), patience_for(timeout_ms));
  });
}

int rdma_resolve_route(rdma_cm_id* id, int timeout_ms) {
  return control_and_complete(id, [&](Id& asking) { resolve_route(asking, patience_for(timeout_ms)); });
}
