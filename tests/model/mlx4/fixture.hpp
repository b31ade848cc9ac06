#pragma once

#include "lib/model/firmware/rules.hpp"
#include "lib/model/mlx4/rules.hpp"
#include "tests/model/breach.hpp"
#include "tests/model/mlx4/queues.hpp"

namespace barehca::model::mlx4 {

/// A ConnectX-3 at power-on. The test fails if a rule is reported.
class Behaviour : public testing::Test, public Queues {
 protected:
  explicit Behaviour(std::string_view profile = "cx3", const CardOptions& card_options = {})
      : Queues{profile, card_options} {}

  void TearDown() override {
    for (const Report& report : world.rules().reports()) ADD_FAILURE() << report.text();
  }

  /// Puts another card in the slot, before any use of the first.
  void use_card(std::string_view profile, const std::vector<std::string>& quirks = {}) {
    card = make_card(profile, world, host, {.quirks = quirks});
    enable_pci();
  }

  Wqe write_of(u32 length) { return Wqe{WqeOpcode::write}.add(remote(buffer(length))).add(buffer(length)); }
};

using Breach = BreachOf<Behaviour>;

}  // namespace barehca::model::mlx4
