#pragma once

#include "lib/model/embedded/options.hpp"
#include "lib/model/fabric/hub.hpp"
#include "lib/model/fabric/membership.hpp"

namespace barehca::model::embedded {

/// A card's place at a switch.
struct SwitchSeat {
  SwitchSeat(std::shared_ptr<fabric::Hub> hub, Descriptor socket)
      : own_switch{std::move(hub)}, membership{std::move(socket)} {}

  std::shared_ptr<fabric::Hub> own_switch;  ///< Null if another process runs it.
  fabric::Membership membership;
};

/// Null unless the options name a fabric or a switch. A named switch is made for its first card, and ends
/// with its last. Throws Error.
std::unique_ptr<SwitchSeat> take_switch_seat(const Options& options);

}  // namespace barehca::model::embedded
