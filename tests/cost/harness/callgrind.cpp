#include "tests/cost/harness/callgrind.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <fstream>
#include <map>

namespace barehca::cost {
namespace {

void run_copy(const std::filesystem::path& profile) {
  std::vector<std::string> arguments{"valgrind",
                                     "--quiet",
                                     "--tool=callgrind",
                                     "--instr-atstart=no",
                                     "--collect-atstart=no",
                                     "--combine-dumps=yes",
                                     "--callgrind-out-file=" + profile.string(),
                                     std::filesystem::read_symlink("/proc/self/exe"),
                                     counted_run_flag};
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  pid_t child = 0;
  require(posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) == 0,
          "valgrind to be installed");
  int status = 0;
  require(waitpid(child, &status, 0) == child && status == 0, "the run under callgrind to succeed");
}

std::map<std::string, double> totals_by_label(const std::filesystem::path& profile) {
  constexpr std::string_view label_prefix = "desc: Trigger: Client Request: ", totals_prefix = "totals: ";
  std::map<std::string, double> totals;
  std::ifstream lines{profile};
  std::string label;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label_prefix)) label = line.substr(label_prefix.size());
    if (line.starts_with(totals_prefix)) totals.emplace(label, std::stod(line.substr(totals_prefix.size())));
  }
  return totals;
}

}  // namespace

void count_instructions(Suite& suite) {
  const TemporaryFolder folder;
  const auto profile = folder.path() / "profile";
  run_copy(profile);
  auto totals = totals_by_label(profile);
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
