// Binding ids to addresses, and listening on them.
#pragma once

#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {

/// How many requests may wait for a listener; Linux's limit. A program's own, smaller backlog does not count:
/// Linux leaves a request beyond that unanswered until there is room, so its client only waits.
inline constexpr std::uint32_t backlog_limit = 1024;

/// Whether that is a loopback address or the card's own.
bool is_own(const Host& host, const Place& place);

/// Says that the card needs an IP address to `purpose` that place.
void warn_of_missing_address(const char* purpose, const Place& place);

void bind_id(Id& id, const Place& place);

/// The id that a request is for, or null.
Id* listener_for(const Host& host, const ConnectionInfo& request);

}  // namespace barehca::rdmacm
