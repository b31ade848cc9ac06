#pragma once

#include "lib/model/fabric/switch/layout.hpp"
#include "lib/model/fabric/switch/ports.hpp"

namespace barehca::model::fabric {

using transport::Mad;

/// One Get or Set. `data` holds the request's attribute, and is overwritten with the answer's.
struct Query {
  u32 arrival_port;
  bool set;
  u32 modifier;
  u8* data;
};

MadStatus answer_port_info(Ports& ports, const Query& query);
MadStatus answer_performance(Ports& ports, transport::PerformanceAttribute attribute, const Query& query);

/// A switch's subnet management and performance agents.
class SwitchAgent : Immovable {
 public:
  static constexpr u64 guid = 0x0002c903'00000010;

  SwitchAgent(Ports& ports, Forwarding& forwarding);

  /// Nothing for a packet that gets no response.
  std::optional<Mad> answer(u32 arrival_port, const Mad& request);

  void note_port_change();

  /// The trap that the subnet manager has yet to repress.
  [[nodiscard]] const std::optional<Mad>& trap() const { return trap_; }

  [[nodiscard]] u16 lid() const { return ports_[management_port].settings.get(transport::port_info.lid); }
  [[nodiscard]] u16 manager_lid() const {
    return ports_[management_port].settings.get(transport::port_info.sm_lid);
  }

 private:
  bool passes_m_key(const Mad& request, bool& hide_key);
  MadStatus execute(u32 arrival_port, u8* mad);
  MadStatus answer_subnet(SwitchAttribute attribute, const Query& query);
  MadStatus switch_information(const Query& query);
  MadStatus partitions(const Query& query);
  MadStatus unicast_block(const Query& query);
  MadStatus multicast_block(const Query& query);

  Ports& ports_;
  Forwarding& forwarding_;
  Image<SwitchInfo> settings_;
  std::array<u8, 16> pkeys_{0xff, 0xff};
  std::optional<Mad> trap_;
  u64 traps_raised_ = 0;
};

}  // namespace barehca::model::fabric
