#include "tests/cost/harness/callgrind.hpp"

#include <valgrind/callgrind.h>

#include "tests/cost/harness/callgrind_run.hpp"

namespace barehca::cost {
void count_instructions(Suite& suite) {
  auto totals = totals_under_callgrind({counted_run_flag});
  for_each(suite.subjects(), [&](Subject& subject) {
    require(totals[subject.label] > 0, "callgrind to report a count");
    subject.instructions =
        (totals[subject.label] - totals[suite.empty.label]) / subject.test->row().operations();
  });
}

void run_counted_regions(Suite& suite) {
  // A first round resolves lazily bound symbols.
  for_each(suite.subjects(), [](Subject& subject) {
    subject.test->round();
    subject.test->verify();
  });
  CALLGRIND_START_INSTRUMENTATION;
  for_each(suite.subjects(), [](Subject& subject) {
    Case& test = *subject.test;
    const u32 operations = test.row().operations();
    test.prepare();
    CALLGRIND_TOGGLE_COLLECT;
    test.region(0, operations);
    CALLGRIND_TOGGLE_COLLECT;
    CALLGRIND_DUMP_STATS_AT(subject.label.c_str());
    test.finish();
    test.verify();
  });
  CALLGRIND_STOP_INSTRUMENTATION;
}

}  // namespace barehca::cost
