#pragma once

#include "lib/provider/adapter.hpp"

namespace barehca::mthca {

/// Mellanox InfiniHost.
const provider::Family& family();

}  // namespace barehca::mthca
