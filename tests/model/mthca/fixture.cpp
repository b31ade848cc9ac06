#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {

void Behaviour::TearDown() {
  for (const Report& report : world.rules().reports()) ADD_FAILURE() << report.text();
}

std::vector<std::string_view>& Breach::covered() {
  static std::vector<std::string_view> names;
  return names;
}

void Breach::expect_first_report(const Rule& rule) {
  settle();
  const auto reports = world.rules().reports();
  ASSERT_FALSE(reports.empty()) << rule.name << " was not reported";
  EXPECT_EQ(reports[0].rule.name, rule.name) << reports[0].text();
  EXPECT_FALSE(reports[0].cause.empty());
  EXPECT_FALSE(reports[0].done.empty());
}

}  // namespace barehca::model::mthca
