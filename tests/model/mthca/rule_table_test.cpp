#include <fstream>
#include <set>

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
  std::set<std::string> documented;
  std::ifstream manual{MODEL_MANUAL};
  bool in_rules = false;
  for (std::string line; std::getline(manual, line);) {
    if (line.starts_with("## ")) in_rules = line == "## Rules";
    if (in_rules && line.starts_with("| `")) documented.insert(line);
  }
  for (const Rule& rule : all_rules()) {
    if (rule.name.starts_with("connectx.")) continue;  // those have a page of their own
    const std::string row = fmt::format(
        "| `{}`{} | {} |", rule.name, rule.severity == Severity::warning ? " (warning)" : "", rule.statement);
    EXPECT_EQ(documented.erase(row), 1U) << "add to docs/model.md:\n" << row;
  }
  for (const std::string& row : documented) ADD_FAILURE() << "remove from docs/model.md:\n" << row;
}

}  // namespace
}  // namespace barehca::model::mthca
