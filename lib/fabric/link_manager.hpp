#pragma once

#include "lib/agent/service.hpp"
#include "lib/base/log.hpp"

namespace barehca::fabric {

namespace mad = wire::mad;

/// Takes the two ends of one cable from init to active, in sweeps. A sweep is a fixed list of steps, each
/// at most one request; any failure ends it, and the next starts afresh from what the ports then say.
/// Both ends may run this: the lower GUID leads, and both would choose the same LIDs.
class LinkManager : Immovable {
 public:
  LinkManager(agent::MadService& service, u8 port, const Log& log);

  /// Returns when it next has something to do, unless a response or a change of the port comes first.
  Instant progress(Instant now);

 private:
  /// What a sweep has learnt of one end.
  struct End {
    Image<mad::NodeInfo> node;
    Image<mad::PortInfo> port;
    mad::Mad pkeys;
  };

  struct Step {
    void (LinkManager::*run)(End&);
    End LinkManager::*end;
  };
  static std::span<const Step> steps();

  void read_node(End& end);
  void require_adapter(End& end);
  void read_port(End& end);
  void require_no_manager(End& end);
  void give_way_to(End& end);
  void assign_address(End& end);
  void read_pkeys(End& end);
  void add_default_pkey(End& end);
  void map_service_levels(End& end);
  void arm(End& end);
  void activate(End& end);

  [[nodiscard]] bool leads(const End& end) const;
  [[nodiscard]] Lid lid_for(const End& end) const;
  void advance_state(End& end, PortState state);
  void set_port(End& end, const Image<mad::PortInfo>& wanted);
  [[nodiscard]] mad::Mad request_to(const End& end, mad::Method method, mad::Attribute attribute) const;
  void ask(const mad::Mad& request, std::function<void(const mad::Mad&)> keep = {});
  void end_sweep(Duration pause);
  void back_off();
  void stand_down(const char* reason);

  agent::MadService& service_;
  const u8 port_;
  const Log& log_;

  End local_;
  End peer_;
  Instant now_{};
  Instant resume_at_{};
  Duration retry_pause_{};
  u64 sweep_ = 0;  // tells late responses from those that are waited for
  std::size_t next_step_ = 0;
  bool waiting_ = false;
  bool stood_down_ = false;
  std::optional<u64> requests_heard_;
};

}  // namespace barehca::fabric
