// The cards that can be modelled, by name.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/model/core/card.hpp"

namespace barehca::model {

struct CardOptions {
  std::string name = "card";           // in rule reports
  u64 node_guid = 0x0002c90200000100;  // the next three values are taken too: ports and system image
  u64 seed = 1;                        // for junk and for how long commands take
  std::vector<std::string> quirks;     // by name
};

/// "sinai", "arbel", ...
std::vector<std::string_view> profile_names();

/// A card as at power-on. Throws Error, listing the known names, for an unknown profile or quirk.
std::unique_ptr<Card> make_card(std::string_view profile, World& world, Host& host,
                                const CardOptions& options = {});

/// The rules of every part of the model.
std::vector<Rule> all_rules();

}  // namespace barehca::model
