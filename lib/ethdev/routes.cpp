#include "lib/ethdev/routes.hpp"

namespace barehca::ethdev {

Routes::Routes(const Gid& port, u32 largest_mtu)
    : wanted_mtu{largest_mtu}, link_mtu{largest_mtu}, own_guid_{guid_bytes(port.data())} {
  forget_neighbours();
}

ipoib::LinkAddress Routes::own_address() const noexcept {
  return {own_qpn_, std::bit_cast<Gid>(std::array{own_prefix_.load(), own_guid_})};
}

void Routes::set_own_address(const ipoib::LinkAddress& address) noexcept {
  own_qpn_ = address.qpn;
  own_prefix_ = load<u64>(address.gid.data());
}

Destination Routes::group_destination(ConstBytes frame) noexcept {
  if (destination_of(frame.data()) == broadcast_mac) return {};
  const auto group = group_of(frame);
  if (!group) return {};
  const auto to = groups.find<Destination>(*group);
  if (to.vector == nullptr) missed_group_.store(*group, std::memory_order_relaxed);
  return to;
}

std::optional<IpGroup> Routes::take_missed_group() noexcept {
  const IpGroup group = missed_group_.exchange({});
  return group != IpGroup{} ? std::optional{group} : std::nullopt;
}

std::optional<ipoib::LinkAddress> Routes::address_of(Mac mac) const noexcept {
  const auto route = neighbours_.find<Route>(mac);
  if (route.to.vector == nullptr) return {};
  return ipoib::LinkAddress{route.to.qpn, route.gid};
}

bool Routes::knows(const ipoib::LinkAddress& address, Lid lid) const noexcept {
  const auto route = neighbours_.find<Route>(mac_of(address.gid));
  return route.to.qpn == address.qpn && route.gid == address.gid && route.lid == lid;
}

void Routes::set_broadcast(const Destination& to) noexcept {
  broadcast_.write(0, {to});
  ++version_;
}

void Routes::add_neighbour(const Route& route) noexcept {
  neighbours_.set(mac_of(route.gid), route);
  senders_[value_of(route.lid)] = mac_of(route.gid);
  ++version_;
}

void Routes::forget_neighbours() noexcept {
  neighbours_.clear();
  ++version_;
  for (u32 lid = 0; lid < senders_.size(); ++lid) {
    senders_[lid].store(mac_of(static_cast<Lid>(lid)), std::memory_order_relaxed);
  }
}

}  // namespace barehca::ethdev
