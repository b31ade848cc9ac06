#pragma once

#include <deque>

#include "lib/fabric/administrator.hpp"
#include "lib/fabric/port_manager.hpp"

namespace barehca::fabric {

/// Makes ports active that are cabled to another card, or to a subnet's only switch, and administers them. It
/// does not announce itself as a subnet manager and never changes an active port's LID, so a full one that
/// starts later simply takes over.
class SubnetManager : Immovable {
 public:
  SubnetManager(agent::MadService& service, u8 ports, const Log& log);

  /// Call it after the agent has made progress. Returns when it next has something to do.
  Instant progress(Instant now);

  /// The port's manager has left a request unanswered. This one takes over if that was a built-in one and is
  /// gone.
  void check_incumbent(u8 port) { ports_.at(port - 1U).manager.check_incumbent(); }

 private:
  struct PerPort {
    PerPort(agent::MadService& service, u8 port, const Log& log)
        : manager{service, port, log}, administrator{service, port} {}

    PortManager manager;
    Administrator administrator;
  };

  std::deque<PerPort> ports_;
};

}  // namespace barehca::fabric
