#include "tests/cost/harness/budgets.hpp"

#include <fmt/core.h>

#include <fstream>

namespace barehca::cost {

Counts own_counts(const Suite& suite) {
  Counts counts;
  for (const Comparison& each : suite.comparisons) {
    for (const Subject* subject : {&each.ours, &each.scalar, &each.drop_in}) {
      if (subject->test) counts[subject->label] = subject->instructions;
    }
  }
  for (const Scaling& scaling : suite.scalings) {
    for (const auto* points : {&scaling.by_ring_size, &scaling.by_queue_pairs}) {
      for (const ScalePoint& point : *points) counts[scaling.family + ", " + point.name] = point.instructions;
    }
  }
  return counts;
}

Counts read_budgets(const std::filesystem::path& file) {
  std::ifstream lines{file};
  require(lines.is_open(), "the file of budgets to open");
  Counts budgets;
  for (std::string label, count; std::getline(lines, label, '\t') && std::getline(lines, count);)
    budgets[label] = std::stod(count);
  return budgets;
}

void print_budgets(const Suite& suite) {
  for (const auto& [label, count] : own_counts(suite)) fmt::print("{}\t{:.1f}\n", label, count);
}

}  // namespace barehca::cost
