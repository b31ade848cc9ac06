#include "lib/fabric/switch_manager.hpp"

#include <algorithm>

namespace barehca::fabric {
namespace {

using mad::node_info;

constexpr Outcome too_large = stand_down("the subnet has more than one switch");

/// In a forwarding table, 255 means no port.
constexpr u8 most_switch_ports = 254;

/// Long enough for the manager in charge to finish with a port, however busy its host is.
constexpr Duration time_for_incumbent = std::chrono::seconds{1};

/// Nothing if the subnet is for this manager.
std::optional<Outcome> refusal_of(const Survey& found) {
  const auto hosts_manager = [](const Cabled& cable) { return cable.card.hosts_manager(); };
  if (std::ranges::any_of(found.others, hosts_manager)) return another_is_running;
  if (found.has_other_switch) return too_large;
  return std::nullopt;
}

}  // namespace

SwitchManager::SwitchManager(Messenger& messenger, const Image<mad::NodeInfo>& switch_node)
    : messenger_{messenger},
      ports_{switch_node.get(node_info.ports)},
      own_{switch_node.get(node_info.local_port),
           {messenger, Path::neighbour(), switch_node.get(node_info.local_port)},
           {messenger, Path::local(), messenger.port()}} {
  if (ports_ > most_switch_ports || own_.number == 0 || own_.number > ports_) throw SweepFailed{};
}

Job<Outcome> SwitchManager::sweep() {
  co_await own_.card.read();
  if (own_.card.hosts_manager()) co_return another_is_running;
  co_await switch_.read();
  if (switch_.hosts_manager()) co_return another_is_running;
  co_await tables_.read();

  const Incumbent incumbent = co_await find_incumbent();
  in_charge_ = incumbent == Incumbent::self;
  if (incumbent == Incumbent::foreign) co_return another_is_running;
  if (incumbent == Incumbent::nobody) co_return co_await take_charge();
  const bool is_up = co_await bring_up_own_port();
  if (!is_up) co_return Outcome{time_for_incumbent};
  if (in_charge_ && (tables_.ports_have_changed() || !ports_are_tended_)) co_return co_await tend_ports();
  co_return Outcome{longest_pause};
}

Job<SwitchManager::Incumbent> SwitchManager::find_incumbent() {
  const Lid lid = switch_.manager_lid();
  const u8 number = tables_.port_of(lid).value_or(0);
  if (number == own_.number) co_return in_charge_ ? Incumbent::self : Incumbent::nobody;
  if (number == 0) co_return Incumbent::nobody;

  ManagedPort switch_port{messenger_, Path::neighbour(), number};
  co_await switch_port.read();
  if (switch_port.state() == PortState::down) co_return Incumbent::nobody;
  ManagedPort node{messenger_, Path::beyond(number), 0};
  try {
    co_await node.read();
  } catch (const SweepFailed&) {
    co_return Incumbent::nobody;
  }
  if (node.hosts_manager()) co_return Incumbent::foreign;
  // Another card may have taken the port since, and tables without us in them are not a built-in manager's.
  const bool claims_it = node.lid() == lid && node.manager_lid() == lid;
  co_return claims_it&& tables_.lid_of(own_.number) ? Incumbent::built_in : Incumbent::nobody;
}

/// Nothing is written before the survey has shown that the subnet is ours to manage.
Job<Outcome> SwitchManager::take_charge() {
  const Survey found = co_await survey_switch(messenger_, ports_, own_.number);
  if (const auto refusal = refusal_of(found)) co_return *refusal;
  co_await tables_.program();

  const Lid predecessor = switch_.manager_lid();
  co_await switch_.read();
  if (switch_.manager_lid() != predecessor) co_return Outcome{};

  // Our own port names us first, since that is how the others tell that the claim is good.
  co_await own_.switch_port.read();
  co_await own_.card.read();
  const Lid lid = own_.card.state() == PortState::active ? own_.card.lid() : lid_for(own_.number);
  if (own_.card.state() != PortState::active) co_await own_.card.configure_card(lid, lid, own_.switch_port);
  co_await own_.card.set_manager(lid);
  co_await switch_.address_switch(lid_for(0), lid);
  in_charge_ = true;
  has_predecessors_lid_ = lid == predecessor;
  ports_are_tended_ = false;
  co_await bring_up_own_port();
  co_return Outcome{head_start};  // in which a rival that was as quick will have written too
}

/// False if the manager in charge has begun on it.
Job<bool> SwitchManager::bring_up_own_port() {
  if (own_.card.state() != PortState::active) {
    co_await own_.switch_port.read();
    co_await arm(own_);
    co_await own_.switch_port.advance_to(PortState::active);
  }
  // It may have seen Init and be about to ask for Armed, which an active port must not be asked.
  const u64 heard = messenger_.status().manager_sets;
  const bool contested = std::exchange(sets_heard_, heard) != heard;
  co_await own_.card.read();
  if (contested && own_.card.state() != PortState::active) co_return false;
  co_await own_.card.set_manager(switch_.manager_lid());
  co_await own_.card.advance_to(PortState::active);
  co_return true;
}

Job<Outcome> SwitchManager::tend_ports() {
  co_await tables_.acknowledge_changes();
  ports_are_tended_ = true;  // unless a trap comes meanwhile
  bool failed = false;
  try {
    Survey found = co_await survey_switch(messenger_, ports_, own_.number);
    const std::optional<Outcome> refusal = refusal_of(found);
    if (refusal || !found.silent.empty()) ports_are_tended_ = false;
    if (refusal) co_return *refusal;
    for (Cabled& cable : found.others) {
      try {
        co_await tend(cable);
      } catch (const SweepFailed&) {
        failed = true;  // which must not keep the other ports down
      }
    }
  } catch (const SweepFailed&) {
    failed = true;
  }
  if (failed) {
    ports_are_tended_ = false;
    throw SweepFailed{};
  }
  has_predecessors_lid_ = false;
  co_return Outcome{longest_pause};
}

Lid SwitchManager::lid_for(u8 port) const {
  const std::optional<Lid> lid = tables_.lid_of(port);
  if (!lid) throw SweepFailed{};
  return *lid;
}

Job<> SwitchManager::arm(Cabled& cable) {
  const Lid lid = lid_for(cable.number);
  co_await cable.card.configure_card(lid, switch_.manager_lid(), cable.switch_port);
  co_await cable.switch_port.configure_switch_port(cable.card);
  co_await cable.card.advance_to(PortState::armed);
  co_await cable.switch_port.advance_to(PortState::armed);
}

Job<> SwitchManager::tend(Cabled& cable) {
  if (cable.card.state() != PortState::active || cable.switch_port.state() != PortState::active) {
    // Two managers must not both change one port's state, and a survey takes a while.
    const Lid own_lid = switch_.manager_lid();
    co_await switch_.read();
    if (switch_.manager_lid() != own_lid) in_charge_ = false;
    if (!in_charge_) throw SweepFailed{};
    co_await arm(cable);
    co_await cable.switch_port.advance_to(PortState::active);
    co_await cable.card.advance_to(PortState::active);
  } else if (has_predecessors_lid_) {
    co_await cable.card.introduce_manager(switch_.manager_lid());
  }
  co_await cable.card.set_manager(switch_.manager_lid());
}

}  // namespace barehca::fabric
