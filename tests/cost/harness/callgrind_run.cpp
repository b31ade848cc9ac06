#include "tests/cost/harness/callgrind_run.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "tests/cost/harness/support.hpp"

namespace barehca::cost {
namespace {

void run_copy(const std::filesystem::path& profile, const std::vector<std::string>& own_arguments) {
  std::vector<std::string> arguments{"valgrind",
                                     "--quiet",
                                     "--tool=callgrind",
                                     "--instr-atstart=no",
                                     "--collect-atstart=no",
                                     "--combine-dumps=yes",
                                     "--callgrind-out-file=" + profile.string(),
                                     std::filesystem::read_symlink("/proc/self/exe")};
  arguments.insert(arguments.end(), own_arguments.begin(), own_arguments.end());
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

std::map<std::string, double> totals_under_callgrind(const std::vector<std::string>& own_arguments) {
  const TemporaryFolder folder;
  const auto profile = folder.path() / "profile";
  run_copy(profile, own_arguments);
  return totals_by_label(profile);
}

}  // namespace barehca::cost
