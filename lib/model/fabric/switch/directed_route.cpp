#include "lib/model/fabric/switch/directed_route.hpp"

#include "lib/model/transport/port/settings.hpp"

namespace barehca::model::fabric {
namespace {

using transport::permissive_lid;

Hop go_outward(u8* packet, u32 pointer, u32 count, u32 port) {
  if (pointer == count + 1) return {Hop::Kind::deliver};
  if (pointer != 0) packet[DirectedRoute::return_path + pointer] = static_cast<u8>(port);
  directed_route.hop_pointer.write(packet, pointer + 1);
  if (pointer < count) return {Hop::Kind::by_port, packet[DirectedRoute::outward_path + pointer + 1]};
  const u16 destination = directed_route.destination.read(packet);
  return destination == permissive_lid ? Hop{Hop::Kind::deliver} : Hop{Hop::Kind::by_lid, destination};
}

/// This switch has no manager of its own, so no response ends here.
Hop go_back(u8* packet, u32 pointer) {
  if (pointer == 0) return {};
  directed_route.hop_pointer.write(packet, pointer - 1);
  if (pointer > 1) return {Hop::Kind::by_port, packet[DirectedRoute::return_path + pointer - 1]};
  const u16 source = directed_route.source.read(packet);
  return source == permissive_lid ? Hop{} : Hop{Hop::Kind::by_lid, source};
}

}  // namespace

Hop follow_route(transport::Mad& packet, u32 port) {
  const u32 pointer = directed_route.hop_pointer.read(packet.data());
  const u32 count = directed_route.hop_count.read(packet.data());
  if (count > DirectedRoute::most_hops || pointer > count + 1) return {};
  return mad_header.returning.read(packet.data()) ? go_back(packet.data(), pointer)
                                                  : go_outward(packet.data(), pointer, count, port);
}

void turn_round(transport::Mad& response, const transport::Mad& request_as_it_came) {
  mad_header.returning.write(response.data(), true);
  directed_route.hop_pointer.write(response.data(),
                                   directed_route.hop_pointer.read(request_as_it_came.data()));
}

}  // namespace barehca::model::fabric
