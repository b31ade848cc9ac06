#pragma once

#include "lib/model/core/rules.hpp"

namespace barehca::model::transport {

struct TransportRules {
  Rule raw_malformed{"raw.malformed", Severity::violation,
                     "a send on QP0 or QP1 is one UD packet: LRH, optional GRH, BTH, DETH, a 256-byte "
                     "management datagram and 4 bytes for the ICRC, all counted in its length fields"};
  Rule raw_control{"raw.control-mismatch", Severity::violation,
                   "the control segment of a send on QP0 or QP1 repeats the DLID and SL of its LRH"};
  Rule raw_lane{"raw.virtual-lane", Severity::violation,
                "QP0 sends on VL15, in both the LRH and the control segment, and QP1 never does"};
  Rule raw_source{"raw.source", Severity::violation,
                  "the DETH names the QP that sends, and a permissive source LID is marked to be kept"};
  Rule smp_direction{"smp.direction", Severity::violation,
                     "the host sets the direction bit of a directed-route response before sending it"};
  Rule path_index{"path.index", Severity::violation,
                  "a path or address vector names a port, a P_Key index and a GID index that exist"};
  Rule port_inactive{"port.not-active", Severity::warning,
                     "only QP0 sends before the port is Active; other packets are dropped"};
  Rule port_mtu{"port.neighbour-mtu", Severity::warning,
                "no packet exceeds the neighbour MTU that the subnet manager set; larger ones are dropped"};
  Rule port_transition{"port.state-change", Severity::warning,
                       "a port is moved from Init to Armed and only then to Active; other moves are refused"};
  Rule qkey_change{"ud.qkey-change", Severity::warning,
                   "neighbouring UD requests agree in bit 31 of their Q_Keys"};
};
inline constexpr TransportRules transport_rules;

}  // namespace barehca::model::transport
