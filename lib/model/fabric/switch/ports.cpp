#include "lib/model/fabric/switch/ports.hpp"

namespace barehca::model::fabric {

Ports::Ports(Backplane& backplane) : backplane_{backplane} {
  constexpr u32 smallest_mtu = 1;
  for (SwitchPort& port : ports_) {
    port.settings.set(transport::port_info.neighbour_mtu, smallest_mtu)
        .set(transport::port_info.link_down_default, static_cast<u8>(transport::PhysicalState::polling));
  }
  ports_[management_port].settings.set(transport::port_info.gid_prefix, transport::link_local_prefix);
  set_state(management_port, PortState::active);
}

void Ports::set_occupied(u32 port, bool occupied) {
  Station& station = backplane_.station(port);
  // What the last card offered must not train a link for the next.
  station.offered = Training{.request = ports_[port].link.request};
  ports_[port].occupied = occupied;
  retrain(port);
}

void Ports::set_state(u32 port, PortState state) {
  ports_[port].state = state;
  const auto at_least = [this](PortState least) {
    PortSet ports = 0;
    for_each_port(all_ports, [&](u32 each) { ports |= ports_[each].state >= least ? only(each) : 0; });
    return ports;
  };
  Forwarding& forwarding = backplane_.forwarding();
  forwarding.up = at_least(PortState::init);
  forwarding.receiving = at_least(PortState::armed);
  forwarding.active = at_least(PortState::active);
}

void Ports::follow_card(u32 port) {
  if (backplane_.station(port).offered.load().request != ports_[port].link.request) retrain(port);
}

void Ports::retrain(u32 port) {
  drop_link(port);
  SwitchPort& own = ports_[port];
  Station& station = backplane_.station(port);
  const Training offer = station.offered;
  const LinkMode best{.widths = std::bit_floor<u8>(offer.mode.widths & own.enabled.widths),
                      .speeds = std::bit_floor<u8>(offer.mode.speeds & own.enabled.speeds)};
  const bool trains = own.occupied && !own.disabled && best.widths != 0 && best.speeds != 0;
  own.link = {offer.request, static_cast<u16>(own.link.round + 1), trains ? best : LinkMode{}};
  if (trains) {
    set_state(port, PortState::init);
    changed_ = true;
  }
  station.trained = own.link;
  station.call(management_port);
}

void Ports::drop_link(u32 port) {
  if (ports_[port].state == PortState::down) return;
  ++ports_[port].counted.link_downs;
  set_state(port, PortState::down);
  changed_ = true;
  for_each_port(backplane_.forwarding().up & ~only(management_port), [&](u32 sender) {
    if (backplane_.ring(sender, port).take_waiting_writer()) backplane_.station(sender).call(management_port);
  });
}

Counts Ports::totals(u32 port) {
  const Traffic& card = backplane_.station(port).traffic;
  Counts totals = ports_[port].counted;
  totals.relay_errors = card.unroutable;
  totals.transmit_discards += card.discarded;
  totals.transmit_words = card.words_taken;
  totals.receive_words = card.words_sent;
  totals.transmit_packets = card.packets_taken;
  totals.receive_packets = card.packets_sent;
  return totals;
}

}  // namespace barehca::model::fabric
