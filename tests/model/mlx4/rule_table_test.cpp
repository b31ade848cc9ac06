#include "tests/model/rule_table.hpp"
#include "tests/model/mlx4/fixture.hpp"

namespace barehca::model::mlx4 {
namespace {

TEST(RuleTable, EveryRuleOfTheFrontEndIsBrokenByATest) {
  for (const auto table : {rules_of<HcaRules>(), rules_of<Rules>()}) {
    for (const Rule& rule : table)
      EXPECT_GT(std::ranges::count(Breach::covered(), rule.name), 0) << rule.name;
  }
}

TEST(RuleTable, TheManualListsExactlyTheRulesOfTheCode) {
  expect_documented(MODEL_MANUAL, rules_of<Rules>());
}

}  // namespace
}  // namespace barehca::model::mlx4
