// InfiniBand's QP state machine (specification volume 1, 10.3.1 and 11.2.4.2).
#pragma once

#include <barehca/device_info.hpp>

namespace barehca::verbs {

/// Throws unless the step exists, and `change` has all that it needs and nothing that it does not allow.
void check_transition(Transport transport, QpState from, QpState to, const QpChange& change);

/// Throws unless every attribute in `change` is within its range.
void check_values(const DeviceInfo& device, const QpChange& change);

}  // namespace barehca::verbs
