#pragma once

#include <atomic>

#include "lib/model/transport/port/settings.hpp"

namespace barehca::model::fabric {

/// Port 0 is the switch's own management port, and cards are at ports 1 to `last_port`.
inline constexpr u32 management_port = 0;
inline constexpr u32 last_port = 48;

template <class T>
using PerPort = std::array<T, last_port + 1>;

/// One bit for each port.
using PortSet = u64;

inline constexpr PortSet all_ports = (PortSet{2} << last_port) - 1;

/// Empty for a port that does not exist.
constexpr PortSet only(u32 port) { return port <= last_port ? PortSet{1} << port : 0; }

/// The set must not be empty.
constexpr u32 first_of(PortSet ports) { return static_cast<u32>(std::countr_zero(ports)); }

template <class Visit>
void for_each_port(PortSet ports, Visit visit) {
  for (ports &= all_ports; ports != 0; ports &= ports - 1) visit(first_of(ports));
}

/// The switch's tables and port states. Only the switch writes them. Each sender looks its own packets up,
/// so that they need no third thread on their way.
struct Forwarding {
  static constexpr u8 no_port = 0xff;
  static constexpr u32 multicast_lids = 1024;

  std::atomic<PortSet> up;         ///< In Init or beyond: management packets pass.
  std::atomic<PortSet> receiving;  ///< Armed or Active.
  std::atomic<PortSet> active;
  std::atomic<u16> top_lid;
  std::array<std::atomic<u8>, transport::first_multicast_lid> unicast;
  std::array<std::atomic<PortSet>, multicast_lids> multicast;

  /// Where the tables send `lid`, whatever the state of those ports.
  [[nodiscard]] PortSet ports_of(u16 lid) const;

  /// Where a packet goes that came in by port `from`. It has at least an LRH.
  [[nodiscard]] PortSet route(u32 from, ConstBytes packet) const;
};

}  // namespace barehca::model::fabric
