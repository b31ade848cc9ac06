#include <algorithm>

#include "lib/model/transport/management/agent.hpp"
#include "lib/model/transport/rules.hpp"

namespace barehca::model::transport {
namespace {

using Info = Image<PortInfo>;

constexpr u8 unchanged = 0;
constexpr u8 all_widths = 0xff, all_speeds = 0xf;
constexpr u32 most_data_vls = 15;

u32 mtu_code(u32 bytes) { return log2_up(bytes) - 7; }
u32 mtu_bytes(u32 code) { return 128U << code; }
u32 vl_code(u32 lanes) { return log2_up(lanes) + 1; }
u32 vl_count(u32 code) { return std::min(1U << (code - 1), most_data_vls); }

PhysicalState physical_state(const Port& port) {
  if (port.mode()) return PhysicalState::link_up;
  return port.offer() ? PhysicalState::polling : PhysicalState::disabled;
}

Info describe(const Port& port) {
  const PortSettings& settings = port.settings;
  const LinkMode supported = settings.limits.link;
  // A port with no link shows its widest mode at the slowest speed.
  const LinkMode active = port.mode().value_or(LinkMode{std::bit_floor(supported.widths), 1});
  const auto clipped = [](u64 count) { return std::min(count, port_info.m_key_violations.max()); };
  Info info;
  info.set(port_info.m_key, settings.m_key)
      .set(port_info.gid_prefix, settings.gid_prefix)
      .set(port_info.lid, settings.lid)
      .set(port_info.sm_lid, settings.sm_lid)
      .set(port_info.capability_mask, settings.capability_mask)
      .set(port_info.m_key_lease, settings.m_key_lease_seconds)
      .set(port_info.widths_enabled, settings.enabled.widths)
      .set(port_info.widths_supported, supported.widths)
      .set(port_info.width_active, active.widths)
      .set(port_info.speeds_supported, supported.speeds)
      .set(port_info.state, static_cast<u8>(port.state()))
      .set(port_info.physical_state, physical_state(port))
      .set(port_info.link_down_default, settings.link_down_default)
      .set(port_info.m_key_protection, settings.m_key_protection)
      .set(port_info.lmc, settings.lmc)
      .set(port_info.speed_active, active.speeds)
      .set(port_info.speeds_enabled, settings.enabled.speeds)
      .set(port_info.neighbour_mtu, mtu_code(settings.neighbour_mtu))
      .set(port_info.sm_service_level, settings.sm_service_level)
      .set(port_info.vl_capability, vl_code(settings.limits.data_vls))
      .set(port_info.high_priority_limit, settings.high_priority_limit)
      .set(port_info.high_priority_entries, PortSettings::arbitration_entries)
      .set(port_info.low_priority_entries, PortSettings::arbitration_entries)
      .set(port_info.mtu_capability, mtu_code(settings.limits.mtu))
      .set(port_info.operational_vls, vl_code(settings.operational_vls))
      .set(port_info.m_key_violations, clipped(port.counters.m_key_violations))
      .set(port_info.p_key_violations, clipped(port.counters.p_key_violations))
      .set(port_info.q_key_violations, clipped(port.counters.q_key_violations))
      .set(port_info.guids, static_cast<u32>(settings.guids.size()))
      .set(port_info.subnet_timeout, settings.subnet_timeout)
      .set(port_info.response_time, response_time_code)
      .set(port_info.error_thresholds, settings.error_thresholds);
  return info;
}

u8 chosen_modes(u8 wanted, u8 all, u8 supported, u8 current) {
  if (wanted == unchanged) return current;
  return wanted == all ? supported : wanted;
}

LinkMode chosen_link(const PortSettings& settings, const Info& info) {
  const LinkMode supported = settings.limits.link;
  return {
      chosen_modes(info.get(port_info.widths_enabled), all_widths, supported.widths, settings.enabled.widths),
      chosen_modes(info.get(port_info.speeds_enabled), all_speeds, supported.speeds,
                   settings.enabled.speeds)};
}

// Asking again for Armed or Active is allowed, since a manager repeats a Set whose answer was lost.
bool may_move(PortState from, PortState to) {
  if (to == PortState::down) return true;
  if (to == PortState::armed) return from == PortState::init || from == to;
  return to == PortState::active && from >= PortState::armed;
}

bool is_valid(Port& port, const Info& info) {
  const PortLimits& limits = port.settings.limits;
  const u8 state = info.get(port_info.state);
  if (state != unchanged && !may_move(port.state(), PortState{state})) {
    // A link can drop at any time, so a manager that finds it down has done nothing wrong.
    if (port.state() != PortState::down) {
      port.adapter().card.report(transport_rules.port_transition,
                                 "asked port {} to go from state {} to state {}", port.number(),
                                 static_cast<u32>(port.state()), state);
    }
    return false;
  }
  const LinkMode link = chosen_link(port.settings, info);
  const u32 mtu = info.get(port_info.neighbour_mtu);
  return info.get(port_info.lid) < first_multicast_lid && info.get(port_info.sm_lid) < first_multicast_lid &&
         info.get(port_info.physical_state) <= PhysicalState::disabled &&
         info.get(port_info.link_down_default) <= static_cast<u8>(PhysicalState::polling) &&
         (link.widths & ~limits.link.widths) == 0 && (link.speeds & ~limits.link.speeds) == 0 && mtu != 0 &&
         mtu <= mtu_code(limits.mtu) && info.get(port_info.operational_vls) <= vl_code(limits.data_vls);
}

void store_settings(PortSettings& settings, const Info& info) {
  settings.m_key = info.get(port_info.m_key);
  settings.m_key_lease_seconds = info.get(port_info.m_key_lease);
  settings.m_key_protection = info.get(port_info.m_key_protection);
  settings.gid_prefix = info.get(port_info.gid_prefix);
  settings.lid = info.get(port_info.lid);
  settings.lmc = info.get(port_info.lmc);
  settings.sm_lid = info.get(port_info.sm_lid);
  settings.sm_service_level = info.get(port_info.sm_service_level);
  settings.enabled = chosen_link(settings, info);
  settings.neighbour_mtu = mtu_bytes(info.get(port_info.neighbour_mtu));
  settings.high_priority_limit = info.get(port_info.high_priority_limit);
  settings.subnet_timeout = info.get(port_info.subnet_timeout);
  settings.error_thresholds = info.get(port_info.error_thresholds);
  if (const u32 lanes = info.get(port_info.operational_vls); lanes != unchanged) {
    settings.operational_vls = vl_count(lanes);
  }
  if (const u8 state = info.get(port_info.link_down_default); state != unchanged)
    settings.link_down_default = state;
}

void apply(Port& port, const Info& info) {
  store_settings(port.settings, info);
  if (info.get(port_info.m_key_violations) == 0) port.counters.m_key_violations = 0;
  if (info.get(port_info.p_key_violations) == 0) port.counters.p_key_violations = 0;
  if (info.get(port_info.q_key_violations) == 0) port.counters.q_key_violations = 0;

  const u8 state = info.get(port_info.state);
  if (state != unchanged && port.state() != PortState::down) {
    // With the physical link up, Down leads straight back to Init.
    port.set_state(std::max(PortState{state}, PortState::init));
  }
  if (const PhysicalState physical = info.get(port_info.physical_state);
      physical != PhysicalState::unchanged) {
    port.settings.disabled = physical == PhysicalState::disabled;
    port.retrain();
  }
}

}  // namespace

MadStatus answer_port_info(const Query& query) {
  const Adapter& adapter = query.port.adapter();
  const u32 number = query.modifier & 0xff;  // higher bits announce extensions that this card predates
  if (number != 0 && !adapter.has_port(number)) return MadStatus::invalid_value;
  Port& port = number == 0 ? query.port : adapter.port(number);

  const Info request = Info::from(query.data);
  const bool accepted = query.set && is_valid(port, request);
  if (accepted) apply(port, request);
  describe(port)
      .set(port_info.local_port, query.port.number())
      .set(port_info.client_reregister, accepted && request.get(port_info.client_reregister))
      .copy_to(query.data);
  return query.set && !accepted ? MadStatus::invalid_value : MadStatus::success;
}

}  // namespace barehca::model::transport
