#include "apps/lab/referee.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/model/catalog.hpp"

namespace barehca::lab {
namespace {

// One mistake in a loop would otherwise bury the command's own output.
constexpr u64 shown_per_rule = 3;

}  // namespace

Referee::Referee(model::RuleLog& log, std::vector<std::string> allowed_rules)
    : allowed_rules_{std::move(allowed_rules)} {
  const std::vector<model::Rule> rules = model::all_rules();
  for (const std::string& name : allowed_rules_) {
    if (std::ranges::count(rules, name, &model::Rule::name) == 0) {
      fail(std::errc::invalid_argument,
           "the model has no rule '{}'; use a name as a report gives it, such as {}", printable(name),
           model::pci_rules.dma_unmapped.name);
    }
  }
  log.listen([this](const model::Report& report) { take(report); });
}

void Referee::take(const model::Report& report) {
  const bool allowed = std::ranges::count(allowed_rules_, report.rule.name) > 0;
  const bool fails = !allowed && report.rule.severity == model::Severity::violation;
  if (fails) ++violations_;
  if (++reports_by_rule_[report.rule.name] > shown_per_rule) return;
  fmt::print(stderr, "lab: {}{}\n", allowed ? "allowed: " : "", report.text());
}

}  // namespace barehca::lab
