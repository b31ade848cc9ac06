#pragma once

#include "lib/fabric/messenger.hpp"
#include "lib/fabric/sweep.hpp"

namespace barehca::fabric {

/// Takes the two ends of a cable between cards from init to active. Both ends may run this: the lower GUID
/// leads, and both would choose the same LIDs.
class LinkManager : Immovable {
 public:
  explicit LinkManager(Messenger& messenger) : messenger_{messenger} {}

  Job<Outcome> sweep(Image<mad::NodeInfo> peer_node);

 private:
  Messenger& messenger_;
  std::optional<u64> requests_heard_;
};

}  // namespace barehca::fabric
