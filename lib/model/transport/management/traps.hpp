#pragma once

#include "lib/model/core/world.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::transport {

class Port;

/// The traps of one port. Each arrives on the port's own QP0 from LID 0, for the host to forward to the
/// subnet manager, and comes again until it is repressed. None is raised while there is no manager.
class Traps : Immovable {
 public:
  static constexpr Duration repeat_interval = std::chrono::seconds{1};

  Traps(World& world, Port& port);

  void capabilities_changed();
  void bad_m_key(const Mad& request, u16 source_lid);
  void repress(u64 transaction);
  void clear();

 private:
  enum Kind : u8 { capability_change, m_key_violation, kinds };

  void raise(Kind kind, ConstBytes details);
  void send_all();

  Port& port_;
  std::array<std::optional<Mad>, kinds> pending_;
  u64 transactions_ = 0;
  Task task_;
};

}  // namespace barehca::model::transport
