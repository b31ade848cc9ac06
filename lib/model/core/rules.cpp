#include "lib/model/core/rules.hpp"

#include <fmt/core.h>

namespace barehca::model {

std::string Report::text() const {
  return fmt::format("{}: {} {}{}{}: {}; expected: {}", card,
                     rule.severity == Severity::violation ? "violation" : "warning", rule.name,
                     cause.empty() ? "" : " in ", cause, done, rule.statement);
}

void RuleLog::add(const Report& report) {
  ++(report.rule.severity == Severity::violation ? violations_ : warnings_);
  ++counts_[report.rule.name];
  if (reports_.size() < capacity) reports_.push_back(report);
  if (listener_) listener_(report);
}

void RuleLog::clear() {
  reports_.clear();
  counts_.clear();
  violations_ = warnings_ = 0;
}

u64 RuleLog::count(std::string_view rule_name) const {
  const auto found = counts_.find(rule_name);
  return found == counts_.end() ? 0 : found->second;
}

}  // namespace barehca::model
