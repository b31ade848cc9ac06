#include "lib/model/fabric/shared/forwarding.hpp"

namespace barehca::model::fabric {

PortSet Forwarding::ports_of(u16 lid) const {
  if (lid < unicast.size()) return lid != 0 && lid <= top_lid ? only(unicast[lid]) : 0;
  const u32 index = lid - transport::first_multicast_lid;
  return index < multicast.size() ? multicast[index] & all_ports : 0;
}

PortSet Forwarding::route(u32 from, ConstBytes packet) const {
  const bool is_management = packet[0] >> 4 == wire::management_lane;
  const auto dlid = load_be<u16>(&packet[2]);
  if (((is_management ? up : receiving) & only(from)) == 0) return 0;
  if (!is_management) return ports_of(dlid) & active & ~only(from);
  if (dlid == transport::permissive_lid) return only(management_port);
  return transport::is_multicast(dlid) ? 0 : ports_of(dlid) & up & ~only(from);
}

}  // namespace barehca::model::fabric
