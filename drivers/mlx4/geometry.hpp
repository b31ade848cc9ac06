// From the sizes that a program asks for to the shape of the rings, and back to what that grants.
#pragma once

#include "drivers/common/objects/queue_pair.hpp"
#include "drivers/mlx4/card_limits.hpp"

namespace barehca::mlx4 {

TransportLimits limits_of(provider::QpKind kind, const CardLimits& card);

/// `wanted` is within limits_of(). A receive depth of 0 gives no receive ring.
common::QpGeometry qp_geometry(provider::QpKind kind, const QpSizes& wanted, const CardLimits& card);

}  // namespace barehca::mlx4
