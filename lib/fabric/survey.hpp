#pragma once

#include "lib/fabric/managed_port.hpp"

namespace barehca::fabric {

/// A cable of the switch, with a card at its far end.
struct Cabled {
  u8 number;
  ManagedPort switch_port;
  ManagedPort card;
  Guid guid{};
};

/// What is at the other ports of the switch that this card is cabled to.
struct Survey {
  std::vector<Cabled> others;
  std::vector<u8> silent;  ///< Ports whose link is up, but whose far end did not answer.
  bool has_other_switch = false;
};

/// It only reads. Throws SweepFailed.
Job<Survey> survey_switch(Messenger& messenger, u8 ports, u8 own_port);

}  // namespace barehca::fabric
