#include "lib/agent/directed_route.hpp"

#include <algorithm>

namespace barehca::agent {

using mad::header;

Mad make_directed_request(mad::Method method, mad::Attribute attribute, u32 modifier, ConstBytes ports) {
  assert(ports.size() <= mad::max_hops);
  Mad request = mad::make_request(mad::Class::directed_route, method, attribute, modifier);
  request.set(header.route_source, mad::permissive_lid).set(header.route_destination, mad::permissive_lid);
  request.set(header.hop_count, static_cast<u8>(ports.size())).set(header.hop_pointer, 1);
  std::copy(ports.begin(), ports.end(), &request.bytes[mad::initial_path_offset + 1]);
  return request;
}

Departure start_route(Mad& packet, u8 port) {
  const u8 count = packet.get(header.hop_count);
  const bool returning = packet.get(header.returning);
  const Lid near_end = packet.get(returning ? header.route_destination : header.route_source);
  const Lid far_end = packet.get(returning ? header.route_source : header.route_destination);
  if (count > mad::max_hops) return Departure::impossible;
  if (near_end != mad::permissive_lid) return Departure::leaves;  // by LID, to where the directed part begins
  if (packet.get(header.hop_pointer) != (returning ? count + 1 : 0)) return Departure::impossible;

  const u8 hop = returning ? count : 1;
  packet.set(header.hop_pointer, hop);
  if (count == 0) return far_end == mad::permissive_lid ? Departure::stays_here : Departure::impossible;
  const u32 path = returning ? mad::return_path_offset : mad::initial_path_offset;
  return packet.bytes[path + hop] == port ? Departure::leaves : Departure::impossible;
}

bool end_route(Mad& packet, u8 port) {
  const u8 count = packet.get(header.hop_count);
  const u8 pointer = packet.get(header.hop_pointer);
  if (count > mad::max_hops) return false;
  if (packet.get(header.returning) != mad::is_response(packet.get(header.method))) return false;

  if (packet.get(header.returning)) {
    packet.set(header.hop_pointer, 0);
    return pointer == 0 || (pointer == 1 && packet.get(header.route_source) == mad::permissive_lid);
  }
  // A switch that finishes the route by LID has taken the last hop already.
  if (pointer == count + 1) return true;
  if (pointer != count || packet.get(header.route_destination) != mad::permissive_lid) return false;
  if (count > 0) packet.bytes[mad::return_path_offset + count] = port;
  packet.set(header.hop_pointer, count + 1);
  return true;
}

void turn_round(Mad& response, const Mad& request) {
  const u8 count = request.get(header.hop_count);
  const bool came_by_lid = request.get(header.route_destination) != mad::permissive_lid;
  response.set(header.returning, true).set(header.hop_pointer, came_by_lid ? count + 1 : count);
}

}  // namespace barehca::agent
