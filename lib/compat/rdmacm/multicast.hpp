// Multicast groups, named by IP address as Linux names them.
#pragma once

#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {

// Both need an id that has the card.

/// All zero for a wildcard, which asks the subnet manager for a new group.
Gid group_gid(const Id& id, const Place& place);

/// That of the partition's IP broadcast group. It may have to ask the subnet manager.
std::uint32_t broadcast_qkey(const Id& id);

}  // namespace barehca::rdmacm
