#include "lib/model/fabric/switch/agent.hpp"

namespace barehca::model::fabric {
namespace {

using transport::PhysicalState;
using transport::port_info;
using Info = Image<transport::PortInfo>;

constexpr u8 unchanged = 0;
constexpr u8 all_widths = 0xff, all_speeds = 0xf;
constexpr u32 mtu_4096 = 5;
constexpr u32 one_data_lane = 1;
constexpr u32 sends_traps = 1U << 3, has_system_image_guid = 1U << 11;

/// How long packets may wait at a port. The model has limits of its own.
constexpr Field<transport::PortInfo> stall_limits{"stall_limits", 40, 15, 8};

void copy(Info& to, const Info& from, std::initializer_list<FieldInfo> fields) {
  for (const FieldInfo& field : fields) field.write_bits(to.bytes.data(), field.read_bits(from.bytes.data()));
}

PhysicalState physical_state(const SwitchPort& port) {
  if (port.state != PortState::down) return PhysicalState::link_up;
  return port.disabled ? PhysicalState::disabled : PhysicalState::polling;
}

Info describe(const SwitchPort& port, u32 number) {
  constexpr LinkMode supported = SwitchPort::supported;
  // A port with no link shows its widest mode at the slowest speed.
  const LinkMode active =
      port.link.mode.widths != 0 ? port.link.mode : LinkMode{std::bit_floor(supported.widths), 1};
  Info info = port.settings;
  info.set(port_info.widths_enabled, port.enabled.widths)
      .set(port_info.widths_supported, supported.widths)
      .set(port_info.width_active, active.widths)
      .set(port_info.speeds_enabled, port.enabled.speeds)
      .set(port_info.speeds_supported, supported.speeds)
      .set(port_info.speed_active, active.speeds)
      .set(port_info.state, static_cast<u8>(port.state))
      .set(port_info.physical_state, physical_state(port))
      .set(port_info.mtu_capability, mtu_4096)
      .set(port_info.vl_capability, one_data_lane)
      .set(port_info.operational_vls, one_data_lane);
  if (number == management_port) {
    info.set(port_info.capability_mask, sends_traps | has_system_image_guid)
        .set(port_info.guids, 1)
        .set(port_info.response_time, transport::response_time_code);
  }
  return info;
}

/// The management port has no link, and so none of a link's settings.
bool set_management_port(SwitchPort& port, const Info& wanted) {
  if (wanted.get(port_info.lid) >= transport::first_multicast_lid ||
      wanted.get(port_info.sm_lid) >= transport::first_multicast_lid) {
    return false;
  }
  copy(port.settings, wanted,
       {port_info.m_key, port_info.m_key_lease, port_info.m_key_protection, port_info.m_key_violations,
        port_info.gid_prefix, port_info.lid, port_info.sm_lid, port_info.sm_service_level,
        port_info.subnet_timeout});
  return true;
}

u8 chosen_modes(u8 wanted, u8 all, u8 supported, u8 current) {
  if (wanted == unchanged) return current;
  return wanted == all ? supported : wanted;
}

LinkMode chosen_link(const SwitchPort& port, const Info& wanted) {
  constexpr LinkMode supported = SwitchPort::supported;
  return {
      chosen_modes(wanted.get(port_info.widths_enabled), all_widths, supported.widths, port.enabled.widths),
      chosen_modes(wanted.get(port_info.speeds_enabled), all_speeds, supported.speeds, port.enabled.speeds)};
}

/// Asking again for Armed or Active is allowed, since a manager repeats a Set whose answer was lost.
bool may_move(PortState from, PortState to) {
  if (to == PortState::down) return true;
  if (to == PortState::armed) return from == PortState::init || from == to;
  return to == PortState::active && from >= PortState::armed;
}

bool is_valid(const SwitchPort& port, const Info& wanted) {
  const u8 state = wanted.get(port_info.state);
  const LinkMode link = chosen_link(port, wanted);
  const u32 mtu = wanted.get(port_info.neighbour_mtu);
  return (state == unchanged || may_move(port.state, PortState{state})) &&
         wanted.get(port_info.physical_state) <= PhysicalState::disabled &&
         wanted.get(port_info.link_down_default) <= static_cast<u8>(PhysicalState::polling) &&
         (link.widths & ~SwitchPort::supported.widths) == 0 &&
         (link.speeds & ~SwitchPort::supported.speeds) == 0 && mtu != 0 && mtu <= mtu_4096 &&
         wanted.get(port_info.operational_vls) <= one_data_lane;
}

bool set_external_port(Ports& ports, u32 number, const Info& wanted) {
  SwitchPort& port = ports[number];
  if (!is_valid(port, wanted)) return false;
  port.enabled = chosen_link(port, wanted);
  copy(port.settings, wanted, {port_info.neighbour_mtu, port_info.error_thresholds, stall_limits});
  if (wanted.get(port_info.link_down_default) != unchanged) {
    copy(port.settings, wanted, {port_info.link_down_default});
  }

  const u8 state = wanted.get(port_info.state);
  const PhysicalState physical = wanted.get(port_info.physical_state);
  if (physical != PhysicalState::unchanged) port.disabled = physical == PhysicalState::disabled;
  if (physical != PhysicalState::unchanged || PortState{state} == PortState::down) {
    ports.retrain(number);
  } else if (state != unchanged) {
    ports.set_state(number, PortState{state});
  }
  return true;
}

}  // namespace

MadStatus answer_port_info(Ports& ports, const Query& query) {
  const u32 number = query.modifier & 0xff;  // higher bits announce extensions that this switch lacks
  if (number > last_port) return MadStatus::invalid_value;
  const Info wanted = Info::from(query.data);
  const bool done = !query.set || (number == management_port ? set_management_port(ports[number], wanted)
                                                             : set_external_port(ports, number, wanted));
  describe(ports[number], number).set(port_info.local_port, query.arrival_port).copy_to(query.data);
  return done ? MadStatus::success : MadStatus::invalid_value;
}

}  // namespace barehca::model::fabric
