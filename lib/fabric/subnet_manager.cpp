#include "lib/fabric/subnet_manager.hpp"

#include <algorithm>

namespace barehca::fabric {

SubnetManager::SubnetManager(agent::MadService& service, u8 ports, const Log& log) {
  for (u8 port = 1; port <= ports; ++port) ports_.emplace_back(service, port, log);

  // A node repeats a trap until its subnet manager represses it.
  service.serve(mad::Class::lid_routed, [this, &service](mad::Mad packet, const agent::Route& sender) {
    if (packet.get(mad::header.method) != mad::Method::trap) return false;
    service.send(packet.set(mad::header.method, mad::Method::trap_repress), sender);
    PerPort& port = ports_.at(sender.port - 1U);
    port.manager.note_trap();
    port.administrator.note_change();
    return true;
  });

  service.serve(mad::Class::subnet_administration,
                [this](const mad::Mad& packet, const agent::Route& sender) {
                  PerPort& port = ports_.at(sender.port - 1U);
                  if (!port.manager.is_in_charge()) return false;
                  port.administrator.take(packet, sender);
                  return true;
                });
}

Instant SubnetManager::progress(Instant now) {
  Instant due = Instant::max();
  for (PerPort& port : ports_) {
    due = std::min(due, port.manager.progress(now));
    if (port.manager.is_in_charge()) {
      port.administrator.progress();
    } else {
      port.administrator.forget();
    }
  }
  return due;
}

}  // namespace barehca::fabric
