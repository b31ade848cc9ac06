// Where a card differs from our model of it.
#pragma once

#include "apps/barehca/selftest/trial.hpp"

namespace barehca::cli::selftest {

struct Difference {
  std::string what;  ///< "QUERY_FW.major", "send_error.status".
  std::string card;
  std::string model;
};

struct Comparison {
  std::string model;
  Evidence evidence;  ///< The model's.
  std::vector<Difference> differences;
};

/// Puts the nearest model through the same steps. Nothing if the chip is unknown or the card never answered.
std::optional<Comparison> compare_with_model(std::string_view chip, const Evidence& card);

}  // namespace barehca::cli::selftest
