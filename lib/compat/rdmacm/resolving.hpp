// From an address to a GID, and from there to a path.
#pragma once

#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {

/// The least time that a look-up gets, whatever the program asks for. Programs reckon with a port that has
/// long been up and known to its neighbours, and ours was reset a moment ago.
inline constexpr std::chrono::seconds least_patience{10};

/// The process that listens at one of this host's addresses. It blocks.
std::optional<Gid> find_own_listener(const Directory& directory, const Place& place, rdma_port_space space);

/// Takes the path, and tells the program.
void route_found(Id& id, const PathRecord& path);

}  // namespace barehca::rdmacm
