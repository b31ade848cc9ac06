// What QueuePair::connect() shares with the connection manager. Both need the queue mutex.
#pragma once

#include <span>

#include "lib/verbs/objects.hpp"

namespace barehca::verbs {

/// Throws unless it is in reset or init.
void require_unconnected(const detail::QpObject& pair);

/// Takes every step, or else leaves the queue pair in reset and throws.
void step_or_reset(detail::QpObject& pair, std::span<const QpChange> steps);

}  // namespace barehca::verbs
