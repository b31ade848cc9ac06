#pragma once

#include <memory>

#include "lib/model/core/card.hpp"
#include "lib/model/mthca/profile.hpp"

namespace barehca::model::mthca {

/// An InfiniHost III in the profile's mode, as at power-on.
std::unique_ptr<Card> make_infinihost(World& world, Host& host, std::string name, Profile profile, u64 seed);

}  // namespace barehca::model::mthca
