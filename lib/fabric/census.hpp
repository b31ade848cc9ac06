#pragma once

#include "lib/fabric/messenger.hpp"

namespace barehca::fabric {

/// A card's port that has been given a LID.
struct EndPort {
  Gid gid;
  Lid lid;
  u32 mtu;
  u32 rate_mbps;
  u8 switch_port = 0;  ///< 0 for this card's own, and on a cable.
};

/// The ports of a subnet of one cable or one switch.
struct Census {
  std::vector<EndPort> ports;
  u32 multicast_lids = 0;    ///< How many the subnet forwards.
  bool is_complete = false;  ///< Every port answered.

  /// Null if there is none.
  [[nodiscard]] const EndPort* find(Lid lid) const;
  [[nodiscard]] const EndPort* find(const Gid& gid) const;
};

/// A port that does not answer stays as it is in `earlier`. Throws SweepFailed.
Job<Census> take_census(Messenger& messenger, Census earlier);

}  // namespace barehca::fabric
