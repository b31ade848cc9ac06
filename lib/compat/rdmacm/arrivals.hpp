// Turns the connection manager's events into librdmacm's.
#pragma once

namespace barehca::rdmacm {

class Host;

/// All that are waiting. It needs the host's lock.
void deliver_arrivals(Host& host);

}  // namespace barehca::rdmacm
