// A test that runs on each model, and that fails if the driver breaks a rule.
#pragma once

#include <fmt/core.h>

#include "lib/model/core/random.hpp"
#include "tests/conformance/pair.hpp"
#include "tests/torture/torture.hpp"
#include "tests/torture/wire/testbed.hpp"

namespace barehca::torture {

using conformance::Buffer;
using conformance::End;
using conformance::Plan;

class OnEveryCard : public testing::TestWithParam<std::string> {
 protected:
  void TearDown() override { EXPECT_EQ(bed.model->broken_rules(), std::vector<std::string>{}); }

  conformance::Pair connected_pair(const Plan& plan = {}) {
    return conformance::connected_pair(bed.client, bed.server, plan);
  }

  /// For tools/torture to show.
  static void report(u64 count, std::string_view what) {
    fmt::print("counted: {}: {} {}\n", GetParam(), count, what);
  }

  Testbed bed{GetParam(), seed()};
  model::Random random{seed()};
};

/// All that is waiting.
inline std::vector<Completion> drain(CompletionQueue& cq) {
  std::vector<Completion> all(cq.depth());
  all.resize(cq.poll(all));
  return all;
}

}  // namespace barehca::torture

#define RUN_ON_EVERY_CARD(Suite)                                           \
  INSTANTIATE_TEST_SUITE_P(Cards, Suite, testing::ValuesIn(list_models()), \
                           [](const auto& card) { return card.param; })
