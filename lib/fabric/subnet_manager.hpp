#pragma once

#include <deque>

#include "lib/fabric/link_manager.hpp"

namespace barehca::fabric {

/// Makes ports active that are cabled straight to another card. It does not announce itself as a subnet
/// manager and leaves active ports alone, so a full one that starts later simply takes over.
class SubnetManager : Immovable {
 public:
  SubnetManager(agent::MadService& service, u8 ports, const Log& log);

  /// Call it after the agent has made progress. Returns when it next has something to do.
  Instant progress(Instant now);

 private:
  std::deque<LinkManager> links_;
};

}  // namespace barehca::fabric
