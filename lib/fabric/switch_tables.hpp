#pragma once

#include "lib/fabric/messenger.hpp"

namespace barehca::fabric {

/// The forwarding tables of the switch at the end of the cable. The Jobs throw SweepFailed.
///
/// Every port of the switch has a LID, whether or not a card is there, and every multicast LID goes to every
/// port. So the tables never change as cards come and go, and any manager would write the same.
class SwitchTables {
 public:
  SwitchTables(Messenger& messenger, u8 ports) : messenger_{messenger}, ports_{ports} {}

  Job<> read();

  /// Keeps the LIDs that were read, whoever assigned them.
  Job<> program();

  /// The switch's note that a link has come or gone, and its clearing.
  [[nodiscard]] bool ports_have_changed() const { return info_.get(mad::switch_info.ports_changed); }
  Job<> acknowledge_changes() { return set_info(true); }

  /// How many program() sends to every port.
  [[nodiscard]] u32 multicast_lids() const;

  /// Port 0 is the switch itself.
  [[nodiscard]] std::optional<Lid> lid_of(u8 port) const;
  [[nodiscard]] std::optional<u8> port_of(Lid lid) const;

 private:
  void assign_missing_lids();
  [[nodiscard]] std::vector<Mad> unicast_requests(mad::Method method) const;
  [[nodiscard]] std::vector<Mad> multicast_requests() const;
  Job<> set_info(bool acknowledge);

  Messenger& messenger_;
  u8 ports_;
  Image<mad::SwitchInfo> info_;
  std::vector<u8> port_by_lid_;
};

}  // namespace barehca::fabric
