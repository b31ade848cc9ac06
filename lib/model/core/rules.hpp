// What the model demands of a driver, and the record of where a driver fell short.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::model {

enum class Severity : u8 {
  warning,    // legal, but probably not what was meant
  violation,  // a real card would misbehave, or nobody knows what it would do
};

struct Rule {
  std::string_view name;  // stable, such as "dma.unmapped"
  Severity severity;
  std::string_view statement;  // one line: what is expected
};

/// A folder declares its rules as the only members of one constant struct; this lists them.
template <class Table>
std::span<const Rule> rules_of() {
  static const auto rules = std::bit_cast<std::array<Rule, sizeof(Table) / sizeof(Rule)>>(Table{});
  return rules;
}

struct Report {
  Rule rule;
  std::string card;
  std::string cause;  // the command, doorbell or other work during which it happened
  std::string done;   // what the driver did

  /// All of it on one line, with what was expected.
  [[nodiscard]] std::string text() const;
};

/// Counts every report and keeps the first `capacity`, since the first is usually the cause of the rest.
class RuleLog {
 public:
  static constexpr std::size_t capacity = 256;

  void add(const Report& report);
  void clear();

  /// `listener` sees every later report, and must not call into the model.
  void listen(std::function<void(const Report&)> listener) { listener_ = std::move(listener); }

  [[nodiscard]] std::span<const Report> reports() const { return reports_; }
  [[nodiscard]] u64 count(std::string_view rule_name) const;
  [[nodiscard]] u64 violations() const { return violations_; }
  [[nodiscard]] u64 warnings() const { return warnings_; }

 private:
  std::vector<Report> reports_;
  std::map<std::string_view, u64> counts_;
  u64 violations_ = 0;
  u64 warnings_ = 0;
  std::function<void(const Report&)> listener_;
};

struct PciRules {
  Rule dma_without_mastering{"dma.no-bus-mastering", Severity::violation,
                             "bus mastering is on whenever the card has to reach host memory"};
  Rule dma_unmapped{"dma.unmapped", Severity::violation,
                    "every address given to the card is mapped in the IOMMU, with the right that it needs"};
  Rule memory_disabled{"pci.memory-disabled", Severity::violation,
                       "registers are accessed only in power state D0 with memory decoding on"};
  Rule bad_access{"pci.bad-access", Severity::violation,
                  "a register access lies inside a BAR and is aligned to its width"};
};
inline constexpr PciRules pci_rules;

}  // namespace barehca::model
