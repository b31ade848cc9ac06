// Asks this card's own firmware about its node and ports. Safe from any thread.
#pragma once

#include "lib/agent/service.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::agent {

Image<mad::NodeInfo> query_node(provider::Adapter& adapter);
Image<mad::PortInfo> query_port(provider::Adapter& adapter, u8 port);
Guid query_guid(provider::Adapter& adapter, u8 port, u32 index);
std::vector<u16> query_pkeys(provider::Adapter& adapter, u8 port, u32 count);
PortCounters query_counters(provider::Adapter& adapter, u8 port);
void clear_counters(provider::Adapter& adapter, u8 port);

Gid make_gid(u64 prefix, Guid guid);

}  // namespace barehca::agent
