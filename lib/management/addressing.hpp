// Between a program's way to name a peer and the agent's.
#pragma once

#include "lib/agent/service.hpp"
#include "lib/management/message.hpp"
#include "lib/verbs/internals.hpp"

namespace barehca::management {

/// Throws if a value does not fit its field, or an index its table.
agent::Route route_to(const barehca_private::Peer& peer, detail::DeviceObject& device, u8 port);

barehca_private::Peer peer_on(const agent::Route& route, detail::DeviceObject& device);

}  // namespace barehca::management
