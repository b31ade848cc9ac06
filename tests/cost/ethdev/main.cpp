// Usage: ethdev-cost [--json | --check]
// Instructions per packet of the poll-mode driver's bursts, as a table, as JSON, or held to their budgets as
// TAP.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "tests/cost/ethdev/rows.hpp"
#include "tests/cost/harness/callgrind_run.hpp"
#include "tests/cost/harness/support.hpp"

namespace barehca::cost::ethdev {
namespace {

constexpr const char* counted_run_flag = "--under-callgrind";

struct Result {
  const Family& family;
  const Row& row;
  double budget;
  double instructions;
};

std::vector<Result> measure() {
  auto totals = totals_under_callgrind({counted_run_flag});
  std::vector<Result> results;
  for (std::size_t i = 0; i < families.size(); ++i) {
    for (const Row& row : rows) {
      const double mempool = totals[mempool_label(row.direction)];
      const double total = totals[label_of(families[i], row)] - mempool;
      require(mempool > 0 && total > 0, "callgrind to report a count");
      results.push_back({families[i], row, row.budgets[i], total / (counted_bursts * burst_size)});
    }
  }
  return results;
}

void print_table(const std::vector<Result>& results) {
  fmt::print("| {:<23} |", "Instructions");
  for (const Family& family : families) fmt::print(" {:>12} |", family.name);
  fmt::print("\n| {:<23} |", "---");
  for (std::size_t i = 0; i < families.size(); ++i) fmt::print(" {:>12} |", "--:");
  for (const Row& row : rows) {
    fmt::print("\n| {:<23} |", row.name);
    for (const Result& result : results) {
      if (&result.row == &row) fmt::print(" {:>12.1f} |", result.instructions);
    }
  }
  fmt::print("\n");
}

void print_json(const std::vector<Result>& results) {
  nlohmann::json list;
  for (const Result& result : results) {
    list.push_back(
        {{"family", result.family.name}, {"row", result.row.name}, {"ours_insn", result.instructions}});
  }
  fmt::print("{}\n", list.dump(2));
}

bool print_verdicts(const std::vector<Result>& results) {
  bool all_hold = true;
  fmt::print("1..{}\n", results.size());
  for (const auto& [family, row, budget, instructions] : results) {
    const double most = std::min(target, budget * allowed_growth);
    fmt::print("{} - {}: {:.1f} instructions, of at most {:.1f}\n", instructions <= most ? "ok" : "not ok",
               label_of(family, row), instructions, most);
    all_hold &= instructions <= most;
  }
  return all_hold;
}

int run(std::string_view flag) {
  if (flag == "--check") return print_verdicts(measure()) ? 0 : 1;
  if (flag == counted_run_flag) {
    run_counted_bursts();
  } else if (flag == "--json") {
    print_json(measure());
  } else {
    require(flag.empty(), "--json, --check or no argument");
    print_table(measure());
  }
  return 0;
}

}  // namespace
}  // namespace barehca::cost::ethdev

int main(int argc, char** argv) try {
  return barehca::cost::ethdev::run(argc > 1 ? argv[1] : "");
} catch (const std::exception& error) {
  fmt::print(stderr, "ethdev-cost: {}\n", error.what());
  return 1;
}
