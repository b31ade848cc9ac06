#include "lib/fabric/managed_port.hpp"

#include <algorithm>

namespace barehca::fabric {
namespace {

using mad::Attribute;
using mad::Method;
using mad::port_info;

Image<mad::PortInfo> with_address(Image<mad::PortInfo> info, Lid lid, Lid manager) {
  constexpr u8 one_second = 18;
  info.set(port_info.lid, lid).set(port_info.lmc, 0).set(port_info.gid_prefix, mad::link_local_prefix);
  info.set(port_info.sm_lid, manager).set(port_info.sm_service_level, 0);
  return info.set(port_info.subnet_timeout, one_second);
}

}  // namespace

Mad ManagedPort::read_request() const {
  return messenger_->request(path_, Method::get, Attribute::port_info, number_);
}

Job<> ManagedPort::read() { take(co_await messenger_->ask(read_request())); }

Job<> ManagedPort::configure_card(Lid lid, Lid manager, const ManagedPort& far_end) {
  co_await set(with_address(with_link_to(far_end), lid, manager));
  co_await add_default_pkey();
  if (has_capability(mad::capability_sl_mapping)) {
    // A table of zeros puts every service level on VL 0.
    co_await messenger_->ask(messenger_->request(path_, Method::set, Attribute::sl_to_vl_table));
  }
}

Job<> ManagedPort::configure_switch_port(const ManagedPort& far_end) { return set(with_link_to(far_end)); }

Job<> ManagedPort::address_switch(Lid lid, Lid manager) {
  return set(with_address(unchanged(), lid, manager));
}

u32 ManagedPort::rate_mbps() const {
  return mad::lanes(info_.get(port_info.width_active)) * mad::lane_mbps(info_.get(port_info.speed_active));
}

Job<> ManagedPort::set_manager(Lid manager) {
  if (manager_lid() != manager) co_await introduce_manager(manager);
}

Job<> ManagedPort::introduce_manager(Lid manager) {
  const bool may_tell = has_capability(mad::capability_client_reregistration);
  co_await set(unchanged().set(port_info.sm_lid, manager).set(port_info.client_reregister, may_tell));
}

Job<> ManagedPort::advance_to(PortState state) {
  if (this->state() < state) co_await set(unchanged().set(port_info.state, state));
}

/// A Set that changes nothing: in these fields, only zero means "as it is".
ManagedPort::Info ManagedPort::unchanged() const {
  Info info = info_;
  info.set(port_info.state, PortState{}).set(port_info.physical_state, 0).set(port_info.link_down_default, 0);
  info.set(port_info.width_enabled, 0).set(port_info.speed_enabled, 0);
  return info.set(port_info.client_reregister, false);
}

ManagedPort::Info ManagedPort::with_link_to(const ManagedPort& far_end) const {
  constexpr u8 only_vl0 = 1;  // which needs no arbitration table
  const u8 mtu = std::min(info_.get(port_info.mtu_capability), far_end.info_.get(port_info.mtu_capability));
  return unchanged().set(port_info.neighbour_mtu, mtu).set(port_info.operational_vls, only_vl0);
}

Job<> ManagedPort::set(Info wanted) {
  Mad request = messenger_->request(path_, Method::set, Attribute::port_info, number_);
  take(co_await messenger_->ask(request.set_part(mad::data_offset, wanted)));
}

/// At index 0, which is what queue pairs use unless told otherwise.
Job<> ManagedPort::add_default_pkey() {
  const Mad pkeys = co_await messenger_->ask(messenger_->request(path_, Method::get, Attribute::pkey_table));
  if (mad::pkey_in(pkeys, 0) == mad::default_pkey) co_return;
  Mad request = messenger_->request(path_, Method::set, Attribute::pkey_table);
  std::copy_n(&pkeys.bytes[mad::data_offset], mad::smp_data_size, &request.bytes[mad::data_offset]);
  store_be<u16>(&request.bytes[mad::data_offset], mad::default_pkey);
  co_await messenger_->ask(request);
}

}  // namespace barehca::fabric
