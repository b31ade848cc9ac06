#include "lib/cm/arrival.hpp"

namespace barehca::cm {
namespace {

using wire::mad::permissive_lid;

u8 path_bits_of(Lid lid, const PortInfo& port) {
  return static_cast<u8>(value_of(lid) & ((1U << port.lmc) - 1));
}

Lid with_path_bits(const PortInfo& port, u8 bits) { return static_cast<Lid>(value_of(port.lid) | bits); }

Guid guid_in(const Gid& gid) { return Guid{load_be<u64>(&gid[sizeof(u64)])}; }

}  // namespace

std::optional<Reason> objection_to(const Request& request, const Route& sender, const Post& post) {
  const PortInfo port = post.mads.status(sender.port).info;
  const PathRecord& path = request.path;
  if (!request.transport) return Reason::invalid_transport;
  // There is no reason for a wrong partition. Linux too gives this one.
  if (!same_partition(path.pkey, post.mads.pkey(sender.port, sender.pkey_index))) return Reason::invalid_gid;
  if (guid_in(path.destination) != port.guid) return Reason::invalid_gid;
  if (path.destination_lid != permissive_lid && !answers_to(port, path.destination_lid))
    return Reason::invalid_lid;
  if (path.mtu > std::min(port.mtu, post.device.limits.mtu)) return Reason::invalid_mtu;
  return std::nullopt;
}

PathRecord way_back(const Request& request, const Route& sender, const Post& post) {
  const PortInfo port = post.mads.status(sender.port).info;
  PathRecord path = request.path;
  std::swap(path.source, path.destination);
  std::swap(path.source_lid, path.destination_lid);
  if (path.source_lid == permissive_lid) path.source_lid = with_path_bits(port, sender.path_bits);
  if (path.destination_lid == permissive_lid) {
    path.destination_lid = sender.lid;
    path.service_level = sender.service_level;
  }
  path.source_path_bits = path_bits_of(path.source_lid, port);
  path.pkey = post.mads.pkey(sender.port, sender.pkey_index);
  path.packet_lifetime = std::max<u8>(request.ack_timeout, 1) - 1;  // half a round trip
  return path;
}

PathRecord way_back(const Route& sender, const Post& post) {
  return {.source_lid = with_path_bits(post.mads.status(sender.port).info, sender.path_bits),
          .destination_lid = sender.lid,
          .source_path_bits = sender.path_bits,
          .pkey = post.mads.pkey(sender.port, sender.pkey_index),
          .service_level = sender.service_level};
}

}  // namespace barehca::cm
