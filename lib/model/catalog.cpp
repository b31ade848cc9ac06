#include "lib/model/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/model/embedded/rules.hpp"
#include "lib/model/firmware/rules.hpp"
#include "lib/model/mlx4/connectx.hpp"
#include "lib/model/mlx4/rules.hpp"
#include "lib/model/mthca/infinihost.hpp"
#include "lib/model/mthca/rules.hpp"
#include "lib/model/mthca/tavor/rules.hpp"
#include "lib/model/transport/rules.hpp"

namespace barehca::model {
namespace {

template <auto make_profile, auto make_front_end>
std::unique_ptr<Card> make(World& world, Host& host, const CardOptions& options) {
  auto profile = make_profile();
  profile.node.node_guid = options.node_guid;
  for (const std::string& quirk : options.quirks) profile.add_quirk(quirk);
  return make_front_end(world, host, options.name, std::move(profile), options.seed);
}

struct Entry {
  std::string_view name;
  std::unique_ptr<Card> (*make)(World&, Host&, const CardOptions&);
};

constexpr std::array entries{
    Entry{"sinai", make<mthca::sinai_profile, mthca::make_infinihost>},
    Entry{"arbel", make<mthca::arbel_profile, mthca::make_infinihost>},
    Entry{"tavor", make<mthca::tavor_profile, mthca::make_infinihost>},
    Entry{"cx2", make<mlx4::cx2_profile, mlx4::make_connectx>},
    Entry{"cx3", make<mlx4::cx3_profile, mlx4::make_connectx>},
};

}  // namespace

std::vector<std::string_view> profile_names() {
  std::vector<std::string_view> names(entries.size());
  std::ranges::transform(entries, names.begin(), &Entry::name);
  return names;
}

std::unique_ptr<Card> make_card(std::string_view profile, World& world, Host& host,
                                const CardOptions& options) {
  const auto* entry = std::ranges::find(entries, profile, &Entry::name);
  if (entry == entries.end()) {
    fail(std::errc::invalid_argument, "there is no model of a card '{}'; use one of {}", printable(profile),
         fmt::join(profile_names(), ", "));
  }
  return entry->make(world, host, options);
}

std::vector<Rule> all_rules() {
  std::vector<Rule> all;
  for (const auto table : {rules_of<PciRules>(), rules_of<FirmwareRules>(), rules_of<HcaRules>(),
                           rules_of<mthca::Rules>(), rules_of<mthca::tavor::Rules>(), rules_of<mlx4::Rules>(),
                           rules_of<transport::TransportRules>(), rules_of<embedded::HostRules>()}) {
    all.insert(all.end(), table.begin(), table.end());
  }
  return all;
}

}  // namespace barehca::model
