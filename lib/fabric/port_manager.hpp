#pragma once

#include "lib/base/log.hpp"
#include "lib/fabric/link_manager.hpp"
#include "lib/fabric/switch_manager.hpp"

namespace barehca::fabric {

/// Finds what one port is cabled to, and runs the sweeps of the manager for that while the link lasts.
class PortManager : Immovable {
 public:
  PortManager(agent::MadService& service, u8 port, const Log& log) : messenger_{service, port}, log_{log} {}

  /// Returns when it next has something to do, unless a response or a change of the port comes first.
  Instant progress(Instant now);

  void note_trap();

  /// The manager in charge has left a request unanswered, and may be gone.
  void check_incumbent();

  /// Whether the port's manager is this one, and no other has been seen.
  [[nodiscard]] bool is_in_charge() const;

 private:
  [[nodiscard]] bool has_nothing_to_do() const;
  Job<Outcome> sweep();
  void finish_sweep(Instant now);
  void start_over();

  Messenger messenger_;
  const Log& log_;
  std::optional<LinkManager> link_;
  std::optional<SwitchManager> switch_;
  std::optional<Job<Outcome>> sweep_;

  PortState state_ = PortState::down;
  Lid manager_lid_{};
  Instant resume_at_{};
  Duration retry_pause_{};
  bool sweep_soon_ = false;
  bool has_swept_ = false;
  bool stood_down_ = false;
};

}  // namespace barehca::fabric
