#pragma once

#include "lib/provider/adapter.hpp"

namespace barehca::mlx4 {

/// Mellanox ConnectX, -2, -3 and -3 Pro.
const provider::Family& family();

}  // namespace barehca::mlx4
