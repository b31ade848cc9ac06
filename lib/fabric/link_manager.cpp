#include "lib/fabric/link_manager.hpp"

#include "lib/fabric/managed_port.hpp"

namespace barehca::fabric {
namespace {

constexpr Duration leader_head_start = std::chrono::milliseconds{50};

/// Odd for the leader and even for the other, and different for each port of a card.
Lid lid_for(u8 port, bool leads) { return static_cast<Lid>(2 * port - (leads ? 1 : 0)); }

}  // namespace

Job<Outcome> LinkManager::sweep(Image<mad::NodeInfo> peer_node) {
  const u8 peer_port = peer_node.get(mad::node_info.local_port);
  ManagedPort peer{messenger_, Path::neighbour(), peer_port};
  ManagedPort local{messenger_, Path::local(), messenger_.port()};
  co_await peer.read();
  co_await local.read();
  if (peer.hosts_manager() || local.hosts_manager()) co_return another_is_running;

  // The end with the higher GUID acts only once the other has stayed silent for a while.
  const agent::PortStatus status = messenger_.status();
  const bool peer_leads = peer_node.get(mad::node_info.port_guid) < status.info.guid;
  if (peer_leads && std::exchange(requests_heard_, status.manager_requests) != status.manager_requests) {
    co_return Outcome{leader_head_start};
  }

  const Lid own_lid = lid_for(messenger_.port(), !peer_leads);
  co_await peer.configure_card(lid_for(peer_port, peer_leads), own_lid, local);
  co_await local.configure_card(own_lid, own_lid, peer);
  co_await peer.advance_to(PortState::armed);
  co_await local.advance_to(PortState::armed);
  co_await peer.advance_to(PortState::active);
  co_await local.advance_to(PortState::active);  // last, since it ends the sweeps
  co_return Outcome{longest_pause};
}

}  // namespace barehca::fabric
