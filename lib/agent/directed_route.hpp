// Directed routes as an end node sees them: it starts and ends them, and forwards nothing.
#pragma once

#include "lib/agent/service.hpp"

namespace barehca::agent {

/// A request that leaves by each of `ports` in turn, the first of which is this card's.
Mad make_directed_request(mad::Method method, mad::Attribute attribute, u32 modifier, ConstBytes ports);

enum class Departure : u8 { impossible, stays_here, leaves };

/// Takes the first hop, out by `port`, of a request or a response that a program has written.
[[nodiscard]] Departure start_route(Mad& packet, u8 port);

/// Takes the last hop of a packet that came in by `port`. False if its route does not end here.
[[nodiscard]] bool end_route(Mad& packet, u8 port);

/// Points the answer to a request that end_route() took back along its route.
void turn_round(Mad& response, const Mad& request);

}  // namespace barehca::agent
