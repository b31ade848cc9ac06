// From the sizes that a program asks for to the shape of the rings, and back to what that grants.
#pragma once

#include "drivers/common/objects/queue_pair.hpp"
#include "drivers/mthca/card_limits.hpp"

namespace barehca::mthca {

TransportLimits limits_of(provider::QpKind kind, const CardLimits& card);

/// `wanted` is within limits_of(). The receive ring comes first; a depth of 0 gives none.
common::QpGeometry qp_geometry(provider::QpKind kind, const QpSizes& wanted, const CardLimits& card);

}  // namespace barehca::mthca
