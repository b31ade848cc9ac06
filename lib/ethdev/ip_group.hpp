// IP multicast groups, as MAC addresses, IP packets and GIDs name them.
#pragma once

#include <vector>

#include "lib/ethdev/ethernet.hpp"

namespace barehca::ethdev {

/// The IP version above 32 bits of the address. It is never 0.
enum class IpGroup : u64 {};

/// Nothing unless the frame is an IP packet to a group that a MAC address can stand for.
[[nodiscard]] std::optional<IpGroup> group_of(ConstBytes frame) noexcept;

/// Those that an Ethernet card would pass for this address: 32 for IPv4, one for IPv6, or none.
[[nodiscard]] std::vector<IpGroup> groups_of(Mac mac);

[[nodiscard]] Gid gid_of(IpGroup group, u16 pkey);

/// The broadcast address, unless it is the GID of an IP multicast group.
[[nodiscard]] Mac mac_of_group(const Gid& gid) noexcept;

}  // namespace barehca::ethdev
