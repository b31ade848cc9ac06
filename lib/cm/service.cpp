#include "lib/cm/service.hpp"

#include <random>

#include "lib/base/fail.hpp"
#include "lib/cm/arrival.hpp"
#include "lib/cm/ip_service.hpp"
#include "lib/subnet/subnet.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::cm {

namespace mad = wire::mad;

Service::Service(detail::DeviceObject& device)
    : device_{device},
      engine_{device.loop.agent(), device.info, [&device] { return device.loop.now(); },
              std::random_device{}()} {
  agent::MadService& mads = device.loop.agent();
  for (u8 port = 1; port <= device.info.ports; ++port) {
    mads.set_capability(port, mad::capability_connection_manager, true);
  }
  mads.serve(mad::Class::connection, [this](const Mad& packet, const Route& sender) {
    const bool asks_about_class = packet.get(mad::header.method) == mad::Method::get;
    return !asks_about_class && engine_.receive(packet, sender);
  });
}

ConnectionId Service::connect(Inbox& inbox, const QpDescription& qp, const Target& target,
                              const ConnectionOptions& options) {
  if (const PortState state = device_.loop.agent().status(qp.port).info.state; state != PortState::active) {
    fail(std::errc::network_down, "{}: port {} is in state {}; call wait_active() on it before connecting",
         device_.info.name, qp.port, describe(state));
  }
  ConnectionInfo info{.transport = qp.transport,
                      .service_id = target.service_id.value_or(0),
                      .peer_address = target.address,
                      .port = qp.port,
                      .pkey_index = target.path ? pkey_index_of(qp.port, target.path->pkey) : qp.pkey_index};
  if (target.address) {
    info.service_id = service_id_of(target.port_space, qp.transport, target.address->port);
    info.local_address = target.source ? *target.source : source_for(qp.port, target.address->ip);
  }
  const Search search{.id = engine_.connect(inbox, info, qp, options),
                      .port = qp.port,
                      .options = {.pkey_index = info.pkey_index, .service_id = info.service_id},
                      .patience = options.message_timeout * (options.message_retries + 1)};
  try {
    if (target.path) {
      send_request(search.id, *target.path);
    } else if (target.gid) {
      find_path(search, *target.gid);
    } else if (target.address) {
      find_gid(search, target.address->ip);
    }
  } catch (...) {
    engine_.release(search.id);
    throw;
  }
  return search.id;
}

u16 Service::pkey_index_of(u8 port, u16 pkey) const {
  std::optional<u16> other_membership;
  for (u32 index = 0; index < device_.info.limits.pkeys; ++index) {
    const u16 held = device_.loop.agent().pkey(port, index);
    if (!same_partition(held, pkey)) continue;
    if (held == pkey) return static_cast<u16>(index);
    other_membership = static_cast<u16>(index);
  }
  if (other_membership) return *other_membership;
  fail(std::errc::invalid_argument,
       "port {} is not in the path's partition {:#06x}; find the path from this port", port, pkey);
}

SocketAddress Service::source_for(u8 port, const IpAddress& destination) {
  SocketAddress source{.port = ephemeral_port(sources_chosen_++)};
  if (destination.v4()) {
    const std::optional<IpInterface> own = device_.service<subnet::Subnet>()->ip(port);
    source.ip = own ? own->address : IpAddress::from_v4(0);
  }
  return source;
}

void Service::find_gid(const Search& search, const IpAddress& address) {
  const auto found = [this, search](const subnet::Result<Gid>& result) {
    if (const auto* error = std::get_if<Error>(&result)) return abandon(search.id, Cause::no_address, *error);
    try {
      find_path(search, std::get<Gid>(result));
    } catch (const std::exception& error) {
      abandon(search.id, Cause::no_path, error);
    }
  };
  device_.service<subnet::Subnet>()->resolve(search.port, address, search.patience, found);
}

void Service::find_path(const Search& search, const Gid& gid) {
  const auto found = [this, id = search.id](const subnet::Result<PathRecord>& result) {
    if (const auto* error = std::get_if<Error>(&result)) return abandon(id, Cause::no_path, *error);
    try {
      send_request(id, std::get<PathRecord>(result));
    } catch (const std::exception& error) {
      abandon(id, Cause::failed, error);
    }
  };
  device_.service<subnet::Subnet>()->find_path(search.port, gid, search.options, search.patience, found);
}

void Service::send_request(ConnectionId id, const PathRecord& path) {
  engine_.with(id, [&](Session& session) {
    if (session.state() == Session::State::resolving) session.send_request(path);
  });
  device_.loop.wake();  // this step may have asked the engine already when it is next due
}

void Service::abandon(ConnectionId id, Cause cause, const std::exception& error) {
  const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  if (lacks_memory) cause = Cause::failed;
  device_.log(LogLevel::info, "connection {} was not made: {}", value_of(id),
              lacks_memory ? "the process ran out of memory while looking for the peer" : error.what());
  engine_.with(id, [&](Session& session) { session.end(cause); });
}

Instant Service::progress(Instant /*now*/) { return engine_.progress(); }

void Service::on_event(const Event& event) {
  if (event.kind == EventKind::port_down) {
    engine_.end_each(Cause::port_down, [&](const ConnectionInfo& info) { return info.port == event.number; });
  } else if (event.kind == EventKind::port_lid_changed) {
    const PortInfo port = device_.loop.agent().status(static_cast<u8>(event.number)).info;
    engine_.end_each(Cause::port_down, [&](const ConnectionInfo& info) {
      const Lid used = info.path.source_lid;
      return info.port == event.number && used != Lid{} && !answers_to(port, used);
    });
  }
}

void Service::on_card_failed(const std::string& /*reason*/) { engine_.note_card_failed(); }

}  // namespace barehca::cm
