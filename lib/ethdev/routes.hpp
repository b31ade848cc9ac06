#pragma once

#include <rte_config.h>

#include <algorithm>
#include <limits>

#include "lib/base/immovable.hpp"
#include "lib/ethdev/ip_group.hpp"
#include "lib/ethdev/route_table.hpp"

namespace barehca::ethdev {

inline constexpr u32 most_neighbours = 2048;
inline constexpr u32 most_multicast_macs = 16;
inline constexpr u32 most_send_only_groups = 64;
inline constexpr u32 most_groups = 32 * most_multicast_macs + most_send_only_groups;

/// What the burst functions know of the link. The link's thread keeps it up to date.
class Routes : Immovable {
 public:
  Routes(const Gid& port, u32 largest_mtu);

  [[nodiscard]] Mac own_mac() const noexcept { return mac_of_guid(own_guid_); }
  [[nodiscard]] u64 own_guid() const noexcept { return own_guid_; }
  [[nodiscard]] ipoib::LinkAddress own_address() const noexcept;

  /// The program's, or the link's if that is less.
  [[nodiscard]] u32 mtu() const noexcept { return std::min(wanted_mtu.load(), link_mtu.load()); }

  /// Where a frame goes. Its vector is null while the link is down.
  [[nodiscard]] Destination destination(ConstBytes frame) noexcept {
    if (!link_is_up) return {};
    const Mac mac = destination_of(frame.data());
    const Destination to = is_multicast(mac) ? group_destination(frame) : neighbours_.find<Destination>(mac);
    return to.vector != nullptr ? to : broadcast_.read<Destination>(0);
  }

  /// Grows after each change to where unicast and broadcast frames go.
  [[nodiscard]] u64 version() const noexcept { return version_; }

  /// Nothing unless it is a neighbour's.
  [[nodiscard]] std::optional<ipoib::LinkAddress> address_of(Mac mac) const noexcept;
  [[nodiscard]] bool knows(const ipoib::LinkAddress& address, Lid lid) const noexcept;

  /// By LID, which is all that a unicast packet tells of its sender.
  [[nodiscard]] const std::atomic<Mac>* senders() const noexcept { return senders_.data(); }

  void set_own_address(const ipoib::LinkAddress& address) noexcept;
  void set_broadcast(const Destination& to) noexcept;
  void add_neighbour(const Route& route) noexcept;
  void forget_neighbours() noexcept;

  /// A group that a frame was for, and that has no route.
  [[nodiscard]] std::optional<IpGroup> take_missed_group() noexcept;

  std::atomic<u32> wanted_mtu;
  std::atomic<u32> link_mtu;
  std::atomic<bool> link_is_up = false;
  std::atomic<u32> neighbour_count = 0;
  std::atomic<u32> group_count = 0;
  RouteTable<IpGroup, most_groups> groups;

 private:
  [[nodiscard]] Destination group_destination(ConstBytes frame) noexcept;

  const u64 own_guid_;
  std::atomic<u64> own_prefix_ = 0;
  std::atomic<Qpn> own_qpn_{};
  std::atomic<u64> version_ = 0;
  RouteSlot broadcast_;
  RouteTable<Mac, most_neighbours> neighbours_;
  std::vector<std::atomic<Mac>> senders_{std::numeric_limits<u16>::max() + 1};
  // Apart, as the transmit queues write it.
  alignas(RTE_CACHE_LINE_SIZE) std::atomic<IpGroup> missed_group_{};
};

}  // namespace barehca::ethdev
