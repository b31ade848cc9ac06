#pragma once

#include "lib/fabric/survey.hpp"
#include "lib/fabric/sweep.hpp"
#include "lib/fabric/switch_tables.hpp"

namespace barehca::fabric {

/// Manages a subnet of one switch, together with the others of its kind there.
///
/// The manager in charge is the one whose LID the switch holds as its SM LID. The others check on it at
/// every sweep, and write their own LID there if it is gone; the last to write wins. Each brings its own
/// port up, so that none waits for another process. The one in charge does that for cards without a manager.
class SwitchManager : Immovable {
 public:
  /// The time that a new card's own manager has before the one in charge looks at its port.
  static constexpr Duration head_start = std::chrono::milliseconds{20};

  /// Throws SweepFailed if no switch could have described itself so.
  SwitchManager(Messenger& messenger, const Image<mad::NodeInfo>& switch_node);

  Job<Outcome> sweep();

  /// A trap has come.
  void note_change() { ports_are_tended_ = false; }

 private:
  enum class Incumbent : u8 { nobody, self, built_in, foreign };

  Job<Incumbent> find_incumbent();
  Job<Outcome> take_charge();
  Job<bool> bring_up_own_port();
  Job<Outcome> tend_ports();
  [[nodiscard]] Lid lid_for(u8 port) const;
  Job<> arm(Cabled& cable);
  Job<> tend(Cabled& cable);

  Messenger& messenger_;
  const u8 ports_;
  ManagedPort switch_{messenger_, Path::neighbour(), 0};
  SwitchTables tables_{messenger_, ports_};
  Cabled own_;
  u64 sets_heard_ = 0;
  bool in_charge_ = false;
  bool ports_are_tended_ = false;
  bool has_predecessors_lid_ = false;  // so that no port can tell that its manager has changed
};

}  // namespace barehca::fabric
