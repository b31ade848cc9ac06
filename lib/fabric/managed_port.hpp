#pragma once

#include "lib/fabric/messenger.hpp"

namespace barehca::fabric {

/// One port of any node, as last read or set. The Jobs throw SweepFailed.
class ManagedPort {
 public:
  /// On a card, port 0 is the one that `path` arrives at.
  ManagedPort(Messenger& messenger, Path path, u8 number)
      : messenger_{&messenger}, path_{path}, number_{number} {}

  Job<> read();

  /// For reading many at once.
  [[nodiscard]] Mad read_request() const;
  void take(const Mad& response) { info_ = data_of<mad::PortInfo>(response); }

  [[nodiscard]] PortState state() const { return info_.get(mad::port_info.state); }
  [[nodiscard]] Lid lid() const { return info_.get(mad::port_info.lid); }
  [[nodiscard]] Lid manager_lid() const { return info_.get(mad::port_info.sm_lid); }
  [[nodiscard]] u64 gid_prefix() const { return info_.get(mad::port_info.gid_prefix); }
  [[nodiscard]] u32 mtu() const { return mad::mtu_bytes(info_.get(mad::port_info.neighbour_mtu)); }
  [[nodiscard]] u32 rate_mbps() const;

  /// A full subnet manager runs here. An SM LID proves nothing: it outlives the manager that set it.
  [[nodiscard]] bool hosts_manager() const { return has_capability(mad::capability_is_sm); }

  /// Everything that a card's port needs before it is armed.
  Job<> configure_card(Lid lid, Lid manager, const ManagedPort& far_end);
  Job<> configure_switch_port(const ManagedPort& far_end);
  Job<> address_switch(Lid lid, Lid manager);

  /// Names the port's manager, and tells its clients to repeat their multicast joins.
  Job<> introduce_manager(Lid manager);

  /// These send nothing if it is so already.
  Job<> set_manager(Lid manager);
  Job<> advance_to(PortState state);

 private:
  using Info = Image<mad::PortInfo>;

  [[nodiscard]] bool has_capability(u32 bit) const {
    return (info_.get(mad::port_info.capability_mask) & bit) != 0;
  }

  [[nodiscard]] Info unchanged() const;
  [[nodiscard]] Info with_link_to(const ManagedPort& far_end) const;
  Job<> set(Info wanted);
  Job<> add_default_pkey();

  Messenger* messenger_;
  Path path_;
  u8 number_;
  Info info_;
};

}  // namespace barehca::fabric
