#pragma once

#include "lib/model/firmware/rules.hpp"
#include "lib/model/mthca/rules.hpp"
#include "tests/model/breach.hpp"
#include "tests/model/mthca/queues.hpp"

namespace barehca::model::mthca {

struct OwnWorld {
  World own_world;
};

/// A Sinai at power-on. The test fails if a rule is reported.
class Behaviour : public testing::Test, OwnWorld, public Queues {
 protected:
  explicit Behaviour(std::string_view profile = "sinai", const CardOptions& options = {})
      : Queues{own_world, profile, options} {}

  void TearDown() override;
};

using Breach = BreachOf<Behaviour>;

}  // namespace barehca::model::mthca
