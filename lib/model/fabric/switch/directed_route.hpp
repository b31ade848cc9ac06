// A switch's part in directed routes (InfiniBand volume 1, 14.2.2).
#pragma once

#include "lib/model/fabric/switch/layout.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::fabric {

struct Hop {
  enum class Kind : u8 { discard, deliver, by_port, by_lid };

  Kind kind = Kind::discard;
  u16 target = 0;  ///< The port or the LID.
};

/// Takes a packet that came in by `port` one hop further, recording that hop in it.
Hop follow_route(transport::Mad& packet, u32 port);

/// Makes the answer to a delivered request ready to go back the way that the request came.
void turn_round(transport::Mad& response, const transport::Mad& request_as_it_came);

}  // namespace barehca::model::fabric
