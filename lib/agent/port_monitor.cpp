#include "lib/agent/port_monitor.hpp"

#include <algorithm>

#include "lib/agent/local_queries.hpp"

namespace barehca::agent {
namespace {

using std::chrono::milliseconds;

/// Quick while a link is likely to be training, and slow for a port that stays as it is.
Duration poll_period(PortState state, Duration unchanged_for) {
  constexpr milliseconds quickest{2};
  constexpr milliseconds slowest{256};
  constexpr milliseconds while_active{1024};
  constexpr int polls_per_doubling = 4;
  if (state == PortState::active) return while_active;
  Duration period = quickest;
  while (period < slowest && 2 * period * polls_per_doubling <= unchanged_for) period *= 2;
  return period;
}

PortInfo decode(const Image<mad::PortInfo>& port, Guid guid) {
  const auto& field = mad::port_info;
  const u32 lanes = mad::lanes(port.get(field.width_active));
  return {
      .state = std::clamp(port.get(field.state), PortState::down, PortState::active),
      .physical_state = port.get(field.physical_state),
      .guid = guid,
      .lid = port.get(field.lid),
      .lmc = port.get(field.lmc),
      .sm_lid = port.get(field.sm_lid),
      .sm_service_level = port.get(field.sm_service_level),
      .mtu = mad::mtu_bytes(port.get(field.neighbour_mtu)),
      .max_mtu = mad::mtu_bytes(port.get(field.mtu_capability)),
      .lanes = lanes,
      .rate_mbps = lanes * mad::lane_mbps(port.get(field.speed_active)),
      .data_vls = mad::data_vls(port.get(field.vl_capability)),
      .capability_mask = port.get(field.capability_mask),
      .subnet_timeout = port.get(field.subnet_timeout),
      .pkey_violations = port.get(field.pkey_violations),
      .qkey_violations = port.get(field.qkey_violations),
  };
}

}  // namespace

PortMonitor::PortMonitor(provider::Adapter& adapter, u8 port, u32 pkey_count, Listener listener)
    : adapter_{adapter},
      port_{port},
      listener_{std::move(listener)},
      pkeys_{query_pkeys(adapter, port, pkey_count)} {
  const auto attributes = query_port(adapter, port);
  status_.info = decode(attributes, query_guid(adapter, port, 0));
  status_.gid_prefix = attributes.get(mad::port_info.gid_prefix);
  if (status_.info.rate_mbps != 0) adapter_.note_link_rate(port_, status_.info.rate_mbps);
}

PortStatus PortMonitor::status() const {
  const std::scoped_lock lock{mutex_};
  return status_;
}

u16 PortMonitor::pkey(u32 index) const {
  const std::scoped_lock lock{mutex_};
  return index < pkeys_.size() ? pkeys_[index] : 0;
}

PortStatus PortMonitor::refresh() {
  const std::scoped_lock lock{mutex_};
  read_port();
  return status_;
}

Instant PortMonitor::poll(Instant now) {
  const std::scoped_lock lock{mutex_};
  if (now >= next_poll_) read_port();
  if (!settled_since_) settled_since_ = now;
  next_poll_ = next_beat(now, poll_period(status_.info.state, now - *settled_since_));
  return next_poll_;
}

void PortMonitor::set_capability(u32 bit, bool on) {
  const std::scoped_lock lock{mutex_};
  const u32 before = status_.info.capability_mask;
  const u32 mask = on ? before | bit : before & ~bit;
  if (mask == before) return;
  adapter_.set_port_capabilities(port_, mask);
  status_.info.capability_mask = mask;
  listener_.on_work();
}

void PortMonitor::note_card_event(EventKind kind) {
  const std::scoped_lock lock{mutex_};
  if (kind == EventKind::port_down) {
    // The link may be back by the time that the card is asked.
    PortStatus next = status_;
    next.info.state = PortState::down;
    adopt(next);
  }
  next_poll_ = {};
  listener_.on_work();
}

void PortMonitor::note_manager_request(bool is_set) {
  const std::scoped_lock lock{mutex_};
  ++status_.manager_requests;
  if (status_.info.state == PortState::down) read_port();
  if (is_set) ++status_.manager_sets;
}

void PortMonitor::note_set(const Mad& request) {
  const std::scoped_lock lock{mutex_};
  const mad::Attribute attribute = request.get(mad::header.attribute);
  if (attribute == mad::Attribute::port_info) {
    read_port();
    const auto wanted = request.part<mad::PortInfo>(mad::data_offset);
    if (wanted.get(mad::port_info.client_reregister)) raise(EventKind::port_reregister);
  } else if (attribute == mad::Attribute::pkey_table) {
    read_pkeys();
  } else if (attribute == mad::Attribute::guid_info) {
    raise(EventKind::port_gids_changed);
  }
}

void PortMonitor::read_port() {
  const auto attributes = query_port(adapter_, port_);
  PortStatus next = status_;
  next.info = decode(attributes, status_.info.guid);
  next.gid_prefix = attributes.get(mad::port_info.gid_prefix);
  adopt(next);
}

void PortMonitor::read_pkeys() {
  const auto before = std::exchange(pkeys_, query_pkeys(adapter_, port_, static_cast<u32>(pkeys_.size())));
  if (pkeys_ != before) raise(EventKind::port_pkeys_changed);
}

void PortMonitor::adopt(const PortStatus& next) {
  const PortStatus before = std::exchange(status_, next);
  const PortInfo& was = before.info;
  const PortInfo& is = next.info;
  if (is.rate_mbps != was.rate_mbps && is.rate_mbps != 0) adapter_.note_link_rate(port_, is.rate_mbps);
  if (is.lid != was.lid || is.lmc != was.lmc) raise(EventKind::port_lid_changed);
  if (is.sm_lid != was.sm_lid || is.sm_service_level != was.sm_service_level)
    raise(EventKind::port_sm_changed);
  if (next.gid_prefix != before.gid_prefix) raise(EventKind::port_gids_changed);
  if (is.state == was.state) return;

  if (is.state == PortState::down) status_.manager_sets = 0;
  if (is.state == PortState::active) raise(EventKind::port_active);
  if (was.state == PortState::active) raise(EventKind::port_down);
  settled_since_.reset();
  listener_.on_work();
}

void PortMonitor::raise(EventKind kind) const { listener_.on_event({kind, port_}); }

}  // namespace barehca::agent
