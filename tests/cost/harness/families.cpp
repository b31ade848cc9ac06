#include "tests/cost/harness/families.hpp"

#include <fmt/core.h>

#include "tests/cost/harness/native.hpp"
#include "tests/cost/harness/peer.hpp"

namespace barehca::cost {
namespace {

struct Family {
  const char* name;
  const char* model;
  const char* peer_name;
  MakeCard make_card;
};

/// A new family is a line here, and a FakeCard for its provider.
constexpr std::array families{
    Family{"mthca", "sinai", "libmthca", make_arbel_card},
};

}  // namespace

Suite Suite::make() {
  Suite suite{.empty = {empty_row.name, make_empty_case()}};
  for (const Family& family : families) {
    Cases ours = make_native_cases(family.model, true);
    Cases scalar = make_native_cases(family.model, false);
    Cases peer = make_peer_cases(family.make_card);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto take = [&](Cases& cases, const char* side) {
        return Subject{fmt::format("{}, {}, {}", family.name, rows[index].name, side),
                       std::move(cases[index])};
      };
      suite.comparisons.push_back({family.name, family.peer_name, rows[index], take(ours, "ours"),
                                   take(scalar, "scalar"), take(peer, "peer")});
    }
  }
  return suite;
}

std::vector<Subject*> Suite::subjects() {
  std::vector<Subject*> all{&empty};
  for (Comparison& each : comparisons) all.insert(all.end(), {&each.ours, &each.scalar, &each.peer});
  return all;
}

}  // namespace barehca::cost
