#include "lib/ethdev/statistics.hpp"

#include <rte_ethdev.h>

#include <barehca/error.hpp>

namespace barehca::ethdev {

u64 Statistics::total(Sent kind) const noexcept {
  u64 sum = 0;
  for (const auto& queue : sent) sum += queue[kind];
  return sum;
}

void Statistics::report(rte_eth_stats& into) const {
  into.ipackets = into.q_ipackets[0] = received[Received::packets];
  into.ibytes = into.q_ibytes[0] = received[Received::bytes];
  into.ierrors = into.q_errors[0] = received.errors();
  for (u32 queue = 0; queue < sent.size(); ++queue) {
    into.opackets += into.q_opackets[queue] = sent[queue][Sent::packets];
    into.obytes += into.q_obytes[queue] = sent[queue][Sent::bytes];
    into.oerrors += sent[queue].errors();
  }
}

/// The others are of most use when the card has failed.
PortCounters Statistics::card_counters() const {
  try {
    return port_.counters();
  } catch (const Error&) {
    return {};
  }
}

std::vector<Statistics::Named> Statistics::extended(bool ask_card) const {
  const PortCounters card = ask_card ? card_counters() : PortCounters{};
  return {
      {"rx_too_long_errors", received[Received::too_long]},
      {"rx_malformed_errors", received[Received::malformed]},
      {"rx_card_errors", received[Received::card_errors]},
      {"rx_own_multicast_packets", received[Received::own_multicast]},
      {"rx_unresolved_packets", received[Received::unresolved]},
      {"tx_too_long_errors", total(Sent::too_long)},
      {"tx_malformed_errors", total(Sent::malformed)},
      {"tx_too_many_segments_errors", total(Sent::too_many_segments)},
      {"tx_unregistered_errors", total(Sent::unregistered)},
      {"tx_link_down_errors", total(Sent::link_down)},
      {"tx_card_errors", total(Sent::card_errors)},
      {"neighbours", routes_.neighbour_count},
      {"multicast_groups", routes_.group_count},
      {"rx_phy_packets", card.received_packets},
      {"rx_phy_bytes", card.received_bytes},
      {"rx_phy_errors", card.receive_errors},
      {"rx_phy_symbol_errors", card.symbol_errors},
      {"tx_phy_packets", card.sent_packets},
      {"tx_phy_bytes", card.sent_bytes},
      {"tx_phy_discard_packets", card.send_discards},
      {"link_recoveries", card.link_recoveries},
      {"link_downs", card.link_downs},
  };
}

void Statistics::reset() noexcept {
  received.reset();
  for (auto& queue : sent) queue.reset();
}

}  // namespace barehca::ethdev
