#include "lib/model/transport/port/port.hpp"

#include <algorithm>

#include "lib/model/transport/qp/qp.hpp"
#include "lib/wire/crc.hpp"

namespace barehca::model::transport {
namespace {

constexpr u16 default_pkey = 0xffff;

}  // namespace

Port::Port(Adapter& adapter, u32 number)
    : adapter_{adapter},
      number_{number},
      transmitter_{adapter.world(), *this},
      traps_{adapter.world(), *this} {
  reset();
}

void Port::reset() {
  announced_active_ = false;
  close();
  settings = {.capability_mask = adapter_.profile.capability_mask,
              .guids = {adapter_.profile.node_guid + number_},
              .pkeys = {default_pkey}};
  counters = {};
  apply_limits(adapter_.profile.limits);
}

void Port::apply_limits(const PortLimits& limits) {
  settings.limits = limits;
  settings.guids.resize(std::max(limits.gids, 1U));
  settings.pkeys.resize(std::max(limits.pkeys, 1U));
  settings.enabled = limits.link;
  settings.disabled = false;
  settings.operational_vls = limits.data_vls;
  settings.neighbour_mtu = std::min(settings.neighbour_mtu, limits.mtu);
}

void Port::open(const PortLimits& limits) {
  apply_limits(limits);
  open_ = true;
  retrain();
}

void Port::close() {
  open_ = false;
  retrain();
}

void Port::retrain() {
  if (link_ != nullptr) link_->retrain();
}

std::optional<LinkMode> Port::offer() const {
  if (!open_ || settings.disabled || adapter_.halted) return std::nullopt;
  return settings.enabled;
}

void Port::link_changed(std::optional<LinkMode> mode) {
  mode_ = mode;
  if (!mode) {
    ++counters.link_downs;
    traps_.clear();
    transmitter_.drop_looped_packets();
  }
  set_state(mode ? PortState::init : PortState::down);
  transmitter_.resume();
}

void Port::set_state(PortState state) {
  state_ = state;
  warned_.clear();
  const bool active = state == PortState::active;
  if (std::exchange(announced_active_, active) != active && !adapter_.halted) {
    adapter_.front_end.port_changed(number_, active);
  }
}

void Port::warn_once(const Rule& rule, std::string_view done) {
  if (std::find(warned_.begin(), warned_.end(), rule.name) != warned_.end()) return;
  warned_.push_back(rule.name);
  adapter_.card.report(rule, "{} (port {}, state {}, neighbour MTU {})", done, number_,
                       static_cast<u32>(state_), settings.neighbour_mtu);
}

void Port::receive(ConstBytes bytes) {
  if (state_ == PortState::down) return;
  wire::Packet packet;
  if (wire::parse(bytes, packet) != wire::ParseError::none || !wire::icrc_matches(bytes) ||
      packet.payload.size() > settings.limits.mtu) {
    ++counters.receive_errors;
    return;
  }
  ++counters.receive_packets;
  counters.receive_words += bytes.size() / 4;
  if (admits(packet)) deliver(packet);
}

void Port::receive_looped(ConstBytes bytes) {
  wire::Packet packet;
  if (wire::parse(bytes, packet) == wire::ParseError::none && admits(packet)) deliver(packet);
}

bool Port::admits(const wire::Packet& packet) const {
  const u16 dlid = packet.lrh.dlid;
  const bool for_qp0 = packet.bth.destination_qpn == 0;
  // Source LID 0 is reserved, and is how a driver tells its own firmware's traps from packets.
  if (packet.lrh.slid == 0 || for_qp0 != (packet.lrh.virtual_lane == wire::management_lane)) return false;
  if (for_qp0) return !packet.grh && (dlid == permissive_lid || settings.owns(dlid));
  if (state_ < PortState::armed) return false;
  if (packet.bth.destination_qpn == wire::multicast_qpn) return is_multicast(dlid) && packet.grh;
  return settings.owns(dlid) && (!packet.grh || owns(packet.grh->dgid));
}

bool Port::owns(const wire::Gid& gid) const {
  const auto prefix = load_be<u64>(gid.data());
  const auto guid = load_be<u64>(&gid[8]);
  return (prefix == settings.gid_prefix || prefix == link_local_prefix) && guid != 0 &&
         std::find(settings.guids.begin(), settings.guids.end(), guid) != settings.guids.end();
}

void Port::deliver(const wire::Packet& packet) {
  const u32 qpn = packet.bth.destination_qpn;
  if (qpn == wire::multicast_qpn) {
    deliver_to_group(packet);
  } else if (qpn >= special_qps.size()) {
    if (const auto found = adapter_.qps.find(qpn); found != adapter_.qps.end())
      found->second->receive(packet, *this);
  } else if (special_qps[qpn] != nullptr) {
    special_qps[qpn]->receive(packet, *this);
  } else if (qpn == 0) {
    ++counters.vl15_dropped;
  }
}

void Port::deliver_to_group(const wire::Packet& packet) {
  if (packet.bth.transport != wire::Transport::ud) return;
  const Card::Cause cause{adapter_.card, "multicast to LID", packet.lrh.dlid};
  group_members_.clear();
  adapter_.front_end.multicast_members(packet.grh->dgid, group_members_);
  for (const u32 qpn : group_members_) {
    if (const auto found = adapter_.qps.find(qpn); found != adapter_.qps.end())
      found->second->receive(packet, *this);
  }
}

}  // namespace barehca::model::transport
