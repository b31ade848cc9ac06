// Host CPU cost per request, beside Debian's providers. tools/cost builds and runs this, and has the usage.
#include <fmt/core.h>

#include "tests/cost/harness/callgrind.hpp"
#include "tests/cost/harness/report.hpp"
#include "tests/cost/harness/timing.hpp"
#include "tests/cost/harness/tracer.hpp"
#include "tests/cost/harness/verdicts.hpp"

namespace barehca::cost {
namespace {

constexpr std::chrono::seconds timing_duration{40};
constexpr const char* budgets_file = "tests/cost/budgets.tsv";

void trace(Subject& subject) {
  subject.test->round();  // resolves lazily bound symbols
  subject.specials = count_specials(*subject.test);
}

/// Has the card execute a row's rings call by call, so that it sees every doorbell.
void prove_doorbells(Subject& subject) {
  subject.test->stepwise_round();
  subject.test->verify();
}

/// And past the wrap of their 16-bit counters.
void prove_wrap(Subject& subject) {
  constexpr u32 counter_range = 1U << 16;
  Case& test = *subject.test;
  for (u32 done = 0; done < counter_range; done += test.row().operations()) test.round();
  test.verify();
}

int run(const std::set<std::string_view>& flags) {
  Suite suite = Suite::make();
  if (flags.contains(counted_run_flag)) {
    run_counted_regions(suite);
    return 0;
  }

  suite.measure_scalings();
  count_instructions(suite);
  for (Comparison& each : suite.comparisons) for_each({&each.ours, &each.scalar, &each.peer}, trace);
  if (flags.contains("--budgets")) {
    print_budgets(suite);
    return 0;
  }
  if (!flags.contains("--counts")) {
    for_each(suite.subjects(), prove_doorbells);
    for (Comparison& each : suite.comparisons) for_each({&each.ours, &each.scalar}, prove_wrap);
    if (flags.contains("--check")) return print_verdicts(suite, read_budgets(budgets_file)) ? 0 : 1;
    measure_times(suite, timing_duration);
  }
  if (flags.contains("--json")) {
    print_json(suite, flags.contains("--scalar"));
  } else {
    print_tables(suite);
  }
  return 0;
}

}  // namespace
}  // namespace barehca::cost

int main(int argc, char** argv) {
  try {
    return barehca::cost::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "cost: {}\n", error.what());
    return 1;
  }
}
