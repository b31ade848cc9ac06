#include "tests/model/rule_table.hpp"
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {
namespace {

TEST(RuleTable, EveryRuleOfTheFrontEndIsBrokenByATest) {
  for (const auto table : {rules_of<FirmwareRules>(), rules_of<HcaRules>(), rules_of<Rules>()}) {
    for (const Rule& rule : table)
      EXPECT_GT(std::ranges::count(Breach::covered(), rule.name), 0) << rule.name;
  }
}

TEST(RuleTable, TheManualListsExactlyTheRulesOfTheCode) {
  std::vector<Rule> listed = all_rules();
  std::erase_if(listed,
                [](const Rule& rule) { return rule.name.starts_with("connectx."); });  // on their own page
  expect_documented(MODEL_MANUAL, listed);
}

}  // namespace
}  // namespace barehca::model::mthca
