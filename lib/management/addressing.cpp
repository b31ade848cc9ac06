#include "lib/management/addressing.hpp"

#include "lib/agent/local_queries.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::management {
namespace {

Gid gid_at(detail::DeviceObject& device, u8 port, u32 index) {
  const agent::PortStatus status = device.loop.agent().status(port);
  const Guid guid = index == 0 ? status.info.guid : agent::query_guid(*device.adapter, port, index);
  return agent::make_gid(status.gid_prefix, guid);
}

/// 0 for one that the port does not have, such as a multicast group's.
u8 index_of_gid(detail::DeviceObject& device, u8 port, const Gid& gid) {
  for (u32 index = 0; index < device.info.limits.gids; ++index) {
    if (gid_at(device, port, index) == gid) return static_cast<u8>(index);
  }
  return 0;
}

}  // namespace

agent::Route route_to(const barehca_private::Peer& peer, detail::DeviceObject& device, u8 port) {
  const Address& address = peer.address;
  verbs::check_address(device.info, "address", address);
  verbs::check_at_most("the QP number", value_of(peer.qpn), verbs::max_24_bits);
  verbs::check_index("the P_Key index", peer.pkey_index, device.info.limits.pkeys);
  agent::Route route{.port = port,
                     .lid = address.lid,
                     .qpn = peer.qpn,
                     .service_level = address.service_level,
                     .path_bits = address.source_path_bits,
                     .pkey_index = peer.pkey_index};
  if (const auto& global = address.global) {
    route.grh = {.traffic_class = global->traffic_class,
                 .flow_label = global->flow_label,
                 .hop_limit = global->hop_limit,
                 .sgid = gid_at(device, port, global->source_gid_index),
                 .dgid = global->destination};
  }
  return route;
}

barehca_private::Peer peer_on(const agent::Route& route, detail::DeviceObject& device) {
  barehca_private::Peer peer{.address = {.lid = route.lid,
                                         .service_level = route.service_level,
                                         .source_path_bits = route.path_bits},
                             .qpn = route.qpn,
                             .pkey_index = route.pkey_index};
  if (const auto& grh = route.grh) {
    peer.address.global = {.destination = grh->dgid,
                           .source_gid_index = index_of_gid(device, route.port, grh->sgid),
                           .hop_limit = grh->hop_limit,
                           .traffic_class = grh->traffic_class,
                           .flow_label = grh->flow_label};
  }
  return peer;
}

}  // namespace barehca::management
