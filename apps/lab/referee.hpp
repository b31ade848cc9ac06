#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/base/immovable.hpp"
#include "lib/model/core/rules.hpp"

namespace barehca::lab {

/// Prints the model's reports as they come, and decides whether they fail the run.
class Referee : Immovable {
 public:
  /// Throws if one of `allowed_rules` is not a rule's name.
  Referee(model::RuleLog& log, std::vector<std::string> allowed_rules);

  [[nodiscard]] u64 violations() const { return violations_; }

 private:
  void take(const model::Report& report);

  std::vector<std::string> allowed_rules_;
  std::map<std::string_view, u64> reports_by_rule_;
  u64 violations_ = 0;
};

}  // namespace barehca::lab
