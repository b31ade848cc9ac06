#pragma once

#include <memory>

#include "lib/model/core/card.hpp"
#include "lib/model/mlx4/profile.hpp"

namespace barehca::model::mlx4 {

/// A ConnectX, as at power-on.
std::unique_ptr<Card> make_connectx(World& world, Host& host, std::string name, Profile profile, u64 seed);

}  // namespace barehca::model::mlx4
