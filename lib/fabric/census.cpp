#include "lib/fabric/census.hpp"

#include <algorithm>

#include "lib/agent/local_queries.hpp"
#include "lib/fabric/survey.hpp"
#include "lib/fabric/switch_tables.hpp"

namespace barehca::fabric {
namespace {

constexpr u32 multicast_lids_on_a_cable = 1024;

void add(Census& census, const ManagedPort& port, Guid guid, u8 switch_port) {
  if (port.state() < PortState::armed) return;
  census.ports.push_back(
      {agent::make_gid(port.gid_prefix(), guid), port.lid(), port.mtu(), port.rate_mbps(), switch_port});
}

template <class Key>
const EndPort* find_by(const std::vector<EndPort>& ports, const Key& key, Key EndPort::*field) {
  const auto found = std::ranges::find(ports, key, field);
  return found != ports.end() ? &*found : nullptr;
}

}  // namespace

const EndPort* Census::find(Lid lid) const { return find_by(ports, lid, &EndPort::lid); }

const EndPort* Census::find(const Gid& gid) const { return find_by(ports, gid, &EndPort::gid); }

Job<Census> take_census(Messenger& messenger, Census earlier) {
  Census census{.multicast_lids = multicast_lids_on_a_cable, .is_complete = true};
  ManagedPort own{messenger, Path::local(), messenger.port()};
  co_await own.read();
  add(census, own, messenger.status().info.guid, 0);

  const Mad response = co_await messenger.ask(
      messenger.request(Path::neighbour(), mad::Method::get, mad::Attribute::node_info));
  const auto node = data_of<mad::NodeInfo>(response);
  const u8 far_port = node.get(mad::node_info.local_port);
  if (node.get(mad::node_info.type) != mad::NodeType::fabric_switch) {
    ManagedPort peer{messenger, Path::neighbour(), far_port};
    co_await peer.read();
    add(census, peer, node.get(mad::node_info.port_guid), 0);
    co_return census;
  }

  SwitchTables tables{messenger, node.get(mad::node_info.ports)};
  co_await tables.read();
  census.multicast_lids = tables.multicast_lids();
  const Survey found = co_await survey_switch(messenger, node.get(mad::node_info.ports), far_port);
  for (const Cabled& cable : found.others) add(census, cable.card, cable.guid, cable.number);
  for (const u8 number : found.silent) {
    if (const EndPort* port = find_by(earlier.ports, number, &EndPort::switch_port))
      census.ports.push_back(*port);
  }
  census.is_complete = found.silent.empty();
  co_return census;
}

}  // namespace barehca::fabric
