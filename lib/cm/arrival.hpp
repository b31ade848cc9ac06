// Holds a request against the port that it came in by.
#pragma once

#include "lib/cm/post.hpp"

namespace barehca::cm {

/// Whether two P_Keys are of one partition, whatever their memberships.
constexpr bool same_partition(u16 first, u16 second) {
  constexpr u16 partition_bits = 0x7fff;
  return (first & partition_bits) == (second & partition_bits) && (first & partition_bits) != 0;
}

constexpr bool answers_to(const PortInfo& port, Lid lid) {
  return value_of(lid) >> port.lmc == value_of(port.lid) >> port.lmc;
}

/// Why the port cannot serve the request, if it cannot.
std::optional<Reason> objection_to(const Request& request, const Route& sender, const Post& post);

/// The path from here to the sender.
PathRecord way_back(const Request& request, const Route& sender, const Post& post);

/// As much of it as a packet's headers tell.
PathRecord way_back(const Route& sender, const Post& post);

}  // namespace barehca::cm
