#pragma once

#include "lib/model/fabric/shared/backplane.hpp"
#include "lib/model/transport/management/layout.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::fabric {

using transport::PortState;

/// A port's counters, as the switch sees its traffic.
struct Counts {
  u64 link_downs = 0;
  u64 receive_errors = 0;
  u64 relay_errors = 0;
  u64 transmit_discards = 0;
  u64 vl15_dropped = 0;
  u64 transmit_words = 0;
  u64 receive_words = 0;
  u64 transmit_packets = 0;
  u64 receive_packets = 0;
};

struct SwitchPort {
  static constexpr LinkMode supported{.widths = 0x3, .speeds = 0x7};

  PortState state = PortState::down;
  bool occupied = false;
  bool disabled = false;
  LinkMode enabled = supported;
  Training link;
  Image<transport::PortInfo> settings;  // what a manager has set, and only reads back
  Counts counted;                       // by the switch itself
  Counts cleared;                       // the totals when each was last cleared
};

/// The links and logical states of a switch's ports, which it publishes for the senders.
class Ports : Immovable {
 public:
  explicit Ports(Backplane& backplane);

  SwitchPort& operator[](u32 port) { return ports_.at(port); }

  void set_occupied(u32 port, bool occupied);
  void set_state(u32 port, PortState state);

  /// Trains the link again if the card has asked for that.
  void follow_card(u32 port);
  void retrain(u32 port);

  /// Since the switch started.
  [[nodiscard]] Counts totals(u32 port);

  /// Whether a link has come or gone since the last call.
  bool take_change() { return std::exchange(changed_, false); }

 private:
  void drop_link(u32 port);

  Backplane& backplane_;
  PerPort<SwitchPort> ports_;
  bool changed_ = false;
};

}  // namespace barehca::model::fabric
