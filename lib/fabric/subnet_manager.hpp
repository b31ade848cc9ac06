#pragma once

#include <deque>

#include "lib/fabric/port_manager.hpp"

namespace barehca::fabric {

/// Makes ports active that are cabled to another card, or to a subnet's only switch. It does not announce
/// itself as a subnet manager and never changes an active port's LID, so a full one that starts later simply
/// takes over.
class SubnetManager : Immovable {
 public:
  SubnetManager(agent::MadService& service, u8 ports, const Log& log);

  /// Call it after the agent has made progress. Returns when it next has something to do.
  Instant progress(Instant now);

 private:
  std::deque<PortManager> ports_;
};

}  // namespace barehca::fabric
