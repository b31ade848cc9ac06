#include "lib/fabric/subnet_manager.hpp"

#include <algorithm>

namespace barehca::fabric {

SubnetManager::SubnetManager(agent::MadService& service, u8 ports, const Log& log) {
  for (u8 port = 1; port <= ports; ++port) links_.emplace_back(service, port, log);

  // A card repeats a trap until its subnet manager represses it.
  service.serve(mad::Class::lid_routed, [&service](mad::Mad packet, const agent::Route& sender) {
    if (packet.get(mad::header.method) != mad::Method::trap) return false;
    service.send(packet.set(mad::header.method, mad::Method::trap_repress), sender);
    return true;
  });
}

Instant SubnetManager::progress(Instant now) {
  Instant due = Instant::max();
  for (LinkManager& link : links_) due = std::min(due, link.progress(now));
  return due;
}

}  // namespace barehca::fabric
