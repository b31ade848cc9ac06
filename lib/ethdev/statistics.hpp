#pragma once

#include <barehca/port.hpp>
#include <vector>

#include "lib/ethdev/counters.hpp"
#include "lib/ethdev/routes.hpp"

struct rte_eth_stats;

namespace barehca::ethdev {

/// As many as DPDK keeps statistics for.
inline constexpr u16 most_transmit_queues = RTE_ETHDEV_QUEUE_STAT_CNTRS;

/// A port's counters. They outlast its queues.
class Statistics : Immovable {
 public:
  struct Named {
    const char* name;
    u64 value;
  };

  Statistics(Port& port, const Routes& routes) : port_{port}, routes_{routes} {}

  void report(rte_eth_stats& into) const;

  /// Always the same names, in the same order. The card's are 0 unless it is asked and answers.
  [[nodiscard]] std::vector<Named> extended(bool ask_card) const;

  void reset() noexcept;
  void reset_card() { port_.clear_counters(); }

  Counters<Received> received;
  std::array<Counters<Sent>, most_transmit_queues> sent;

 private:
  [[nodiscard]] u64 total(Sent kind) const noexcept;
  [[nodiscard]] PortCounters card_counters() const;

  Port& port_;
  const Routes& routes_;
};

}  // namespace barehca::ethdev
