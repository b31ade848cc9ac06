// The firmware's management agents.
#pragma once

#include "lib/model/transport/management/layout.hpp"
#include "lib/model/transport/port/port.hpp"

namespace barehca::model::transport {

/// One Get or Set. `data` holds the request's attribute, and is overwritten with the answer's.
struct Query {
  Port& port;  // where it arrived
  bool set;
  u32 modifier;
  u8* data;
};

/// See Engine::process_mad().
std::optional<Mad> answer_mad(Port& port, const Mad& request, const MadOrigin& origin);

MadStatus answer_subnet(SubnetAttribute attribute, const Query& query);
MadStatus answer_port_info(const Query& query);
MadStatus answer_performance(PerformanceAttribute attribute, const Query& query);

}  // namespace barehca::model::transport
