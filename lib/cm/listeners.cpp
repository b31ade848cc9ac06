#include "lib/cm/listeners.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/cm/ip_service.hpp"

namespace barehca::cm {

Listening& Listeners::add(ConnectionId id, Inbox& inbox, const ListenOptions& options) {
  Listening wanted{.id = id,
                   .service_id = options.service_id.value_or(0),
                   .address = options.address,
                   .transport = options.transport,
                   .inbox = &inbox,
                   .backlog = options.backlog};
  if (wanted.address) {
    if (wanted.address->port == 0) wanted.address->port = free_port(options, value_of(id));
    wanted.service_id = service_id_of(options.port_space, options.transport, wanted.address->port);
  }
  if (collides(wanted)) {
    fail(std::errc::address_in_use, "{} has a listener already; destroy that one, or listen elsewhere",
         wanted.address ? wanted.address->text() : fmt::format("service {:#x}", wanted.service_id));
  }
  return by_service_.emplace(wanted.service_id, wanted)->second;
}

void Listeners::remove(const Listening& listening) noexcept {
  const auto [first, last] = by_service_.equal_range(listening.service_id);
  by_service_.erase(
      std::find_if(first, last, [&](const auto& entry) { return &entry.second == &listening; }));
}

bool Listeners::is_by_address(u64 service_id) const {
  const auto found = by_service_.find(service_id);
  return found != by_service_.end() && found->second.address;
}

Listening* Listeners::find(u64 service_id, const std::optional<IpAddress>& destination) {
  const auto [first, last] = by_service_.equal_range(service_id);
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    const std::optional<SocketAddress>& address = entry.second.address;
    return !address || (destination && covers(address->ip, *destination));
  });
  return found != last ? &found->second : nullptr;
}

u16 Listeners::free_port(const ListenOptions& options, u64 first_try) const {
  for (u32 tried = 0; tried < ephemeral_ports; ++tried) {
    const u16 port = ephemeral_port(first_try + tried);
    if (!by_service_.contains(service_id_of(options.port_space, options.transport, port))) return port;
  }
  fail(std::errc::address_in_use, "all {} free ports have listeners; destroy some, or name a port",
       ephemeral_ports);
}

bool Listeners::collides(const Listening& wanted) const {
  const auto [first, last] = by_service_.equal_range(wanted.service_id);
  return std::any_of(first, last, [&](const auto& entry) {
    const std::optional<SocketAddress>& taken = entry.second.address;
    return !taken || !wanted.address || covers(taken->ip, wanted.address->ip) ||
           covers(wanted.address->ip, taken->ip);
  });
}

}  // namespace barehca::cm
