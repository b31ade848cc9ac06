#include "tests/cost/harness/families.hpp"

#include <fmt/core.h>

#include "tests/cost/harness/c_caller.hpp"
#include "tests/cost/harness/drop_in.hpp"
#include "tests/cost/harness/native.hpp"
#include "tests/cost/harness/peer.hpp"

namespace barehca::cost {
namespace {

Target row_target(const Row& row) { return {.least_gain = row.least_gain}; }

Target connectx_target(const Row& row) {
  // The extended CQ's empty poll is so short that a third of it would not cover a call.
  if (row.part == Part::poll_empty) return {.most_instructions = 24};
  return row_target(row);
}

Target tavor_target(const Row& row) { return {.least_gain = row.work == Work::mixed ? row.least_gain : 2}; }

struct Family {
  const char* name;
  const char* model;
  const char* peer_name;
  MakeCard make_card;
  Target (*target)(const Row&);
  bool has_extended_cq = false;
  bool has_records = true;
};

/// A new family is a line here, and a FakeCard for its provider.
constexpr std::array families{
    Family{"mthca", "sinai", "libmthca", make_arbel_card, row_target},
    Family{.name = "mlx4",
           .model = "cx3",
           .peer_name = "libmlx4",
           .make_card = make_connectx_card,
           .target = connectx_target,
           .has_extended_cq = true},
    Family{.name = "tavor",
           .model = "tavor",
           .peer_name = "libmthca",
           .make_card = make_tavor_card,
           .target = tavor_target,
           .has_records = false},
};

}  // namespace

Suite Suite::make() {
  Suite suite{.empty = {empty_row.name, make_empty_case()}};
  for (const Family& family : families) {
    // With no records the model finds lost doorbells by the WQEs' links, which a full ring would overwrite.
    const u32 ring_depth = family.has_records ? queue_depth : 2 * queue_depth;
    Cases ours = make_native_cases(family.model, ring_depth, true);
    Cases scalar = make_native_cases(family.model, ring_depth, false);
    Cases from_c = make_c_cases(family.model, ring_depth);
    Cases drop_in = family.has_records ? make_drop_in_cases(family.model) : Cases(rows.size());
    Cases peer = make_peer_cases(family.make_card);
    Cases extended = family.has_extended_cq ? make_extended_peer_cases(family.make_card) : Cases(rows.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto take = [&](Cases& cases, const char* side) {
        return Subject{fmt::format("{}, {}, {}", family.name, rows[index].name, side),
                       std::move(cases[index])};
      };
      suite.comparisons.push_back({family.name, family.peer_name, rows[index], take(ours, "ours"),
                                   take(scalar, "scalar"), take(peer, "peer"),
                                   take(extended, "extended peer"), take(from_c, "from C"),
                                   family.target(rows[index]), family.has_records, take(drop_in, "drop-in")});
    }
  }
  return suite;
}

void Suite::measure_scalings() {
  for (const Family& family : families)
    scalings.push_back(measure_scaling(family.name, family.model, family.has_records));
}

std::vector<Subject*> Suite::subjects() {
  std::vector<Subject*> all{&empty};
  for (Comparison& each : comparisons) {
    all.insert(all.end(), {&each.ours, &each.scalar, &each.from_c, &each.peer});
    for (Subject* optional : {&each.extended_peer, &each.drop_in}) {
      if (optional->test) all.push_back(optional);
    }
  }
  return all;
}

}  // namespace barehca::cost
