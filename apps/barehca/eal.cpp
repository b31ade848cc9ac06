#include "apps/barehca/eal.hpp"

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <rte_malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "apps/barehca/quantity.hpp"
#include "lib/base/descriptor.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

using Arguments = std::vector<std::string>;

constexpr u64 driver_bytes = 48 * mebibyte;  // two cards, with their rings
constexpr u64 page_bytes = 4096;

bool mentions(const Arguments& arguments, std::initializer_list<std::string_view> options) {
  return std::any_of(arguments.begin(), arguments.end(), [&](const std::string& argument) {
    return std::any_of(options.begin(), options.end(),
                       [&](auto option) { return argument.starts_with(option); });
  });
}

bool hugepages_free(u64 bytes) {
  // Mapping reserves the pages, and touches none.
  const Descriptor file{memfd_create("trial", MFD_CLOEXEC | MFD_HUGETLB)};
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return false;
  const u64 whole_pages = round_up(bytes, static_cast<u64>(status.st_blksize));
  void* const trial = mmap(nullptr, whole_pages, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  return trial != MAP_FAILED && munmap(trial, whole_pages) == 0;
}

bool chooses_cores(const Arguments& given) {
  return mentions(given, {"-l", "-c", "--lcores", "--main-lcore"});
}

Arguments memory_defaults(const Arguments& given, u64 bytes) {
  const bool own_layout = mentions(given, {"--in-memory", "--huge", "--legacy-mem", "--single-file-segments",
                                           "--socket-mem", "--socket-limit", "--proc-type"});
  if (own_layout) return {};
  if (!mentions(given, {"--no-huge"}) && hugepages_free(bytes)) return {"--in-memory"};

  Arguments defaults{"--no-huge", "--no-shconf"};
  // Without hugepages the heap cannot grow, and the driver's aligned blocks leave gaps in it.
  if (!mentions(given, {"-m"}))
    defaults.push_back(fmt::format("-m{}", divide_up(bytes + driver_bytes, mebibyte)));
  return defaults;
}

Arguments with_defaults(const Arguments& given, u64 bytes) {
  Arguments all{"barehca", "--no-pci", "--no-telemetry", "--log-level=error"};
  if (!chooses_cores(given)) all.push_back(fmt::format("--lcores=0@{}", sched_getcpu()));
  const Arguments memory = memory_defaults(given, bytes);
  all.insert(all.end(), memory.begin(), memory.end());
  all.insert(all.end(), given.begin(), given.end());
  return all;
}

/// While it lives, standard output and standard error both go to another descriptor.
class Diversion : Immovable {
 public:
  explicit Diversion(int to) {
    dup2(to, STDOUT_FILENO);
    dup2(to, STDERR_FILENO);
  }
  ~Diversion() {
    std::fflush(nullptr);
    dup2(output_.get(), STDOUT_FILENO);
    dup2(errors_.get(), STDERR_FILENO);
  }

 private:
  Descriptor output_{dup(STDOUT_FILENO)};
  Descriptor errors_{dup(STDERR_FILENO)};
};

std::string first_complaint(const Descriptor& chatter) {
  std::ifstream lines{fmt::format("/proc/self/fd/{}", chatter.get())};
  for (std::string line; std::getline(lines, line);) {
    const bool about_runtime_folder =
        line.find("Error creating") != std::string::npos || line.find("runtime dir") != std::string::npos;
    if (line.empty() || about_runtime_folder) continue;
    for (const std::string_view prefix : {"EAL: ", "FATAL: ", "barehca: "}) {
      if (line.starts_with(prefix)) line.erase(0, prefix.size());
    }
    if (line.ends_with('.')) line.pop_back();
    return line;
  }
  return rte_strerror(rte_errno);
}

void start(Arguments& arguments, bool verbose) {
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const int argc = static_cast<int>(arguments.size());

  // The EAL prints some things itself, whatever its log is set to.
  const Descriptor chatter{verbose ? dup(STDERR_FILENO) : memfd_create("eal", MFD_CLOEXEC)};
  rte_openlog_stream(stderr);
  int parsed = 0;
  {
    const Diversion diversion{chatter.get()};
    parsed = rte_eal_init(argc, argv.data());
  }
  if (parsed < 0) {
    fail(std::errc::invalid_argument,
         "DPDK's EAL did not start: {}; check the options after --, or use --no-eal",
         verbose ? rte_strerror(rte_errno) : first_complaint(chatter));
  }
  if (parsed + 1 < argc) {
    const std::string stray = argv[parsed + 1];
    rte_eal_cleanup();
    fail(std::errc::invalid_argument, "'{}' is not an EAL option; put barehca's own arguments before --",
         stray);
  }
  if (!verbose) rte_log_set_global_level(RTE_LOG_EMERG);
}

}  // namespace

Eal::Eal(const Arguments& arguments, u64 bytes) : arguments_{with_defaults(arguments, bytes + driver_bytes)} {
  // Even when it shares nothing, the EAL makes a runtime folder and leaves it behind, unless it cannot.
  if (mentions(arguments_, {"--in-memory", "--no-shconf"})) setenv("RUNTIME_DIRECTORY", "/dev/null", 1);

  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  start(arguments_, mentions(arguments, {"--log-level", "--help", "-h"}));
  // The EAL pins this thread, and the library's threads would inherit that one core.
  if (!chooses_cores(arguments)) sched_setaffinity(0, sizeof cores, &cores);
}

Eal::~Eal() { rte_eal_cleanup(); }

void* Eal::allocate(u64 bytes, int numa_node) {
  void* const near = rte_zmalloc_socket(nullptr, bytes, page_bytes, numa_node);
  return near != nullptr ? near : rte_zmalloc(nullptr, bytes, page_bytes);
}

}  // namespace barehca::cli
